"""A change to a file as the user is shown it, and as it is later made."""

import os
from pathlib import Path

from nightdesk.agent.text_files import TextFile
from nightdesk.protocol.problems import Problem
from nightdesk.sandbox.bin import file_operations
from nightdesk.sandbox.places import real
from nightdesk.system.difference import difference
from nightdesk.tools.actions import Effect

MAX_SHOWN_BYTES, MAX_SHOWN_LINES = 400_000, 4000


def current(path: Path) -> tuple[str | None, TextFile]:
    """The file's digest and text. The digest is None if there is no file."""
    if not os.path.lexists(path):
        return None, TextFile()
    if not path.is_file() or path.stat().st_size > MAX_SHOWN_BYTES:
        raise Problem("It is not an ordinary file, or too large to show the change to.")
    data = path.read_bytes()
    return file_operations.digest(data), TextFile.of(data)


def shown(before: TextFile, after: TextFile) -> str:
    """A change that can't be shown whole, or can't be made, can't be approved."""
    lines = max(before.text.count("\n"), after.text.count("\n"))
    if lines > MAX_SHOWN_LINES or len(after.encode()) > MAX_SHOWN_BYTES:
        raise Problem("The change is too large to show.")
    return difference(before.text, after.text) or "(Only line ends change, or nothing.)"


def refuse_if_changed(effect: Effect) -> None:
    assert effect.path
    path = Path(effect.path)
    if real(path) != path or current(path)[0] != effect.before:
        raise _changed(path)


def apply(effect: Effect) -> None:
    assert effect.path
    refuse_if_changed(effect)
    path = Path(effect.path)
    try:
        file_operations.write(effect.path, current(path)[1].after(effect.edits).encode(), effect.before)
    except file_operations.FileChanged:
        raise _changed(path) from None
    except file_operations.FileRefused as refusal:
        raise Problem(f"{path}: {refusal}") from None


def _changed(path: Path) -> Problem:
    return Problem(f"{path} has changed since this was shown, so it was left as it is.", "Run the job again.")
