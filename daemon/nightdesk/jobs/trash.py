"""Removed jobs, with their output and history, at trash/<profile>/<id>/<time>/."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec

from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import JobState
from nightdesk.jobs.ids import free_id
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.problems import Problem, did_you_mean
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.system.files import once_free
from nightdesk.system.paths import Home, make_folder, visible_folders
from nightdesk.system.signals import Signal


class Trash:
    def __init__(self, home: Home, database: Database, catalog: Catalog, changes: Changes) -> None:
        self._home, self._database, self._catalog, self._changes = home, database, catalog, changes
        self.discarding: Signal[[str, str]] = Signal()
        """In the transaction, with the profile and id of a job that is about to go."""

    def put(self, profile: Profile, job_id: str) -> None:
        """Moves whatever is left under this id: folder, output and state."""
        parts = {"job": profile.folder.jobs / job_id, "output": profile.folder.output / job_id}
        name = f"{profile.name}/{job_id}/{time.time_ns() // 1000}"
        moves = {path: self._home.trash / name / part for part, path in parts.items()}
        with self._catalog.steady, self._moved(moves), self._database.transaction():
            self.discarding.emit(profile.name, job_id)
            self._database.write(
                "UPDATE jobs SET trash = ? WHERE profile = ? AND id = ? AND trash IS NULL",
                (name, profile.name, job_id),
            )
            self._forget(profile, job_id)

    def take_back(self, profile: Profile, wanted: str, uid: int | None = None) -> str:
        """Restores the latest job of this id or name. Returns its id, which differs if the old one is taken."""
        removed = self._removed(profile)
        names = self._names(profile)
        if uid is not None:
            keys = self._database.read("SELECT trash FROM jobs WHERE uid = ?", (uid,))
            removed = [folder for folder in removed if (self._key(folder),) in keys]
        matches = [f for f in removed if f.parent.name == wanted]
        matches = matches or [f for f in removed if names.get(self._key(f), "").casefold() == wanted.casefold()]
        if not matches:
            hint = did_you_mean(wanted, [folder.parent.name for folder in removed])
            raise Problem(f'There is no job "{wanted}" in the trash.', hint or f"Look in {self._home.trash}.")
        folder = max(matches, key=lambda path: path.name)
        with self._catalog.steady:
            job_id = free_id(folder.parent.name, lambda candidate: (profile.folder.jobs / candidate).exists())
            self.put(profile, job_id)
            moves = {folder / "output": profile.folder.output / job_id, folder / "job": profile.folder.jobs / job_id}
            with self._moved(moves), self._database.transaction():
                self._database.write(
                    "UPDATE jobs SET trash = NULL, id = ? WHERE trash = ?", (job_id, self._key(folder))
                )
                self._forget(profile, job_id)
        _remove_if_empty(folder, folder.parent)
        return job_id

    def _forget(self, profile: Profile, job_id: str) -> None:
        self._catalog.forget(profile, job_id)
        self._changes.publish(Changed(inbox=True))

    def _removed(self, profile: Profile) -> list[Path]:
        shelf = self._home.trash / profile.name
        folders = [
            shelf / job_id / when for job_id in visible_folders(shelf) for when in visible_folders(shelf / job_id)
        ]
        return [folder for folder in folders if (folder / "job").exists()]

    def _names(self, profile: Profile) -> dict[str, str]:
        rows = self._database.read(
            "SELECT trash, state FROM jobs WHERE profile = ? AND trash NOT NULL", (profile.name,)
        )
        return {key: msgspec.json.decode(state, type=JobState).name or "" for key, state in rows}

    def _key(self, folder: Path) -> str:
        return folder.relative_to(self._home.trash).as_posix()

    @contextmanager
    def _moved(self, moves: dict[Path, Path]) -> Iterator[None]:
        """They go back if what follows fails."""
        with ExitStack() as undo:
            for source, target in moves.items():
                if source.exists():
                    make_folder(target.parent, inside=self._home.root)
                    once_free(partial(source.rename, target))
                    undo.callback(target.rename, source)
            yield
            undo.pop_all()


def _remove_if_empty(*folders: Path) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
