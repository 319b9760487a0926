"""Brings the stored folders in step with the disk, and tells what differed.

A folder whose listing is as before costs no more than listing it. Only files whose status changed are read.
"""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from nightdesk.workspace.undo.copier import Copier
from nightdesk.workspace.undo.openings import Openings
from nightdesk.workspace.undo.reading import content_of
from nightdesk.workspace.undo.room import MEGABYTE, NoCopy
from nightdesk.workspace.undo.states import SEPARATOR, PathChange, PathState, same, shown
from nightdesk.workspace.undo.store import UndoStore
from nightdesk.workspace.undo.walking import PLACEHOLDER, Listed, Walk

# FAT keeps times to two seconds, so a file that changed so lately can change again unseen.
_COARSEST_CLOCK_NS = 2_100_000_000
_ENTRIES_PER_COMMIT = 20_000
_decode_listing = msgspec.msgpack.Decoder(list[Listed]).decode


class Report(NamedTuple):
    counts: Callable[[PathChange], bool]
    save: Callable[[list[PathChange]], None]
    """It is called in the transaction that stores the new state of those paths."""


class _StoredFolder(NamedTuple):
    trusted_before: int
    entries: dict[bytes, tuple[Listed, bytes | None]]


class Sync:
    """One pass over some trees."""

    def __init__(self, store: UndoStore, copier: Copier, openings: Openings, report: Report | None) -> None:
        self._store, self._copier, self._openings, self._report = store, copier, openings, report
        self._trusted_before = time.time_ns() - _COARSEST_CLOCK_NS
        self._rows: list[tuple[bytes, bytes | None, bytes, bytes]] = []
        self._changes: list[PathChange] = []
        self._entries_pending = 0

    def run(self, trees: list[bytes], left_out: set[bytes]) -> None:
        known = self._signatures(trees)
        walk = Walk(left_out, known, self._openings)
        for folder, listing in self._differing(walk, trees, known):
            self._take_in(folder, listing, self._stored(folder) if folder in known else _StoredFolder(0, {}))
            if self._entries_pending >= _ENTRIES_PER_COMMIT:
                self._commit([])
        vanished = sorted(known.keys() - walk.visited)
        for folder in vanished:
            self._compare(folder, self._stored(folder), {})
        self._commit(vanished)

    def _signatures(self, trees: list[bytes]) -> dict[bytes, bytes | None]:
        known: dict[bytes, bytes | None] = {}
        for tree in trees:
            inside = tree.rstrip(SEPARATOR) + SEPARATOR
            beyond = inside[:-1] + bytes([inside[-1] + 1])
            query = (
                "SELECT path, signature FROM folders INDEXED BY signatures "
                "WHERE path >= ?1 AND path < ?3 AND (path = ?1 OR path >= ?2)"
            )
            known.update(self._store.execute(query, tree, inside, beyond))
        return known

    def _differing(self, walk: Walk, trees: list[bytes], known: dict[bytes, bytes | None]) -> list[tuple[bytes, bytes]]:
        """All are listed before any is copied, so that a tree that is too large is refused quickly."""
        differing, total, cap = [], 0, self._copier.cap
        real_folders = [tree for tree in trees if os.path.realpath(tree) == tree]
        for folder, entries, size in walk.folders(real_folders):
            self._copier.check()
            total += size
            if total > cap and self._copier.must_keep:
                names = " and ".join(map(shown, trees))
                raise NoCopy(f"there is more than {cap // MEGABYTE:,} MB in {names}")
            listing = msgspec.msgpack.encode(entries)
            if known.get(folder) != hashlib.sha256(listing).digest():
                differing.append((folder, listing))
        return differing

    def _stored(self, folder: bytes) -> _StoredFolder:
        ((trusted_before, listing, contents),) = self._store.execute(
            "SELECT trusted_before, listing, contents FROM folders WHERE path = ?", folder
        )
        pairs = zip(_decode_listing(listing), msgspec.msgpack.decode(contents), strict=True)
        return _StoredFolder(trusted_before, {pair[0][0]: pair for pair in pairs})

    def _take_in(self, folder: bytes, listing: bytes, stored: _StoredFolder) -> None:
        entries = _decode_listing(listing)
        contents = [self._content(folder, entry, stored) for entry in entries]
        if self._report:
            self._compare(folder, stored, {pair[0][0]: pair for pair in zip(entries, contents, strict=True)})
        is_settled = all(
            content is not None or entry[4] == PLACEHOLDER for entry, content in zip(entries, contents, strict=True)
        )
        is_settled = is_settled and all(_changed_at(entry) < self._trusted_before for entry in entries)
        signature = hashlib.sha256(listing).digest() if is_settled else None
        self._rows.append((folder, signature, listing, msgspec.msgpack.encode(contents)))
        self._entries_pending += len(entries)

    def _content(self, folder: bytes, entry: Listed, stored: _StoredFolder) -> bytes | None:
        name, mode, size, _, status_time, _ = entry
        if stat.S_ISDIR(mode):
            return b""
        before, content = stored.entries.get(name, (None, None))
        if before == entry and content is not None and _changed_at(entry) < stored.trusted_before:
            return content
        if status_time == PLACEHOLDER or size > self._copier.cap:
            return None
        return content_of(os.path.join(folder, name), mode, self._copier.take)

    def _compare(self, folder: bytes, stored: _StoredFolder, found: dict[bytes, tuple[Listed, bytes | None]]) -> None:
        if self._report:
            self._changes += filter(self._report.counts, _differences(folder, stored.entries, found))

    def _commit(self, vanished: list[bytes]) -> None:
        self._copier.flush()
        # Where copies are missing, the next pass must read every file again.
        trusted_before = 0 if self._copier.ran_out else self._trusted_before
        rows = [
            (path, signature if trusted_before else None, trusted_before, *rest)
            for path, signature, *rest in self._rows
        ]
        with self._store.transaction():
            self._store.each("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?, ?)", rows)
            self._store.each("DELETE FROM folders WHERE path = ?", [(path,) for path in vanished])
            if self._report:
                self._report.save(self._changes)
        self._rows, self._changes, self._entries_pending = [], [], 0


def _changed_at(entry: Listed) -> int:
    _, _, _, modified, status_time, _ = entry
    return max(modified, status_time)


def _differences(
    folder: bytes, old: dict[bytes, tuple[Listed, bytes | None]], new: dict[bytes, tuple[Listed, bytes | None]]
) -> Iterator[PathChange]:
    for name in old.keys() | new.keys():
        if old.get(name) != new.get(name):
            before, after = _state(old.get(name)), _state(new.get(name))
            if not same(before, after):
                yield PathChange(os.path.join(folder, name), before, after)


def _state(found: tuple[Listed, bytes | None] | None) -> PathState | None:
    if found is None:
        return None
    (_, mode, size, modified, _, _), content = found
    return PathState(mode, size, modified, content)
