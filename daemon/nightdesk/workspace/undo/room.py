"""Keeps the store within its cap and its retention. What is oldest goes first."""

import shutil
import stat
from collections.abc import Iterator

import msgspec

from nightdesk.profiles.settings import Settings
from nightdesk.protocol.problems import Problem
from nightdesk.schedules.durations import DAY, Millis
from nightdesk.system.clock import now
from nightdesk.workspace.undo.records import UndoRecords
from nightdesk.workspace.undo.states import PathChange, PathState, is_within
from nightdesk.workspace.undo.store import UndoStore, digests
from nightdesk.workspace.undo.turns import Turns
from nightdesk.workspace.undo.walking import Listed

MEGABYTE = 1_000_000
_LEFT_FREE_BYTES, _LEFT_FREE_SHARE = 200 * MEGABYTE, 0.02


class NoCopy(Problem):
    """So a change could not be undone."""

    def __init__(self, why: str) -> None:
        advice = "Give it a smaller folder, make room for undo in Settings, or set undo: false."
        super().__init__(f"No copy can be kept for undo: {why}.", advice, field="undo")


class Room:
    def __init__(self, settings: Settings, store: UndoStore, records: UndoRecords, turns: Turns) -> None:
        self._settings, self._store, self._records, self._turns = settings, store, records, turns

    def cap(self) -> int:
        return self._settings.config.read().undo.megabytes * MEGABYTE

    def make(self, wanted: int, running: int) -> None:
        """Raises NoCopy. Nothing of the run `running` is given up for it."""
        cap = self.cap()
        if self._store.size() + wanted > cap:
            self._shrink_to(cap - wanted, running)
        if self._store.size() + wanted > cap:
            raise NoCopy(f"the {cap // MEGABYTE:,} MB for undo are in use")
        disk = shutil.disk_usage(self._store.path.parent)
        if disk.free - wanted < min(_LEFT_FREE_BYTES, disk.total * _LEFT_FREE_SHARE):
            raise NoCopy("the disk with Nightdesk's data is full")

    def prune(self) -> None:
        if self._store.path.exists():
            self._forget_until(now() - self._settings.config.read().undo.days * DAY, None)
            self._shrink_to(self.cap(), None)

    def _shrink_to(self, size: int, running: int | None) -> None:
        """A tenth of the past at a time, since each sweep reads every row."""
        rows = self._store.execute("SELECT used_at FROM recordings UNION SELECT used_at FROM roots ORDER BY 1")
        times = [0, *(used_at for (used_at,) in rows)]
        for until in [*times[:: max(1, len(times) // 10)], times[-1]]:
            if self._store.size() <= size:
                return
            self._forget_until(until, running)

    def _forget_until(self, until: Millis, running: int | None) -> None:
        store = self._store
        with store.transaction():
            store.execute(
                "DELETE FROM recordings WHERE used_at <= ? AND run IS NOT ? AND restoring IS NULL "
                "AND id NOT IN (SELECT recording FROM calls)",
                until, running,
            )  # fmt: skip
            store.execute("DELETE FROM roots WHERE used_at <= ?", until)
            needed = [path for (path,) in store.execute("SELECT path FROM roots")]
            needed += [tree for call in self._records.open_calls() for tree in call.checkpoint.trees]
            needed += self._turns.taken()
            folders = store.execute("SELECT path FROM folders")
            store.each(
                "DELETE FROM folders WHERE path = ?",
                [(path,) for (path,) in folders if not any(is_within(path, root) for root in needed)],
            )
            self.sweep()

    def sweep(self) -> None:
        """Deletes the chunks that nothing names."""
        with self._store.transaction():
            wanted = {digest for content in self._named_contents() for digest in digests(content)}
            wanted.update(*list(self._store.in_use.values()))
            unwanted = [row for row in self._store.execute("SELECT digest, blob FROM chunks") if row[0] not in wanted]
            self._store.each("DELETE FROM chunks WHERE digest = ?", [(digest,) for digest, _ in unwanted])
            self._store.each("DELETE FROM blobs WHERE id = ?", [(blob,) for _, blob in unwanted])

    def _named_contents(self) -> Iterator[bytes]:
        with self._store.transaction() as connection:
            for listing, contents in connection.execute("SELECT listing, contents FROM folders"):
                entries = msgspec.msgpack.decode(listing, type=list[Listed])
                for (_, mode, *_), content in zip(entries, msgspec.msgpack.decode(contents), strict=True):
                    if content and stat.S_ISREG(mode):
                        yield content
            for (stored,) in connection.execute("SELECT change FROM changes"):
                change = msgspec.msgpack.decode(stored, type=PathChange)
                yield from _contents_of(change.before, change.after)
        for call in self._records.open_calls():
            yield from _contents_of(*call.checkpoint.paths.values())


def _contents_of(*states: PathState | None) -> list[bytes]:
    return [state.content for state in states if state and state.is_file and state.content]
