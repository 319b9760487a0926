"""What differs between two commits."""

import os

from nightdesk.protocol.changes import ChangeKind, FileChange
from nightdesk.system.text import decode
from nightdesk.workspace.worktrees.repository import Repository

_KINDS = {"A": ChangeKind.ADDED, "D": ChangeKind.DELETED, "R": ChangeKind.MOVED}
_MOST_DIFF_BYTES = 1_000_000


def changes_between(repository: Repository, before: str, after: str) -> list[FileChange]:
    words = iter(repository.git.names("diff-tree", "-r", "-z", "-M", "--name-status", before, after))
    changes = []
    for status in words:
        kind = _KINDS.get(status[0], ChangeKind.MODIFIED)
        old_path = shown_path(repository, next(words)) if kind is ChangeKind.MOVED else None
        changes.append(FileChange(shown_path(repository, next(words)), kind, old_path, on_branch=True))
    return changes


def diff_of(repository: Repository, before: str, after: str, change: FileChange) -> str:
    paths = filter(None, (change.old_path, change.path))
    names = [os.path.relpath(path, repository.top).replace(os.sep, "/") for path in paths]
    options = ("-r", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color")
    patch = repository.git.run("-c", "core.quotePath=false", "diff-tree", *options, before, after, "--", *names)
    if len(patch) > _MOST_DIFF_BYTES:
        return "[The change is too large to show.]"
    if b"\n@@ " in patch:
        return decode(patch[patch.index(b"\n--- ") + 1 :])
    if b"\nBinary files " in patch:
        return "[It is not a text file.]"
    if change.change is ChangeKind.MOVED:
        return "[It was moved, and its contents are the same.]"
    return "[Only its mode has changed.]" if b"\nold mode " in patch else "[There is no text to show.]"


def shown_path(repository: Repository, name: str) -> str:
    """A name that is not UTF-8 can't be stored or sent as it is."""
    return os.fsencode(repository.top / name).decode(errors="replace")
