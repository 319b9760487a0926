"""Keeps the daemon's memory from creeping up over months. Only glibc needs this, or offers it."""

import ctypes
import sys

_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None) if sys.platform == "linux" else None


def share_one_heap() -> None:
    """Threads would get heaps of their own, which grow apart. Python's threads take turns, so they need none."""
    if tune := getattr(_libc, "mallopt", None):
        tune(_M_ARENA_MAX, 1)


def give_back_free_memory() -> None:
    if trim := getattr(_libc, "malloc_trim", None):
        trim(0)
