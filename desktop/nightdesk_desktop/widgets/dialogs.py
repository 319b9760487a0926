"""Questions to the user. None of them blocks the event loop."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from nightdesk_desktop.theme import MARGIN
from nightdesk_desktop.widgets.basics import STRETCH, Button, Label, Part, column, row


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(500)

    def event(self, event: QEvent) -> bool:
        # Qt doesn't grow a window for wrapped text, so a long error would squeeze the fields over each other.
        if event.type() is QEvent.Type.LayoutRequest and (needed := self.heightForWidth(self.width())) > self.height():
            self.resize(self.width(), needed)
        return super().event(event)

    def lay_out(self, *parts: Part, buttons: list[Button]) -> None:
        heading = Label(self.windowTitle(), "heading", wrap=True)
        footer = row(STRETCH, Button("Cancel", self.reject), *buttons)
        self.setLayout(column(heading, *parts, STRETCH, 4, footer, gap=12, margin=MARGIN))
        for button in buttons:
            button.setDefault(button.property("role") == "primary")


def ask(
    parent: QWidget, title: str, text: str, choices: Mapping[str, Callable[[], object]], preferred: str = ""
) -> None:
    dialog = Dialog(parent, title)

    def choose(name: str) -> None:
        dialog.accept()
        choices[name]()

    names = sorted(choices, key=lambda name: name == preferred)
    buttons = [Button(name, partial(choose, name), role="primary" * (name == preferred)) for name in names]
    dialog.lay_out(Label(text, wrap=True), buttons=buttons)
    dialog.open()
    buttons[-1].setFocus()


def choose_path(
    parent: QWidget, title: str, chosen: Callable[[str], object], *, folder: bool = False, save_as: str = ""
) -> None:
    dialog = QFileDialog(parent, title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(save_as)
    else:
        dialog.setFileMode(QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(chosen)
    dialog.open()
