"""Changes to the lines of a memory file. No I/O."""

import re
from datetime import datetime

from nightdesk.memory.records import Change, Edit
from nightdesk.protocol.memory import MemoryAction
from nightdesk.protocol.problems import Problem
from nightdesk.system.invisible import visible

ENTRY_CHARACTERS = 500
_STAMP = re.compile(r"\s*(?:[-*]\s+)?(?:(?:\d{4}-\d\d-\d\d|\d\d:\d\d):\s+)?")


def checked(action: MemoryAction, text: str, old: str = "") -> Change:
    """One line, with nothing invisible, so that what is remembered is what was shown."""
    text, old = (visible(" ".join(words.split())) for words in (text, old))
    if len(text) > ENTRY_CHARACTERS or len(old) > ENTRY_CHARACTERS:
        raise Problem(f"An entry has at most {ENTRY_CHARACTERS} characters.", "Say it more briefly.")
    if action == "remove":
        text = text or old
    if not essence(text) or (action == "replace" and not essence(old)):
        raise Problem("The text is empty.", "Give the entry, and to replace one, words of the old one.")
    return Change(action, text, old if action == "replace" else "")


def essence(line: str) -> str:
    return " ".join(bare(line).casefold().split()).rstrip(".")


def applied(text: str, change: Change, moment: datetime) -> str:
    """The same change made twice is made once."""
    lines = text.splitlines()
    known = essence(change.text) in map(essence, lines)
    entry = f"- {moment:{'%H:%M' if change.action == 'note' else '%Y-%m-%d'}}: {bare(change.text)}"
    if change.action == "remove":
        del lines[_place(lines, change.text)]
    elif change.action == "replace":
        place = _place(lines, change.old)
        lines[place : place + 1] = [] if known and essence(lines[place]) != essence(entry) else [entry]
    elif known:
        return text
    else:
        lines.append(entry)
    return _joined(lines)


def dated(text: str, before: str, moment: datetime) -> str:
    """A model's rewrite of `before`. The dates are ours: an entry keeps its own, and a new one gets today's."""
    earlier = {essence(line): line for line in before.splitlines()}
    lines = []
    for line in text.strip().splitlines():
        if kept := earlier.get(essence(line)):
            lines.append(kept)
        elif essence(line) and not line.startswith("#"):
            lines.append(f"- {moment:%Y-%m-%d}: {visible(bare(line))}")
        else:
            lines.append(visible(line))
    return _joined(lines)


def reverted(text: str, edit: Edit) -> str:
    """Takes an edit back, and keeps what was written since."""
    if text == edit.after:
        return edit.before
    before, after = edit.before.splitlines(), edit.after.splitlines()
    lines = [line for line in text.splitlines() if line in before or line not in after]
    return _joined([*lines, *(line for line in before if line not in after and line not in lines)])


def bare(line: str) -> str:
    """Without its bullet, date or time."""
    return _STAMP.sub("", line, count=1)


def _place(lines: list[str], words: str) -> int:
    exact = [number for number, line in enumerate(lines) if essence(line) == essence(words)]
    found = exact[:1] or [number for number, line in enumerate(lines) if essence(words) in essence(line)]
    if len(found) != 1:
        raise Problem(f'{len(found) or "No"} entries of the memory have "{words}".', "Name exactly one.")
    return found[0]


def _joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
