"""The "3 files changed" of a result, with the way to see them and to take them back."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QFrame

from nightdesk.protocol.runs import Run
from nightdesk.protocol.wording import files_changed
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.connection.run_changes import RunChanges
from nightdesk_desktop.theme import GAP
from nightdesk_desktop.widgets import change_words
from nightdesk_desktop.widgets.basics import Button, Elided, Glyph, Label, column, row
from nightdesk_desktop.widgets.ui_action import UiAction


class ChangesBar(QFrame):
    opened = Signal(object)
    """The user is to see this RunChanges in full."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._changes: RunChanges | None = None
        self.setProperty("role", "card")
        self._title, self._summary, self._shortcut = Elided(role="strong"), Label(role="hint", wrap=True), Button("")
        text = column(self._title, self._summary, gap=0)
        layout = row(Glyph("edit", "accent"), 2, text, Button("See changes", self._open), self._shortcut, grow=text)
        layout.setContentsMargins(12, GAP, GAP, GAP)
        self.setLayout(layout)
        self.hide()

    def show_run(self, run: Run | None) -> None:
        """Hidden unless the run changed something."""
        if self._changes and run and self._changes.run.id == run.id:
            if self._changes.run != run:
                self._changes.reload()
            return
        if self._changes:
            self._changes.updated.disconnect(self._refresh)
            self._changes = None
        self.hide()
        if run and (run.changed_files or run.branch):
            self._changes = changes = RunChanges(self._link, run)
            changes.updated.connect(self._refresh)
            changes.went_wrong.connect(self._open_sender)
            self._refresh()
            self.show()

    def event(self, event: QEvent) -> bool:
        # While the user was away, they may have undone the run from a terminal.
        if event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate) and self._changes:
            self._changes.reload()
        return super().event(event)

    def _refresh(self) -> None:
        assert self._changes
        changes = self._changes
        self._title.setText(files_changed(changes.run.changed_files))
        self._summary.setText(change_words.summary(changes))
        self._shortcut.setEnabled(not changes.busy)
        if changes.can_apply:
            self._shortcut.become(UiAction("Apply", "check", changes.apply))
        elif changes.can_undo:
            self._shortcut.become(UiAction("Undo all", "undo", changes.undo))
        else:
            self._shortcut.become(UiAction("Redo all", "redo", changes.redo) if changes.can_redo else None)

    def _open(self) -> None:
        self.opened.emit(self._changes)

    def _open_sender(self) -> None:
        """What was left alone is told even if the user has gone on to another run."""
        self.opened.emit(self.sender())
