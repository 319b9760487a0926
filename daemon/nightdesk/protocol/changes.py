"""What a run changed in the user's files, and taking that back."""

import enum
from collections.abc import Sequence

import msgspec

from nightdesk.protocol.request import Request, Write


class ChangeKind(enum.StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"
    MOVED = "moved"


class FileChange(msgspec.Struct, frozen=True):
    """A .git folder stands as one change. Any other folder is listed only if it is empty or its mode changed."""

    path: str
    """A full path. Of a file that was moved, the new one."""
    change: ChangeKind
    old_path: str | None = None
    is_folder: bool = False
    undone: bool = False
    on_branch: bool = False
    """It is on the run's branch, to be applied or discarded, and can't be undone."""


class LeftAlone(msgspec.Struct, frozen=True):
    path: str
    reason: str


class Restoration(msgspec.Struct, frozen=True):
    restored: list[str]
    left_alone: list[LeftAlone]


class ListChanges(Request[list[FileChange]], frozen=True):
    run: int


class GetFileDiffs(Request[list[str]], frozen=True):
    """For each path of ListChanges: a unified diff, or a sentence in brackets where there can be none."""

    run: int
    paths: list[str]


class UndoRun(Write[Restoration], frozen=True):
    run: int
    paths: Sequence[str] = ()
    """Full paths. A folder stands for all in it, and none for the whole run."""


class RedoRun(Write[Restoration], frozen=True):
    run: int
    paths: Sequence[str] = ()


class ApplyBranch(Write[Restoration], frozen=True):
    """Brings a run's branch into the user's checkout. On a conflict nothing changes, and those files are left alone."""

    run: int


class DiscardBranch(Write[None], frozen=True):
    run: int
