"""The real catalog, timer, clock trigger and ledger, on a wall clock that the test moves. Runs end at once."""

import time
from datetime import datetime

from nightdesk.history.outcome import Outcome
from nightdesk.protocol.runs import Status
from nightdesk.runs.desk import Desk
from nightdesk.runs.recovery import recover
from nightdesk.runs.runner import Runner
from nightdesk.schedules.zones import to_millis
from nightdesk.service.dispatch import handle
from nightdesk.service.state import Service
from nightdesk.system.alarm import CheckingAlarm
from nightdesk.system.clock import now
from nightdesk.system.paths import DREAM_ID
from nightdesk.triggers.clock import Clock


def instant(text):
    return to_millis(datetime.fromisoformat(text))


class InstantRunner(Runner):
    """Takes a run through the pipeline's start and record, with nothing executed between."""

    def enqueue(self, run):
        with self._desk.database.transaction(durable=False):
            self._pipeline.start(run, None)
            self._pipeline.record(run, Outcome(Status.COMPLETED, silent=True), None)

    def warm(self, entry):
        pass


class Simulation:
    def __init__(self, lab, traveller, monkeypatch):
        self.lab, self._traveller, self._monkeypatch = lab, traveller, monkeypatch
        self.desk = self.clock = self.wake = None
        lab.home.create()

    def set_clock(self, when):
        # Half a millisecond in, so that rounding never lands before it.
        self._traveller.move_to(((instant(when) if isinstance(when, str) else when) + 0.5) / 1000, tick=False)

    def set_zone(self, name):
        self._monkeypatch.setenv("TZ", name)
        time.tzset()

    def start(self, at=None):
        """Also restarts, with the daemon off until `at`."""
        self.stop()
        if at:
            self.set_clock(at)
        self.desk = Desk(self.lab.home, owner=True)
        runner = InstantRunner(self.desk, None)
        recover(self.desk, runner)
        self.clock = Clock(self.desk, runner, CheckingAlarm())
        self.tick()

    def stop(self):
        if self.desk:
            self.desk.close()
        self.desk = None

    def tick(self):
        self.wake = self.clock.tick()

    def jump(self, to):
        """A sleep, or a clock that is set."""
        self.set_clock(to)
        self.tick()

    def live_until(self, when, lateness=0):
        end = instant(when) if isinstance(when, str) else when
        self.tick()
        while self.wake is not None and self.wake <= end:
            self.jump(max(now(), self.wake + lateness))
        self.jump(max(now(), end))

    def ask(self, request):
        return handle(Service(self.desk), request)

    def rows(self, job=None):
        """Oldest first."""
        uid = job and self.desk.catalog.find(job, None).uid
        return [row for row in self.desk.ledger.newest(10**9, job=uid)[::-1] if row.job != DREAM_ID]

    def story(self, job=None):
        return [
            f"{row.scheduled_at:%a %H:%M} {row.reason or row.status}"
            + " late" * row.late
            + f" x{row.count}" * (row.count > 1)
            for row in self.rows(job)
        ]
