"""A question to the user, with a button for each answer."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QWidget

from nightdesk_desktop.dialogs.dialog import Dialog
from nightdesk_desktop.widgets.basics import Button, Label


def ask(
    parent: QWidget, title: str, text: str, choices: Mapping[str, Callable[[], object]], preferred: str = ""
) -> None:
    dialog = Dialog(parent, title)

    def choose(name: str) -> None:
        dialog.accept()
        choices[name]()

    names = sorted(choices, key=lambda name: name == preferred)
    buttons = [Button(name, partial(choose, name), role="primary" if name == preferred else "") for name in names]
    dialog.lay_out(Label(text, wrap=True), buttons=buttons)
    dialog.open()
    buttons[-1].setFocus()
