"""Puts chunks of files into the store, each only once, in batches."""

from collections.abc import Callable
from typing import Self

from nightdesk.workspace.undo.room import NoCopy, Room
from nightdesk.workspace.undo.store import UndoStore

_BATCH_BYTES = 16_000_000


class Copier:
    def __init__(self, store: UndoStore, room: Room, run: int, check: Callable[[], None], *, must_keep: bool) -> None:
        """`check` raises to stop it. Without `must_keep`, it does without the copies that there is no room for."""
        self._store, self._room, self._run, self.check, self.must_keep = store, room, run, check, must_keep
        self.cap = room.cap()
        self.ran_out = False
        self._met: set[bytes] = set()
        self._batch: list[tuple[bytes, bytes]] = []
        self._batch_bytes = 0

    def __enter__(self) -> Self:
        self._store.in_use[self] = self._met
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        del self._store.in_use[self]
        if failure is NoCopy and self._met:
            self._room.sweep()  # half a copy is of no use, and the disk may be nearly full

    def take(self, digest: bytes, data: bytes) -> None:
        if digest in self._met or self.ran_out:
            return
        self._met.add(digest)
        self._batch.append((digest, data))
        self._batch_bytes += len(data)
        if self._batch_bytes >= _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        self.check()
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        if not batch:
            return
        with self._store.transaction() as connection:
            new = [
                chunk
                for chunk in batch
                if not connection.execute("SELECT 1 FROM chunks WHERE digest = ?", chunk[:1]).fetchone()
            ]
            if new and self._has_room(sum(len(data) for _, data in new)):
                for digest, data in new:
                    blob = connection.execute("INSERT INTO blobs (data) VALUES (?)", (data,)).lastrowid
                    connection.execute("INSERT INTO chunks VALUES (?, ?)", (digest, blob))

    def _has_room(self, size: int) -> bool:
        """Nothing older is given up in vain."""
        self._store.execute("SAVEPOINT making_room")
        try:
            self._room.make(size, self._run)
        except NoCopy:
            self._store.execute("ROLLBACK TO making_room")
            if self.must_keep:
                raise
            self.ran_out = True
        return not self.ran_out
