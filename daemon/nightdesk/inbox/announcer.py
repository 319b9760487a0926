"""Decides when inbox items become notifications: bursts as one, none in quiet hours, snoozed ones again."""

from collections.abc import Callable

from nightdesk.inbox.items import Inbox
from nightdesk.profiles.settings import Settings
from nightdesk.protocol.inbox import InboxItem, ItemKind
from nightdesk.schedules.daily_window import parse_window
from nightdesk.schedules.durations import SECOND, Millis
from nightdesk.schedules.zones import to_millis
from nightdesk.store.database import Database
from nightdesk.system.clock import local_zone, now
from nightdesk.system.notifications import Notice

SNOOZE = "10m"
DELIVERY_FAILED = "delivery_failed"
"""The fact that the last notification could not be shown."""
_GATHER = 300
_LONGEST_GATHER = 10 * SECOND
_MOST_SHOWN_SINGLY = 2
_BODY_LENGTH = 240


class Announcer:
    def __init__(
        self,
        database: Database,
        inbox: Inbox,
        settings: Settings,
        show: Callable[[Notice], None],
        catching_up: Callable[[], bool],
    ) -> None:
        self._database, self._inbox, self._settings = database, inbox, settings
        self._show = show
        self._catching_up = catching_up
        self._gathering_since: Millis | None = None

    def tick(self) -> Millis | None:
        """Returns when to look again."""
        wakes = [self._inbox.wake_snoozed(), self._announce(now())]
        return min(filter(None, wakes), default=None)

    def _announce(self, moment: Millis) -> Millis | None:
        if quiet_hours := self._settings.config_or_defaults().quiet_hours:
            start, end = parse_window(quiet_hours).current_or_next(moment, local_zone())
            if start <= moment:
                return end
        count, items = self._inbox.unannounced()
        if not count:
            self._gathering_since = None
            return None
        self._gathering_since = self._gathering_since or moment
        more_coming = 0 <= moment - to_millis(items[0].created_at) < _GATHER or self._catching_up()
        if more_coming and 0 <= moment - self._gathering_since < _LONGEST_GATHER:
            return moment + _GATHER
        self._gathering_since = None
        # Marked first: a notification that fails or hangs is not repeated.
        with self._database.transaction():
            count, items = self._inbox.unannounced()
            self._inbox.mark_announced()
        for notice in [_summary(count, items)] if count > _MOST_SHOWN_SINGLY else map(_single, reversed(items)):
            self._show(notice)
        return None


def _single(item: InboxItem) -> Notice:
    body = "" if item.summary.rstrip(".") == item.title else item.summary
    note = _printable(item.note or "", _BODY_LENGTH // 2)
    body = f"{_printable(body, _BODY_LENGTH - len(note))}\n{note}".strip()
    return Notice(_printable(item.title), body, item.id, item.kind is ItemKind.REMINDER)


def _summary(count: int, items: list[InboxItem]) -> Notice:
    titles = dict.fromkeys(item.title for item in items)
    return Notice(f"{count:,} new in your inbox", _printable(", ".join(titles)))


def _printable(text: str, most: int = _BODY_LENGTH) -> str:
    text = "".join(character for character in text if character.isprintable() or character == "\n")
    return text if len(text) <= most else text[: most - 1] + "…"
