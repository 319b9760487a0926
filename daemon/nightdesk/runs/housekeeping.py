"""Chores that the daemon does now and then, apart from any run."""

import logging

from nightdesk.errors import UserError
from nightdesk.runs.desk import Desk
from nightdesk.runs.retention import prune
from nightdesk.schedules.durations import HOUR, MINUTE, Millis
from nightdesk.system.clock import now

log = logging.getLogger(__name__)

EVERY = 6 * HOUR
_AFTER_START = MINUTE


class Housekeeping:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._due = now() + _AFTER_START

    def hurry(self) -> None:
        self._due = 0

    def tick(self) -> Millis:
        if not now() < self._due <= now() + EVERY:
            self._due = now() + EVERY
            try:
                prune(self._desk)
            except UserError as error:
                log.warning("Nothing was cleaned up: %s", error)
        return self._due
