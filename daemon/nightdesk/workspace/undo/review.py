"""Shows what a run changed: the list, each file's diff, and what it destroyed."""

import codecs
import os
import stat

from nightdesk.protocol.changes import FileChange
from nightdesk.protocol.problems import Code, Problem
from nightdesk.protocol.runs import Run
from nightdesk.system.difference import difference
from nightdesk.system.text import decode
from nightdesk.workspace.undo.records import UndoRecords
from nightdesk.workspace.undo.states import PathState, shown
from nightdesk.workspace.undo.store import UndoStore
from nightdesk.workspace.undo.summary import Item, summarize

_MOST_SHOWN_BYTES = 2_000_000
_MOST_NAMED = 5


class _NoDiff(Exception):
    pass


class Review:
    def __init__(self, store: UndoStore, records: UndoRecords) -> None:
        self._store, self._records = store, records

    def changes(self, run: Run) -> list[FileChange]:
        return [item.view() for item in self._items(run)]

    def diffs(self, run: Run, paths: list[str]) -> dict[str, str]:
        wanted = set(paths)
        return {name: self._diff(item) for item in self._items(run) if (name := shown(item.path)) in wanted}

    def losses(self, run: Run) -> str | None:
        """In words, unless the job's policy allows them outright."""
        recording = self._records.recording_of(run) if run.changed_files else None
        if recording is None or recording.may_destroy:
            return None
        lost = [shown(os.path.basename(item.path)) for item in self._items(run) if item.is_a_loss]
        if not lost:
            return None
        more = f" and {len(lost) - _MOST_NAMED:,} more" if len(lost) > _MOST_NAMED else ""
        return f"It deleted all or most of {', '.join(lost[:_MOST_NAMED])}{more}. You can undo that."

    def _items(self, run: Run) -> list[Item]:
        recording = self._records.recording_of(run)
        if recording is None and run.changed_files and not run.branch:
            raise no_longer_kept(run)
        return summarize(self._records.changes(recording.id)) if recording else []

    def _diff(self, item: Item) -> str:
        if item.is_repository:
            return f"[Git's own records: {len(item.changes):,} files and folders.]"
        before, after = item.changes[0].before, item.changes[-1].after
        lines = []
        if before and after and stat.S_IMODE(before.mode) != stat.S_IMODE(after.mode):
            lines.append(f"[Its mode changed from {stat.filemode(before.mode)} to {stat.filemode(after.mode)}.]")
        if before and after and before.content is not None and before.content == after.content:
            return "\n".join(lines) or "[Its content is the same.]"
        try:
            lines.append(
                difference(self._text(before), self._text(after))
                or "[It is empty, or only its line ends or encoding changed.]"
            )
        except _NoDiff as why:
            lines.append(
                f"[{why}: {before.size if before else 0:,} bytes before, {after.size if after else 0:,} after.]"
            )
        return "\n".join(lines)

    def _text(self, state: PathState | None) -> str:
        if state is None or state.is_folder:
            return ""
        if not state.is_file:
            return f"(a link to {shown(state.content or b'')})"
        if state.size > _MOST_SHOWN_BYTES:
            raise _NoDiff("Too large to show")
        if state.content is None or not self._store.has(state.content):
            raise _NoDiff("There is no copy")
        data = b"".join(self._store.read(state.content))
        if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise _NoDiff("Not text")
        return decode(data)


def no_longer_kept(run: Run) -> Problem:
    advice = "To keep changes longer, give undo more days or more room in Settings."
    return Problem(f"The changes of run {run.id} are no longer kept.", advice, code=Code.NOT_FOUND)
