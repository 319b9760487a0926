"""Edits one file of the memory. Neither unsaved edits nor a change on disk is ever lost silently."""

from collections.abc import Callable

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from nightdesk.protocol.memory import MemoryFile, ReadMemory, WriteMemory
from nightdesk.protocol.problems import Problem
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.dialogs.question import ask
from nightdesk_desktop.widgets.basics import Button, Label, column, row, shortcut
from nightdesk_desktop.widgets.files import open_locally
from nightdesk_desktop.widgets.notices import Banner
from nightdesk_desktop.widgets.ui_action import UiAction


class MemoryEditor(QWidget):
    def __init__(self, link: Link, loaded: Callable[[MemoryFile], object]) -> None:
        super().__init__()
        self._link, self._loaded = link, loaded
        self._file: MemoryFile | None = None
        self._name = self._profile = ""
        self.edit, self._problem, self._count = QPlainTextEdit(tabChangesFocus=True), Banner(), Label(role="hint")
        self.edit.setAccessibleName("Text")
        self.edit.textChanged.connect(self._show_count)
        self._save = Button("Save", self.save, role="primary")
        outside = Button("Open file", self._open_outside, role="flat")
        self.setLayout(
            column(self._problem, self.edit, row(self._count, outside, self._save, grow=self._count), grow=self.edit)
        )
        shortcut(self, "Ctrl+S", self._save.click)

    def open(self, name: str, placeholder: str) -> None:
        if (name, self._link.profile) != (self._name, self._profile):
            self.forget()
            self._name, self._profile = name, self._link.profile
        self.edit.setPlaceholderText(placeholder)
        self._load()

    def forget(self) -> None:
        self._file, self._name = None, ""
        self.edit.clear()
        self.edit.setEnabled(False)
        self._problem.say(None)

    def when_free_to_leave(self, leave: Callable[[], object]) -> None:
        def discard() -> None:
            self.forget()
            leave()

        if self._is_edited():
            choices = {"Discard": discard, "Save": lambda: self.save(leave)}
            ask(self, "Save your changes?", f"{self._name} has changes that aren't saved.", choices, "Save")
        else:
            leave()

    def save(self, afterwards: Callable[[], object] = lambda: None) -> None:
        def saved(file: MemoryFile) -> None:
            self._use(file)
            afterwards()

        assert self._file
        request = WriteMemory(self._name, self._file.text, self._text(), self._profile)
        self._link.ask(request, saved, failed=self._refused)

    def _open_outside(self) -> None:
        if self._file:
            open_locally(self._file.path)

    def _load(self) -> None:
        self._link.ask(ReadMemory(self._name, self._profile), self._compare, failed=self._refused, topic=self)

    def _refused(self, error: Problem) -> None:
        if error.field == "revision":
            self._load()
        else:
            self._problem.say(str(error), tone="bad")

    def _compare(self, on_disk: MemoryFile) -> None:
        self._loaded(on_disk)
        if self._file and on_disk.text == self._file.text:
            return
        if self._is_edited():
            self._problem.say(
                "This file was changed outside while you were editing it.",
                UiAction("Drop my edits", "", lambda: self._use(on_disk)),
                UiAction("Put my edits on top", "", lambda: self._merge(on_disk)),
            )
        else:
            self._use(on_disk)

    def _merge(self, on_disk: MemoryFile) -> None:
        assert self._file
        base, theirs, mine = (text.splitlines() for text in (self._file.text, on_disk.text, self._text()))
        self._use(on_disk)
        kept = [line for line in mine if line in theirs or line not in base]
        self.edit.setPlainText("\n".join([*kept, *(line for line in theirs if line not in base + mine)]))

    def _use(self, file: MemoryFile) -> None:
        self._file = file
        self._problem.say(None)
        self.edit.setEnabled(True)
        if self._is_edited():
            self.edit.setPlainText(file.text)
        self._show_count()

    def _text(self) -> str:
        return self.edit.document().toRawText().replace("\u2029", "\n")

    def _is_edited(self) -> bool:
        return self._file is not None and self._text().rstrip("\n") != self._file.text.rstrip("\n")

    def _show_count(self) -> None:
        self._save.setEnabled(self._is_edited())
        if self._file:
            length, limit = len(self._text()), self._file.limit
            self._count.say(f"{length:,} of {limit:,} characters", "error" if length > limit else "hint")
