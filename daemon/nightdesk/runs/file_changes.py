"""A change to a file as the user is shown it, and as it is later made."""

import hashlib
import os
from pathlib import Path
from typing import Any

from nightdesk.errors import UserError
from nightdesk.runs.actions import Effect
from nightdesk.runs.difference import difference
from nightdesk.sandbox.bin import file_operations
from nightdesk.sandbox.places import real

MAX_SHOWN_BYTES, MAX_SHOWN_LINES = 400_000, 4000


def current(path: Path) -> tuple[str | None, str]:
    """The file's digest and text. None if there is no file."""
    if not os.path.lexists(path):
        return None, ""
    if not path.is_file() or path.stat().st_size > MAX_SHOWN_BYTES:
        raise UserError("It is not an ordinary file, or too large to show the change to.")
    data = path.read_bytes()
    return hashlib.sha256(data).hexdigest(), data.decode(errors="replace")


def after(text: str, edits: list[dict[str, Any]]) -> str:
    for edit in edits:
        if "content" not in edit and "\ufffd" in text:
            raise UserError("It is not a UTF-8 text file.")
        try:
            text = edit["content"] if "content" in edit else file_operations.edited(text, edit["old"], edit["new"])
        except file_operations.Refused as refusal:
            raise UserError(str(refusal)) from None
    return text


def shown(before: str, content: str) -> str:
    """A change that can't be shown whole can't be approved."""
    if max(before.count("\n"), content.count("\n")) > MAX_SHOWN_LINES or len(content) > MAX_SHOWN_BYTES:
        raise UserError("The change is too large to show.")
    return difference(before, content) or "(Only line ends change, or nothing.)"


def refuse_if_changed(effect: Effect) -> None:
    assert effect.path
    path = Path(effect.path)
    if real(path) != path or current(path)[0] != effect.before:
        raise UserError(f"{path} has changed since this was shown, so it was left as it is.", "Run the job again.")


def apply(effect: Effect) -> None:
    assert effect.path
    refuse_if_changed(effect)
    try:
        file_operations.write(effect.path, after(current(Path(effect.path))[1], effect.edits))
    except file_operations.Refused as refusal:
        raise UserError(f"{effect.path}: {refusal}") from None
