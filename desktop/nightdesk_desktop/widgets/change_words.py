"""A run's changes as the app words them."""

import os
import re
from collections import Counter

from nightdesk.protocol.changes import ChangeKind, FileChange
from nightdesk.protocol.runs import BranchState
from nightdesk.protocol.wording import file_name, visible
from nightdesk_desktop import words
from nightdesk_desktop.connection.run_changes import RunChanges

VERBS = {
    ChangeKind.ADDED: "new",
    ChangeKind.MODIFIED: "edited",
    ChangeKind.MOVED: "moved",
    ChangeKind.DELETED: "deleted",
}
_BRANCHES = {
    BranchState.OPEN: "Waiting for you on the branch {}",
    BranchState.APPLIED: "Applied from the branch {}",
    BranchState.DISCARDED: "Discarded, with the branch {}",
}
_FILE_HEADER = re.compile(r"\A(?:[^@ +\-\[].*\n)*--- .*\n\+\+\+ .*\n")
_HUNK = re.compile(r"@@ -\S+ \+(\d+)\S* @@")


def summary(changes: RunChanges) -> str:
    """Like "2 new, 1 deleted"."""
    run, files = changes.run, changes.files
    if changes.busy:
        return "Working…"
    if changes.feedback and not files:
        return changes.feedback.text
    if run.branch_state:
        return _BRANCHES[run.branch_state].format(run.branch)
    undone = len([file for file in files if file.undone])
    if files and undone == len(files):
        return "All undone"
    kinds = Counter(file.change for file in files)
    counts = ", ".join(f"{kinds[kind]:,}\N{NO-BREAK SPACE}{verb}" for kind, verb in VERBS.items() if kinds[kind])
    return f"{counts}  ·  {undone:,} undone" if undone else counts


def title(file: FileChange) -> str:
    """A move shows both names, from the folder that they share."""
    names = [path.removeprefix(_shared_folder(file)).lstrip(os.sep) for path in (file.old_path, file.path) if path]
    return file_name(" → ".join(names)) + (os.sep if file.is_folder else "")


def place(file: FileChange) -> str:
    return file_name(words.short_path(_shared_folder(file)))


def fate(file: FileChange) -> str:
    text = f"{VERBS[file.change].capitalize()} in {place(file)}"
    return f"{text}, and now undone" if file.undone else text


def readable(diff: str) -> str:
    """Without the marks that only programs need, and with no character hidden."""
    lines: list[str] = []
    for line in _FILE_HEADER.sub("", diff).removesuffix("\n").split("\n"):
        if hunk := _HUNK.match(line):
            if int(hunk[1]) > 1:
                lines.append(f"⋯ line {int(hunk[1]):,}")
        elif not line.startswith("\\"):
            lines.append(f"{line[:1]} {visible(line[1:])}" if line.startswith(("+", "-", " ")) else visible(line))
    return "\n".join(lines)


def _shared_folder(file: FileChange) -> str:
    folders = [os.path.dirname(path) for path in (file.old_path, file.path) if path]
    try:
        return os.path.commonpath(folders)
    except ValueError:  # they are on two drives
        return ""
