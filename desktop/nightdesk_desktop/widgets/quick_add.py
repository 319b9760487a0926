"""A reminder from one line, with what was understood shown before it is made."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from nightdesk.protocol.job_keys import Kind
from nightdesk.protocol.jobs import CreateJob, JobDetail, Reading, ReadReminder
from nightdesk.protocol.problems import Problem
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.widgets.basics import Button, column, line_edit, remark, row

_READ_AFTER_MS = 120


class QuickAdd(QWidget):
    def __init__(self, link: Link, added: Callable[[JobDetail], object]) -> None:
        super().__init__()
        self._link, self._added = link, added
        self.edit = line_edit("Quick reminder", "Remind me to…   for example: call the bank tomorrow at 10")
        self.understood = remark()
        self._button = Button("Add reminder", self._add, "reminder")
        self._timer = QTimer(self, singleShot=True, interval=_READ_AFTER_MS)
        self._timer.timeout.connect(self._preview)
        self.edit.textChanged.connect(self._edited)
        self.edit.returnPressed.connect(self._button.click)
        self.setLayout(column(row(self.edit, self._button), self.understood, gap=6))
        self._edited()

    def _edited(self) -> None:
        self._link.drop(self)
        self._button.setEnabled(bool(self.edit.text().strip()))
        if self._button.isEnabled():
            self._timer.start()
        else:
            self._timer.stop()
            self.understood.say(None)

    def _preview(self) -> None:
        def show(reading: Reading) -> None:
            self.understood.say(f"“{reading.text}”  ·  {reading.preview.description}", "")

        request = ReadReminder(self.edit.text())
        self._link.ask(request, show, failed=lambda error: self.understood.say(str(error), "muted"), topic=self)

    def _add(self) -> None:
        def create(reading: Reading) -> None:
            self._link.ask(
                CreateJob({"kind": str(Kind.REMINDER), "schedule": reading.schedule}, reading.text, self._link.profile),
                made,
                failed=refused,
            )

        def made(job: JobDetail) -> None:
            self.edit.clear()
            self._added(job)

        def refused(error: Problem) -> None:
            self._button.setEnabled(True)
            self.understood.say(str(error), "error")

        self._timer.stop()
        self._button.setEnabled(False)
        self._link.ask(ReadReminder(self.edit.text()), create, failed=refused, topic=self)
