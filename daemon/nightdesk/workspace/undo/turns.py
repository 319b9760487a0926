"""Lets one call at a time change a folder. No system says who changed a file, so only that tells two runs apart."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from nightdesk.workspace.undo.states import ancestors

_LOOK_AGAIN_SECONDS = 0.2


class _Turn:
    def __init__(self, paths: Collection[bytes]) -> None:
        self.paths = set(paths)
        folders = {os.path.dirname(path) for path in paths}
        self.around = self.paths | folders | {above for folder in folders for above in ancestors(folder)}

    def overlaps(self, other: "_Turn") -> bool:
        return not (self.paths.isdisjoint(other.around) and self.around.isdisjoint(other.paths))


def overlap(some: Collection[bytes], others: Collection[bytes]) -> bool:
    return _Turn(some).overlaps(_Turn(others))


class Turns:
    def __init__(self) -> None:
        self._line: list[_Turn] = []
        self._moved = threading.Condition()

    def taken(self) -> list[bytes]:
        return [path for turn in list(self._line) for path in turn.paths]

    @contextmanager
    def take(self, paths: Collection[bytes], check: Callable[[], None]) -> Iterator[None]:
        """First come, first served. `check` raises to give up waiting."""
        turn = _Turn(paths)
        try:
            with self._moved:
                self._line.append(turn)
                while any(turn.overlaps(other) for other in self._line[: self._line.index(turn)]):
                    check()
                    self._moved.wait(_LOOK_AGAIN_SECONDS)
            yield
        finally:
            with self._moved:
                self._line.remove(turn)
                self._moved.notify_all()
