"""What every page has."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLayout, QScrollArea, QWidget

from nightdesk_desktop.theme import MARGIN, WIDE_GAP
from nightdesk_desktop.widgets.basics import column

if TYPE_CHECKING:
    from nightdesk_desktop.window import Window


class Page(QWidget):
    section = "Jobs"
    """The sidebar's entry that it belongs to."""

    def __init__(self, window: "Window") -> None:
        super().__init__()
        self.shell = window
        self.link, self.mirror = window.app.link, window.app.mirror

    def lay_out(self, header: QHBoxLayout, body: QWidget | QLayout, footer: QLayout | None = None) -> None:
        header.setContentsMargins(MARGIN, 20, MARGIN, WIDE_GAP)
        header.addStrut(34)
        if not isinstance(body, QScrollArea):
            body = column(body)
            body.setContentsMargins(MARGIN, 0, MARGIN, MARGIN)
        self.setLayout(column(header, body, *([footer] if footer else []), gap=0, grow=body))

    def refresh_on(self, *signals: SignalInstance) -> None:
        """A hidden page does no work. It catches up when it is shown."""
        for signal in signals:
            signal.connect(self._refresh_if_visible)

    def refresh(self) -> None:
        """Shows the present state."""

    def when_free_to_leave(self, leave: Callable[[], object]) -> None:
        leave()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()
