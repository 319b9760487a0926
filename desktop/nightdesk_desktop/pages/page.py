"""What every page has."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLayout, QScrollArea, QWidget

from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.pages.navigation import Navigation
from nightdesk_desktop.theme import MARGIN, WIDE_GAP
from nightdesk_desktop.widgets.basics import column


class Page(QWidget):
    section = "Jobs"
    """The sidebar's entry that it belongs to."""

    def __init__(self, link: Link, mirror: Mirror, navigation: Navigation) -> None:
        super().__init__()
        self.link, self.mirror, self.navigation = link, mirror, navigation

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

    def refresh_soon_on(self, *signals: SignalInstance) -> None:
        """For a page that is costly to refresh: at most once a second, however busy the jobs are."""

        def start_timer(*_: object) -> None:
            if self.isVisible() and not timer.isActive():
                timer.start()

        timer = QTimer(self, singleShot=True, interval=1000)
        self.refresh_on(timer.timeout)
        for signal in signals:
            signal.connect(start_timer)

    def left(self) -> None:
        """Another page, or another job on this one, has taken its place."""

    def refresh(self) -> None:
        """Shows the present state."""

    def when_free_to_leave(self, leave: Callable[[], object]) -> None:
        """Calls `leave`. A page with unsaved edits asks the user first, and may never call it."""
        leave()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()
