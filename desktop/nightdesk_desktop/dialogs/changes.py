"""All that a run changed: each file with its diff, and the ways to take it back or to apply it."""

import os

from PySide6.QtWidgets import QAbstractItemView, QWidget

from nightdesk.protocol.changes import ChangeKind, FileChange
from nightdesk.protocol.wording import file_name, files_changed
from nightdesk_desktop import words
from nightdesk_desktop.connection.run_changes import RunChanges
from nightdesk_desktop.dialogs.dialog import Dialog
from nightdesk_desktop.dialogs.question import ask
from nightdesk_desktop.dialogs.text import show_text
from nightdesk_desktop.theme import MARGIN
from nightdesk_desktop.widgets import change_words
from nightdesk_desktop.widgets.basics import Button, Elided, card, column, frame, line_edit, row
from nightdesk_desktop.widgets.change_view import ChangeView
from nightdesk_desktop.widgets.notices import Banner
from nightdesk_desktop.widgets.rows import Look, RowList
from nightdesk_desktop.widgets.ui_action import UiAction

_NAMED_IN_THE_BANNER, _SEARCHABLE_FROM = 3, 10
_ICONS = {
    ChangeKind.ADDED: ("plus", "good"),
    ChangeKind.MODIFIED: ("edit", "accent"),
    ChangeKind.MOVED: ("forward", "accent"),
    ChangeKind.DELETED: ("trash", "bad"),
}


def show_changes(parent: QWidget, changes: RunChanges) -> None:
    window = parent.window()
    if not any(dialog.changes is changes and dialog.isVisible() for dialog in window.findChildren(ChangesDialog)):
        ChangesDialog(window, changes).open()


class ChangesDialog(Dialog):
    def __init__(self, window: QWidget, changes: RunChanges) -> None:
        super().__init__(window, "Changed files")
        self.changes = changes
        self._reasons: dict[str, str] = {}
        self._title, self._summary, self._feedback = Elided(role="title"), Elided(role="muted"), Banner()
        self._search = line_edit("Find a file", "Find a file")
        self._search.setClearButtonEnabled(True)
        self._search.textChanged.connect(self._fill)
        self.list: RowList[FileChange] = RowList("Changed files", self._look, lambda file: hash(file.path))
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.selectionModel().selectionChanged.connect(self._show_chosen)
        self.view = ChangeView(changes)
        self._undo, self._redo = Button("Undo all", changes.undo, "undo"), Button("Redo all", changes.redo, "redo")
        self._apply = Button("Apply", changes.apply, "check", "primary")
        self._discard = Button("Discard", self._confirm_discard, "trash")
        self._hint = Elided(role="hint")

        heading = column(self._title, self._summary, gap=2)
        top = row(heading, self._redo, self._undo, self._discard, self._apply, grow=heading)
        panes = row(frame(column(self._search, self.list, margin=6), "card"), card(self.view), gap=12)
        panes.setStretch(0, 2)
        panes.setStretch(1, 3)
        bottom = row(self._hint, Button("Close", self.accept), grow=self._hint)
        self.setLayout(column(top, self._feedback, panes, bottom, gap=12, margin=MARGIN, grow=panes))
        self.resize(min(max(window.width() - 80, 760), 1200), min(max(window.height() - 70, 480), 820))
        self.list.setFocus()
        changes.updated.connect(self._refresh)
        self._refresh()
        changes.reload()

    def _refresh(self) -> None:
        changes = self.changes
        self._title.setText(files_changed(changes.run.changed_files))
        self._summary.setText(change_words.summary(changes))
        for button, offered in (
            (self._undo, changes.can_undo),
            (self._redo, changes.can_redo),
            (self._apply, changes.can_apply),
            (self._discard, changes.can_apply),
        ):
            button.setVisible(offered)
            button.setEnabled(not changes.busy)
        hint = "Undo leaves alone any file that has changed since. Hold Shift to choose several."
        self._hint.setText(hint if changes.can_undo and len(changes.files) > 1 else "")
        self._search.setVisible(len(changes.files) >= _SEARCHABLE_FROM)
        self._show_feedback()
        self._fill()

    def _show_feedback(self) -> None:
        feedback = self.changes.feedback
        self._reasons = {file.path: file.reason for file in feedback.left_alone} if feedback else {}
        if feedback is None:
            self._feedback.say(None)
        elif feedback.went_well:
            self._feedback.say(feedback.text, tone="good")
        else:
            named = feedback.left_alone[:_NAMED_IN_THE_BANNER]
            lines = [feedback.text, *(f"{file_name(os.path.basename(file.path))}: {file.reason}" for file in named)]
            actions = []
            if len(feedback.left_alone) > len(named):
                actions.append(UiAction(f"Show all {len(feedback.left_alone):,}", "", self._list_left_alone))
            self._feedback.say("\n".join(lines), *actions)

    def _list_left_alone(self) -> None:
        lines = (f"{file_name(words.short_path(path))}: {reason}" for path, reason in self._reasons.items())
        show_text(self, "Left alone", "\n".join(lines))

    def _fill(self) -> None:
        wanted, files = self._search.text().casefold(), self.changes.files
        if wanted:
            files = [file for file in files if wanted in f"{file.old_path or ''}\n{file.path}".casefold()]
        self.list.refill(files)
        if files and self.list.selected() is None:
            self.list.select(hash(files[0].path))
        self._show_chosen()

    def _show_chosen(self) -> None:
        self.view.show_files(self.list.all_selected())

    def _look(self, file: FileChange) -> Look:
        title, place = change_words.title(file), change_words.place(file)
        if reason := self._reasons.get(file.path):
            return Look("alert", "warn", title, "Left alone", reason)
        if file.undone:
            return Look("undo", "muted", title, "Undone", place)
        return Look(*_ICONS[file.change], title, change_words.VERBS[file.change].capitalize(), place)

    def _confirm_discard(self) -> None:
        text = f"The branch {self.changes.run.branch} is deleted. Your own folder stays as it is."
        ask(self, "Discard this work?", text, {"Discard": self.changes.discard})
