"""The files that are chosen from a run's changes: one with its diff, or several to undo together."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from nightdesk.protocol.changes import ChangeKind, FileChange, GetFileDiffs
from nightdesk.protocol.links import LocateChangedFile
from nightdesk.protocol.runs import BranchState
from nightdesk.protocol.wording import counted_files
from nightdesk_desktop.connection.run_changes import RunChanges
from nightdesk_desktop.widgets import change_words
from nightdesk_desktop.widgets.basics import STRETCH, Button, Elided, column, frame, row
from nightdesk_desktop.widgets.file_opener import FileOpener
from nightdesk_desktop.widgets.text_view import Style, TextView
from nightdesk_desktop.widgets.ui_action import UiAction

_MOST_NAMED = 200


class ChangeView(QWidget):
    def __init__(self, changes: RunChanges) -> None:
        super().__init__()
        self._changes, self._link = changes, changes.link
        self._files: Sequence[FileChange] = ()
        self._title, self._place = Elided(role="heading"), Elided(role="hint")
        self._opener, self.diff = FileOpener(self._link), TextView("Diff")
        self._open = Button("Open", lambda: self._opener.open(self._location()), "result", "flat")
        self._reveal = Button("Show in folder", lambda: self._opener.show_in_folder(self._location()), "folder", "flat")
        self._undo, self._redo = Button(""), Button("")
        tools = row(self._open, self._reveal, STRETCH, self._redo, self._undo, gap=4)
        parts = column(self._title, self._place, gap=2), tools, frame(role="rule"), self._opener, self.diff
        self.setLayout(column(*parts, grow=self.diff))
        self.show_files([])

    def show_files(self, files: Sequence[FileChange]) -> None:
        before, self._files = self._files, files
        self._offer_actions()
        self._place.setText(change_words.fate(files[0]) if len(files) == 1 else "")
        if files and [file.path for file in files] == [file.path for file in before]:
            return
        self._link.drop(self)
        self._opener.dismiss()
        if len(files) == 1:
            self._show_one(files[0])
            return
        self._title.setText(f"{counted_files(len(files))} chosen" if files else "No file is chosen")
        names = [change_words.title(file) for file in files[:_MOST_NAMED]]
        if len(files) > _MOST_NAMED:
            names.append(f"and {len(files) - _MOST_NAMED:,} more")
        self.diff.show_text("\n".join(names), Style.PROSE)

    def _show_one(self, file: FileChange) -> None:
        self._title.setText(change_words.title(file))
        self.diff.show_text("", Style.PROSE)
        self._link.ask(
            GetFileDiffs(self._changes.run.id, [file.path]),
            lambda diffs: self._show_diff(diffs[0]),
            failed=lambda problem: self.diff.show_text(str(problem), Style.PROSE),
            asker=self,
            topic=self,
            slow=True,
        )

    def _show_diff(self, diff: str) -> None:
        if not diff.strip():
            self.diff.show_text("No text was changed.", Style.PROSE)
        elif diff.startswith("[") and "\n" not in diff.strip():
            self.diff.show_text(diff.strip()[1:-1], Style.PROSE)
        else:
            self.diff.show_text(change_words.readable(diff), Style.DIFFERENCE)

    def _offer_actions(self) -> None:
        changes, single = self._changes, len(self._files) == 1
        self._open.setVisible(single and self._is_on_disk(self._files[0]))
        self._reveal.setVisible(single)
        to_undo = [file.path for file in self._files if not file.undone and not file.on_branch]
        to_redo = [file.path for file in self._files if file.undone]
        for button, verb, act, paths in (
            (self._undo, "Undo", changes.undo, to_undo),
            (self._redo, "Redo", changes.redo, to_redo),
        ):
            title = f"{verb} this file" if single else f"{verb} {counted_files(len(paths))}"
            button.become(UiAction(title, verb.lower(), partial(act, paths)) if paths else None)
            button.setEnabled(not changes.busy)

    def _is_on_disk(self, file: FileChange) -> bool:
        if file.on_branch and self._changes.run.branch_state is not BranchState.APPLIED:
            return False
        return file.change is not (ChangeKind.ADDED if file.undone else ChangeKind.DELETED)

    def _location(self) -> LocateChangedFile:
        file = self._files[0]
        return LocateChangedFile(self._changes.run.id, file.old_path if file.undone and file.old_path else file.path)
