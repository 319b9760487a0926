"""Rolling copies of the database, and falling back to one when it is damaged."""

import logging
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from nightdesk.store.database import Database, connect, is_damage
from nightdesk.store.migrations import MIGRATIONS
from nightdesk.system.files import fingerprint, once_free
from nightdesk.system.paths import Home

log = logging.getLogger(__name__)

KEPT = 3
RESTORED_UNTIL, RESTORED_WHY = "restored_until", "restored_why"
"""Facts in a restored database: runs up to this time may be missing from it, and what to tell the user."""


def snapshot(source: Path, target: Path, facts: dict[str, int | str] | None = None) -> None:
    """A consistent copy in one file, made while the daemon goes on writing. Raises if it is damaged."""
    partial = target.with_name(f"{target.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        with closing(connect(source, "ro")) as original, closing(connect(partial, "rwc")) as copy:
            original.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            copy.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", (facts or {}).items())
        if not is_sound(partial):
            raise Damaged(source)
        once_free(lambda: os.replace(partial, target))
    finally:
        partial.unlink(missing_ok=True)


class Damaged(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def is_sound(path: Path, *, thorough: bool = True) -> bool:
    try:
        with closing(connect(path, "ro")) as connection:
            version: int = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                return True  # not ours to judge: opening it refuses it
            return version > 0 and (not thorough or connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise


class Backups:
    def __init__(self, home: Home) -> None:
        self._database = home.database
        self._folder = home.backups
        self._seal = self._folder / "closed-cleanly"

    def newest_first(self) -> list[Path]:
        return sorted(self._folder.glob("state-*.db"), reverse=True)

    def take(self) -> None:
        earlier = self.newest_first()
        if earlier and self._last_written() < earlier[0].stat().st_mtime <= time.time():
            return
        self._folder.mkdir(exist_ok=True)
        number = int(earlier[0].stem.removeprefix("state-")) + 1 if earlier else 1
        snapshot(self._database, self._folder / f"state-{number:08}.db")
        for old in earlier[KEPT - 1 :]:
            old.unlink()

    def seal(self) -> None:
        """Checking a large database takes seconds. One that is just as the daemon closed it needs no check."""
        self._folder.mkdir(exist_ok=True)
        self._seal.write_text(repr(fingerprint(self._database)))

    def repair(self, *, thorough: bool) -> None:
        """Puts the last good copy in the place of a damaged or missing database. The damaged one is kept."""
        sealed = self._seal.exists() and self._seal.read_text() == repr(fingerprint(self._database))
        self._seal.unlink(missing_ok=True)
        if sealed or (self._database.exists() and is_sound(self._database, thorough=thorough)):
            return
        if not self.newest_first() and self._is_new():
            return
        until = round(min(self._last_written() or time.time(), time.time()) * 1000)
        kept = self._set_aside()
        good = next(filter(is_sound, self.newest_first()), None)
        when = good and time.strftime("%d %B at %H:%M", time.localtime(good.stat().st_mtime)).lstrip("0")
        why = (
            f"Its backup of {when} is in use, so later history is missing."
            if good
            else "No backup was usable, so the history starts anew."
        )
        why = f"The database was damaged or missing. {why} Your jobs and their output files are untouched.{kept}"
        log.error("%s", why)
        facts: dict[str, int | str] = {RESTORED_UNTIL: until, RESTORED_WHY: why}
        blank = self._folder / "blank.db"
        if good is None:
            Database(blank, writable=True).close()
        snapshot(good or blank, self._database, facts)
        blank.unlink(missing_ok=True)

    def _is_new(self) -> bool:
        """A first start, or one that ended before it had stored anything."""
        try:
            with closing(connect(self._database, "rwc")) as connection:
                return not connection.execute("SELECT 1 FROM sqlite_master").fetchall()
        except sqlite3.DatabaseError:
            return False

    def _last_written(self) -> float:
        parts = [self._database, Path(f"{self._database}-wal")]
        return max((part.stat().st_mtime for part in parts if part.exists() and part.stat().st_size), default=0)

    def _set_aside(self) -> str:
        self._folder.mkdir(exist_ok=True)
        name = self._folder / f"damaged-{time.strftime('%Y-%m-%d_%H-%M-%S')}.db"
        for suffix in ("-wal", "-shm", ""):
            if os.path.exists(f"{self._database}{suffix}"):
                shutil.move(f"{self._database}{suffix}", f"{name}{suffix}")
        return f" The damaged file is kept as {name}." if name.exists() else ""
