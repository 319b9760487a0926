"""The rows that say what each run changed, and which calls have yet to be looked at."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from nightdesk.protocol.runs import Run
from nightdesk.schedules.zones import to_millis
from nightdesk.system.clock import now
from nightdesk.workspace.undo.states import PathChange, PathState, same
from nightdesk.workspace.undo.store import UndoStore

_decode_change = msgspec.msgpack.Decoder(PathChange).decode


class Checkpoint(msgspec.Struct, frozen=True):
    """With the stored folders, how things were before one call."""

    paths: dict[bytes, PathState | None]
    trees: list[bytes]
    """Those of `paths` that are covered with all in them."""
    left_out: set[bytes]


class OpenCall(NamedTuple):
    id: int
    recording: int
    run: int
    checkpoint: Checkpoint


class Recording(NamedTuple):
    id: int
    may_destroy: bool


class UndoRecords:
    def __init__(self, store: UndoStore) -> None:
        self._store = store

    def recording_of(self, run: Run) -> Recording | None:
        if not self._store.path.exists():
            return None
        rows = self._store.execute(
            "SELECT id, may_destroy FROM recordings WHERE run = ? AND scheduled_at = ?",
            run.id,
            to_millis(run.scheduled_at),
        )
        return Recording(rows[0][0], bool(rows[0][1])) if rows else None

    def open_call(self, run: Run, checkpoint: Checkpoint, *, may_destroy: bool) -> OpenCall:
        with self._store.transaction():
            ((recording,),) = self._store.execute(
                "INSERT INTO recordings (run, scheduled_at, used_at, may_destroy) VALUES (?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET used_at = excluded.used_at RETURNING id",
                run.id, to_millis(run.scheduled_at), now(), may_destroy,
            )  # fmt: skip
            ((call,),) = self._store.execute(
                "INSERT INTO calls (recording, checkpoint) VALUES (?, ?) RETURNING id",
                recording,
                msgspec.msgpack.encode(checkpoint),
            )
            self._store.each("INSERT OR REPLACE INTO roots VALUES (?, ?)", [(tree, now()) for tree in checkpoint.trees])
        return OpenCall(call, recording, run.id, checkpoint)

    def open_calls(self) -> list[OpenCall]:
        if not self._store.path.exists():
            return []
        rows = self._store.execute(
            "SELECT calls.id, recording, run, checkpoint FROM calls JOIN recordings ON recordings.id = recording"
        )
        return [
            OpenCall(call, recording, run, msgspec.msgpack.decode(stored, type=Checkpoint))
            for call, recording, run, stored in rows
        ]

    def close_call(self, call: OpenCall) -> None:
        with self._store.transaction():
            self._store.execute("DELETE FROM calls WHERE id = ?", call.id)
            self._store.execute("UPDATE recordings SET used_at = ? WHERE id = ?", now(), call.recording)

    def add(self, recording: int, changes: Iterable[PathChange]) -> None:
        """Each joins what the run has already done to its path."""
        with self._store.transaction():
            for change in changes:
                rows = self._store.execute(
                    "SELECT change FROM changes WHERE recording = ? AND path = ?", recording, change.path
                )
                whole = _joined(_decode_change(rows[0][0]), change) if rows else change
                if same(whole.before, whole.after):
                    self._store.execute("DELETE FROM changes WHERE recording = ? AND path = ?", recording, change.path)
                else:
                    self.save(recording, [whole])

    def save(self, recording: int, changes: Iterable[PathChange]) -> None:
        rows = ((recording, change.path, msgspec.msgpack.encode(change)) for change in changes)
        self._store.each("INSERT OR REPLACE INTO changes VALUES (?, ?, ?)", rows)

    def changes(self, recording: int) -> list[PathChange]:
        """A folder comes before what is in it."""
        rows = self._store.execute("SELECT change FROM changes WHERE recording = ? ORDER BY path", recording)
        return [_decode_change(stored) for (stored,) in rows]


def _joined(earlier: PathChange, later: PathChange) -> PathChange:
    if earlier.undone:
        return later
    if same(earlier.after, later.after) and same(earlier.before, later.before):
        return earlier  # a crash made the same call be looked at twice
    if same(earlier.after, later.before):
        return replace(earlier, after=later.after)
    return replace(later, partial=True)
