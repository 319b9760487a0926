"""Removed jobs, with their output and history, at trash/<profile>/<id>/<time>/."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from nightdesk.jobs.entry import JobState
from nightdesk.jobs.ids import free_id
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.problems import Problem, did_you_mean
from nightdesk.store.database import Database
from nightdesk.system.files import once_free
from nightdesk.system.paths import Home, make_folder, visible_folders


class Trash:
    def __init__(self, home: Home, database: Database) -> None:
        self._home = home
        self._database = database

    def put(self, profile: Profile, job_id: str) -> None:
        """Moves whatever is left under this id: folder, output and state."""
        parts = {"job": profile.folder.jobs / job_id, "output": profile.folder.output / job_id}
        name = f"{profile.name}/{job_id}/{time.time_ns() // 1000}"
        with self._database.transaction():
            self._database.write(
                "UPDATE jobs SET trash = ? WHERE profile = ? AND id = ? AND trash IS NULL",
                (name, profile.name, job_id),
            )
            for part, path in parts.items():
                self._move(path, self._home.trash / name / part)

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
        job_id = free_id(folder.parent.name, lambda candidate: (profile.folder.jobs / candidate).exists())
        with self._database.transaction():
            self.put(profile, job_id)
            self._database.write("UPDATE jobs SET trash = NULL, id = ? WHERE trash = ?", (job_id, self._key(folder)))
            self._move(folder / "output", profile.folder.output / job_id)
            self._move(folder / "job", profile.folder.jobs / job_id)
            self._database.after_commit(lambda: _remove_if_empty(folder, folder.parent))
        return job_id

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

    def _move(self, source: Path, target: Path) -> None:
        if source.exists():
            make_folder(target.parent, inside=self._home.root)
            once_free(lambda: source.rename(target))
            self._database.after_rollback(lambda: target.rename(source))


def _remove_if_empty(*folders: Path) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
