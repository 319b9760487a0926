"""What is at a path at one moment, and a change between two such moments. Paths are real, and in bytes."""

import os
import stat
from collections.abc import Iterator

import msgspec

SEPARATOR = os.sep.encode()
# Windows: offline, recall on open, recall on data access. macOS: dataless.
_ONLY_IN_THE_CLOUD, _DATALESS = 0x1000 | 0x40000 | 0x400000, 0x40000000


class PathState(msgspec.Struct, frozen=True, array_like=True, gc=False):
    mode: int
    size: int = 0
    modified_ns: int = 0
    content: bytes | None = b""
    """A link's target, or the digests of a file's chunks. None for a file that was not read."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


class PathChange(msgspec.Struct, frozen=True, gc=False):
    path: bytes
    before: PathState | None
    after: PathState | None
    undone: bool = False
    partial: bool = False
    """Somebody else changed it between two of the run's calls, so `before` is from the later one."""


def same(one: PathState | None, other: PathState | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.content is None or other.content is None:
        return (one.mode, one.size, one.modified_ns) == (other.mode, other.size, other.modified_ns)
    return (one.mode, one.content) == (other.mode, other.content)


def is_placeholder(found: os.stat_result) -> bool:
    """Reading it would make a sync program download it."""
    attributes, flags = getattr(found, "st_file_attributes", 0), getattr(found, "st_flags", 0)
    return bool(attributes & _ONLY_IN_THE_CLOUD or flags & _DATALESS)


def is_within(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder.rstrip(SEPARATOR) + SEPARATOR)


def ancestors(path: bytes) -> Iterator[bytes]:
    """The nearest first."""
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def shown(path: bytes) -> str:
    """A file's name need not be UTF-8."""
    return path.decode(errors="backslashreplace")
