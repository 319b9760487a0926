"""The SQLite file that holds the copies. It is apart from the ledger, so copying never holds up the clock."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nightdesk.system.paths import Home, make_folder

DIGEST_BYTES = 32

_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    BEGIN;
    CREATE TABLE IF NOT EXISTS blobs (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS chunks (digest BLOB PRIMARY KEY, blob INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS folders (    -- each as it was last seen
        path BLOB PRIMARY KEY,
        signature BLOB,                     -- of its listing, if that alone shows that nothing has changed
        trusted_before INTEGER NOT NULL,    -- a file that changed later must be read again
        listing BLOB NOT NULL,
        contents BLOB NOT NULL
    );
    CREATE INDEX IF NOT EXISTS signatures ON folders (path, signature);
    CREATE TABLE IF NOT EXISTS roots (path BLOB PRIMARY KEY, used_at INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS recordings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run INTEGER NOT NULL,
        scheduled_at INTEGER NOT NULL,      -- a ledger that went back to a backup uses its ids again
        used_at INTEGER NOT NULL,
        may_destroy INTEGER NOT NULL,
        restoring BLOB,                     -- an undo or redo that has begun and not ended
        UNIQUE (run, scheduled_at)
    );
    CREATE TABLE IF NOT EXISTS calls (      -- those whose changes are not yet known
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        recording INTEGER NOT NULL REFERENCES recordings,
        checkpoint BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS changes (
        recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
        path BLOB NOT NULL,
        change BLOB NOT NULL,
        PRIMARY KEY (recording, path)
    ) WITHOUT ROWID;
    PRAGMA user_version = 1;
    COMMIT;
"""


class UndoStore:
    """It is opened when first used."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.path = home.undo / "copies.db"
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self.in_use: dict[object, set[bytes]] = {}
        """For each copier at work, the chunks that it counts on and that no row names yet."""

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Nested ones join the outer one. None of the user's files is touched in one."""
        with self._lock:
            connection = self._open()
            if connection.in_transaction:
                yield connection
                return
            with connection:
                connection.execute("BEGIN")
                yield connection

    def execute(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._open().execute(statement, values).fetchall()

    def each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction() as connection:
            connection.executemany(statement, rows)

    def size(self) -> int:
        pages = self.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        return int(pages[0][0])

    def has(self, content: bytes | None) -> bool:
        return content is not None and all(
            self.execute("SELECT 1 FROM chunks WHERE digest = ?", digest) for digest in digests(content)
        )

    def read(self, content: bytes) -> Iterator[bytes]:
        for digest in digests(content):
            rows = self.execute("SELECT data FROM chunks JOIN blobs ON id = blob WHERE digest = ?", digest)
            if not rows:
                raise FileNotFoundError(0, "its copy is no longer kept")
            yield rows[0][0]

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            make_folder(self._home.undo, inside=self._home.root)
            connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            # A rollback journal, since a write-ahead log would write each copy twice.
            connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = FAST"
            )
            if connection.execute("PRAGMA user_version").fetchone() == (0,):
                connection.executescript(_SCHEMA)
            self._connection = connection
        return self._connection


def digests(content: bytes) -> list[bytes]:
    return [content[start : start + DIGEST_BYTES] for start in range(0, len(content), DIGEST_BYTES)]
