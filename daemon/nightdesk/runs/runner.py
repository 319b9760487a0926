"""Gives each run whose turn it is a thread that owns it, and takes it through the pipeline."""

import threading
import time
from collections.abc import Callable

from nightdesk.profiles.settings import Settings
from nightdesk.protocol.job_keys import Kind
from nightdesk.runs.active_run import AnyRun
from nightdesk.runs.pipeline import Pipeline
from nightdesk.runs.queue import RunQueue
from nightdesk.schedules.durations import SECOND, Millis
from nightdesk.system.alarm import CheckingAlarm
from nightdesk.system.clock import now
from nightdesk.system.installation import was_replaced
from nightdesk.system.signals import Signal
from nightdesk.system.ticker import Ticker

_SECONDS_TO_END = 5


class Runner:
    def __init__(
        self, queue: RunQueue, pipeline: Pipeline, settings: Settings, on_replaced: Callable[[], None]
    ) -> None:
        """`on_replaced` hears that another version has been installed over this one."""
        self._queue, self._pipeline, self._settings, self._on_replaced = queue, pipeline, settings, on_replaced
        self.ticker = Ticker("runner", self._start_what_fits, CheckingAlarm())
        self.put_down: Signal[[AnyRun]] = Signal()
        """On its owner's thread, once a run has ended or begun to wait."""
        queue.stirred.connect(self.ticker.wake)

    def close(self, patience: float | None) -> None:
        """Gives running jobs `patience` seconds."""
        if patience is None:
            self._start_what_fits()  # a run that was asked for a moment ago counts as running
        running = self._queue.close()
        deadline = None if patience is None else time.monotonic() + patience
        for run in running:
            if not run.wait(None if deadline is None else max(0, deadline - time.monotonic())):
                self._queue.cancel(run, "Nightdesk was stopped during this run.", interrupted=True)
        for run in running:
            run.wait(_SECONDS_TO_END)

    def _start_what_fits(self) -> Millis | None:
        for run in self._queue.take(self._limits()):
            threading.Thread(target=self._own, args=(run,), daemon=True).start()
        seconds = self._queue.seconds_to_next_turn()
        return None if seconds is None else now() + round(seconds * SECOND) + 1

    def _limits(self) -> dict[str, int] | None:
        if was_replaced():  # its workers would be of another version, so runs wait for the next daemon
            if self._queue.has_queued():
                self._on_replaced()
            return None
        limits = self._settings.config_or_defaults().limits
        return {Kind.SCRIPT: limits.scripts, Kind.AGENT: limits.agents}

    def _own(self, run: AnyRun) -> None:
        self._pipeline.carry_out(run)
        self.put_down.emit(run)
