"""A thread that does some work, then sleeps until the time that the work asked for."""

import logging
import sqlite3
import threading
from collections.abc import Callable

from nightdesk.schedules.durations import SECOND, Millis
from nightdesk.system.alarm import Alarm
from nightdesk.system.clock import now

log = logging.getLogger(__name__)

_FIRST_RETRY, _SLOWEST_RETRY = SECOND, 15 * SECOND


class Ticker:
    def __init__(
        self,
        name: str,
        tick: Callable[[], Millis | None],
        alarm: Alarm,
        on_failure: Callable[[Exception], None] = lambda _: None,
    ) -> None:
        """`on_failure` hears of the first failure in a row."""
        self._tick = tick
        self._alarm = alarm
        self._thread = threading.Thread(target=self._loop, name=name, daemon=True)
        self.stopped = False
        self._on_failure = on_failure

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._alarm.interrupt()

    def stop(self) -> None:
        self.stopped = True
        self.wake()

    def _loop(self) -> None:
        retry = _FIRST_RETRY
        while not self.stopped:
            try:
                wake, retry = self._tick(), _FIRST_RETRY
            except Exception as error:
                if not self.stopped and retry == _FIRST_RETRY:
                    expected = isinstance(error, OSError | sqlite3.DatabaseError)
                    log.error("The %s failed, and will try again: %s", self._thread.name, error, exc_info=not expected)
                    self._report(error)
                wake, retry = now() + retry, min(2 * retry, _SLOWEST_RETRY)
            self._alarm.wait(wake)

    def _report(self, error: Exception) -> None:
        try:
            self._on_failure(error)
        except Exception:  # it must not end the thread
            log.exception("The failure of the %s could not be reported", self._thread.name)
