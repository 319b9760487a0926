"""A long text to read, such as the log or a script."""

from PySide6.QtWidgets import QWidget

from nightdesk_desktop.dialogs.dialog import Dialog
from nightdesk_desktop.theme import WIDE_GAP
from nightdesk_desktop.widgets.basics import STRETCH, Button, column, row
from nightdesk_desktop.widgets.text_view import Style, TextView


def show_text(parent: QWidget, title: str, text: str, *, at_end: bool = False) -> None:
    dialog, view = Dialog(parent.window(), title), TextView(title)
    dialog.setLayout(column(view, row(STRETCH, Button("Close", dialog.accept)), margin=WIDE_GAP))
    dialog.resize(780, 480)
    dialog.open()
    view.show_text(text, Style.CODE, at_end=at_end)
