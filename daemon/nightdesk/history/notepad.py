"""Each job's durable keys and values."""

import json
from contextlib import suppress
from pathlib import Path

from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.problems import Problem
from nightdesk.sandbox.bin.notepad_file import MAX_FILE_BYTES, NotepadError, change, changes
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.system.paths import Home


class Notepads:
    def __init__(self, home: Home, database: Database, changes: Changes) -> None:
        self._home = home
        self._database = database
        self._changes = changes

    def read(self, job: int) -> dict[str, str]:
        return dict(self._database.read("SELECT key, value FROM notepad WHERE job = ? ORDER BY key", (job,)))

    def write(self, job: int, key: str, value: str | None) -> None:
        """None deletes the key."""
        with self._database.transaction():
            notes = self.read(job)
            try:
                change(notes, key, value)
            except NotepadError as error:
                raise Problem(str(error), "Nothing was changed.") from None
            self._store(job, notes)

    def channel(self, run: int) -> Path:
        return self._home.scratch / f"notepad-{run}"

    def open_channel(self, job: int, run: int) -> None:
        self.channel(run).write_text(json.dumps(self.read(job)) + "\n")

    def close_channel(self, job: int, run: int, *, keep: bool) -> None:
        """Applies the run's changes one by one, so that what the user changed meanwhile stays."""
        path = self.channel(run)
        try:
            path.chmod(0o600)
            with path.open("rb") as file:
                made = list(changes(file.read(MAX_FILE_BYTES).splitlines()[1:]))
        except OSError:
            return
        if made and keep:
            with self._database.transaction():
                notes = self.read(job)
                for key, value in made:
                    with suppress(NotepadError):
                        change(notes, key, value)
                self._store(job, notes)
        path.unlink(missing_ok=True)

    def _store(self, job: int, notes: dict[str, str]) -> None:
        with self._database.transaction():
            self._database.write("DELETE FROM notepad WHERE job = ?", (job,))
            self._database.write("INSERT INTO notepad SELECT ?, key, value FROM json_each(?)", (job, json.dumps(notes)))
            self._changes.publish(Changed(jobs={job}))
