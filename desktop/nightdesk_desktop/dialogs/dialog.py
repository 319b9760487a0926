"""What every dialog has."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QWidget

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
