"""A folder that is empty when a job begins to watch it may be the mount point of a drive that is away."""

from pathlib import Path

import msgspec

from nightdesk.schedules.durations import Millis
from nightdesk.store.database import Database
from nightdesk.triggers.folder_scan import Seen


class _EmptyFolder(msgspec.Struct, frozen=True):
    identity: str
    asked_at: Millis


def identities(folders: list[Path]) -> dict[str, str]:
    """A folder's identity changes when a drive is mounted on it."""
    return {str(folder): f"{(found := folder.stat()).st_dev}:{found.st_ino}" for folder in folders}


class MountPoints:
    """One job's, for the length of a transaction."""

    def __init__(self, database: Database, job: int, identity_of: dict[str, str]) -> None:
        self._database, self._fact, self._identity_of = database, f"empty_folders {job}", identity_of
        self._empty = msgspec.json.decode(database.fact(self._fact) or "{}", type=dict[str, _EmptyFolder])

    def note_empty(self, found: dict[str, Seen], asked_at: Millis) -> None:
        self._store(
            {
                folder: self._empty.get(folder) or _EmptyFolder(identity, asked_at)
                for folder, identity in self._identity_of.items()
                if folder in self._empty or not any(Path(path).is_relative_to(folder) for path in found)
            }
        )

    def take_old_files(self, found: dict[str, Seen]) -> dict[str, Seen]:
        """Those of a drive that has been mounted since, which were there before the job asked for them."""
        mounted = {
            folder: empty for folder, empty in self._empty.items() if self._identity_of.get(folder) != empty.identity
        }
        self._store({folder: empty for folder, empty in self._empty.items() if folder not in mounted})
        return {
            path: seen
            for folder, empty in mounted.items()
            for path, seen in found.items()
            if Path(path).is_relative_to(folder) and seen.changed_at <= empty.asked_at
        }

    def _store(self, empty: dict[str, _EmptyFolder]) -> None:
        if empty != self._empty:
            self._database.set_fact(self._fact, msgspec.json.encode(empty).decode())
            self._empty = empty
