"""A file whose time says, after a crash, how long some work went on."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_BEAT_SECONDS = 0.2
_BEATS_OF_DOUBT = 3


@contextmanager
def beating(path: Path) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            with suppress(OSError):
                os.utime(path)

    path.touch()
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def last_alive(path: Path) -> float | None:
    """The latest time, in seconds, at which the work can still have gone on. None if that isn't known."""
    try:
        return path.stat().st_mtime + _BEATS_OF_DOUBT * _BEAT_SECONDS
    except OSError:
        return None
