"""A job's notepad, as a table."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from nightdesk.protocol.jobs import JobInfo, ReadNotepad, WriteNotepad
from nightdesk_desktop import words
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.dialogs.dialog import Dialog
from nightdesk_desktop.theme import MARGIN
from nightdesk_desktop.widgets.basics import STRETCH, Button, Label, column, frame, remark, row
from nightdesk_desktop.widgets.inputs import LineInput, TextInput


class NotepadDialog(Dialog):
    def __init__(self, parent: QWidget, link: Link, job: JobInfo) -> None:
        super().__init__(parent, "Notepad")
        self._link, self._job = link, job.reference
        self._notes: dict[str, str] = {}
        self.table = QTableWidget(0, 2)
        self.table.setAccessibleName("Notes")
        self.table.setHorizontalHeaderLabels(["Key", "Value"])
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.setColumnWidth(0, 170)
        self.table.verticalHeader().hide()
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.currentCellChanged.connect(self._choose)
        self._key, self._value, self._error = LineInput("Key", ""), TextInput("Value", "", 3), remark("error")
        about = Label(
            f"What “{words.one_line(job.name)}” keeps from run to run. Choose a row to change it.", "muted", wrap=True
        )
        listing = frame(column(self.table, margin=4), "card")
        buttons = row(
            Button("Set", lambda: self._write(str(self._value.value())), role="primary"),
            Button("Delete", lambda: self._write(None)),
            STRETCH,
            Button("Close", self.accept),
        )
        self.setLayout(
            column(
                Label("Notepad", "heading"),
                about,
                listing,
                self._key,
                self._value,
                self._error,
                buttons,
                gap=10,
                margin=MARGIN,
                grow=listing,
            )
        )
        self.resize(620, 540)
        self._load()

    def _load(self) -> None:
        self._link.ask(ReadNotepad(self._job), self._show, asker=self)

    def _show(self, notes: dict[str, str]) -> None:
        self._notes = notes
        self.table.setRowCount(0)
        self.table.setRowCount(len(notes))
        for number, pair in enumerate(notes.items()):
            for place, text in enumerate(pair):
                self.table.setItem(number, place, QTableWidgetItem(words.one_line(text, 130)))

    def _choose(self, number: int) -> None:
        if 0 <= number < len(self._notes):
            key = list(self._notes)[number]
            self._key.set_value(key)
            self._value.set_value(self._notes[key])

    def _write(self, value: str | None) -> None:
        self._error.say(None)
        request = WriteNotepad(self._job, self._key.edit.text(), value)
        self._link.ask(request, lambda _: self._load(), failed=lambda error: self._error.say(str(error)), asker=self)
