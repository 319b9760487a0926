"""What an app needs of the desktop that it runs on."""

import os
from collections.abc import Callable
from typing import Any

from nightdesk.protocol.daemon import Notice
from nightdesk.protocol.inbox import FinishItem, SnoozeItem
from nightdesk.protocol.request import Request
from nightdesk.system.desktop import has_display
from nightdesk.system.notifications import Choice, Notifier


def can_show_windows() -> bool:
    return has_display() or "QT_QPA_PLATFORM" in os.environ


class Notifications:
    """Shows notices natively, and turns a click on one into what it asks for. Calls back from another thread."""

    def __init__(
        self,
        on_open: Callable[[Notice], object],
        on_request: Callable[[Request[Any]], object],
        on_not_shown: Callable[[Notice], object],
    ) -> None:
        self._on_open, self._on_request, self._on_not_shown = on_open, on_request, on_not_shown
        self._notifier = Notifier(self.act_on, self._note_outcome)

    def show(self, notice: Notice) -> None:
        self._notifier.show(notice)

    def act_on(self, notice: Notice, choice: Choice) -> None:
        if choice is Choice.OPEN:
            self._on_open(notice)
        elif notice.item and choice is Choice.SNOOZE:
            self._on_request(SnoozeItem(notice.item))
        elif notice.item:
            self._on_request(FinishItem(notice.item))

    def _note_outcome(self, notice: Notice, shown: bool) -> None:
        if not shown:
            self._on_not_shown(notice)
