"""A profile's soul, memory and notes. People edit them too, so nothing is written over a change."""

import re
import threading
from datetime import date, timedelta
from pathlib import Path

from nightdesk.memory import entries
from nightdesk.memory.records import Change, Edit
from nightdesk.protocol.memory import MEMORY, SOUL
from nightdesk.protocol.problems import Problem
from nightdesk.system.clock import local_time, now
from nightdesk.system.files import BOM, read_text, write_whole
from nightdesk.system.paths import ProfileFolder

MEMORY_CHARACTERS, OTHER_CHARACTERS = 4_000, 8_000
NOTES_KEPT_DAYS = 30
EDITING = threading.RLock()
"""Held while a file of any profile's memory changes together with the records about it."""
_NOTE = re.compile(r"notes/\d{4}-\d\d-\d\d\.md")


def limit_of(name: str) -> int:
    return MEMORY_CHARACTERS if name == MEMORY else OTHER_CHARACTERS


def note_name(day: date) -> str:
    return f"notes/{day}.md"


class MemoryFiles:
    def __init__(self, folder: ProfileFolder) -> None:
        self._folder = folder

    def path(self, name: str) -> Path:
        if name not in (SOUL, MEMORY) and not _NOTE.fullmatch(name):
            raise Problem(f'"{name}" is not a file of the memory.', f"Use {SOUL}, {MEMORY} or notes/YYYY-MM-DD.md.")
        return self._folder.root / name

    def read(self, name: str) -> str:
        return self._stored(name).removeprefix(BOM).replace("\r\n", "\n")

    def write(self, edit: Edit, *, capped: bool = True) -> None:
        def refuse_if_changed() -> None:
            if self.read(edit.name) != edit.before:
                raise Problem(f"{edit.name} has changed meanwhile.", "Nothing was overwritten.", field="revision")

        if _NOTE.fullmatch(edit.name) and not _oldest_kept() <= edit.name <= note_name(local_time(now()).date()):
            raise Problem(f"Notes are kept for today and the {NOTES_KEPT_DAYS} days before.", "Choose one of those.")
        if capped:
            _refuse_if_full(edit)
        path, stored = self.path(edit.name), self._stored(edit.name)
        text = edit.after.replace("\n", "\r\n" if "\r\n" in stored else "\n")
        if stored.startswith(BOM):
            text = BOM + text
        path.parent.mkdir(exist_ok=True)
        with EDITING:
            write_whole(path, text.encode(), refuse_if_changed)

    def preview(self, change: Change) -> Edit:
        moment = local_time(now())
        name = note_name(moment.date()) if change.action == "note" else MEMORY
        before = self.read(name)
        return Edit(name, before, entries.applied(before, change, moment))

    def revert(self, edit: Edit) -> None:
        text = self.read(edit.name)
        self.write(Edit(edit.name, text, entries.reverted(text, edit)), capped=False)

    def note_names(self) -> list[str]:
        """Newest first."""
        return [name for name in self._all_notes() if name >= _oldest_kept()]

    def recent_notes(self, characters: int) -> str:
        days: list[str] = []
        for name in self.note_names():
            if characters > 0 and (text := self.read(name).strip()):
                days.insert(0, f"{Path(name).stem}\n{text[-characters:]}")
                characters -= len(text)
        return "\n\n".join(days)

    def prune_notes(self) -> None:
        for name in self._all_notes():
            if name < _oldest_kept():
                self.path(name).unlink(missing_ok=True)

    def _all_notes(self) -> list[str]:
        names = (f"notes/{path.name}" for path in self._folder.notes.glob("*.md"))
        return sorted(filter(_NOTE.fullmatch, names), reverse=True)

    def _stored(self, name: str) -> str:
        try:
            return read_text(self.path(name))
        except FileNotFoundError:
            return ""


def _oldest_kept() -> str:
    return note_name(local_time(now()).date() - timedelta(days=NOTES_KEPT_DAYS))


def _refuse_if_full(edit: Edit) -> None:
    """A file that was made too long by hand can still be shortened."""
    if len(edit.after) > max(limit_of(edit.name), len(edit.before)):
        raise Problem(f"{edit.name} holds at most {limit_of(edit.name):,} characters.", "Remove or shorten something.")
