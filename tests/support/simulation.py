"""The real catalog, timer, clock trigger and ledger, on a wall clock that the test moves. Runs end at once."""

import time
from datetime import datetime

from nightdesk.daemon.assembly import assemble
from nightdesk.daemon.housekeeping import Housekeeping
from nightdesk.daemon.stores import Stores
from nightdesk.history.outcome import Outcome
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.runs import Status
from nightdesk.runs.queue import RunQueue
from nightdesk.runs.recovery import Recovery
from nightdesk.runs.starting import Starting
from nightdesk.schedules.zones import to_millis
from nightdesk.service.dispatch import handle
from nightdesk.system.alarm import CheckingAlarm
from nightdesk.system.clock import now
from nightdesk.system.paths import DREAM_ID
from nightdesk.triggers.clock import Clock


def instant(text):
    return to_millis(datetime.fromisoformat(text))


class InstantQueue(RunQueue):
    """Puts a run on record as started and ended, with nothing executed between."""

    def __init__(self, stores):
        super().__init__(stores.database, stores.ledger, stores.events)
        self._stores = stores
        self._starting = Starting(stores.database, stores.ledger, stores.actions, stores.timetable, stores.alerts)

    def add(self, run):
        with self._stores.database.transaction(durable=False):
            called_off = self._starting.start(run, Job(), None)
            self._stores.records.close(run, called_off or Outcome(Status.COMPLETED, silent=True))


class Simulation:
    def __init__(self, lab, traveller, monkeypatch):
        self.lab, self._traveller, self._monkeypatch = lab, traveller, monkeypatch
        self.stores = self.clock = self.wake = None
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
        self.stores = stores = Stores(self.lab.home, owner=True)
        self.parts = assemble(stores)
        self.parts.get(Recovery).recover()
        self.clock = self.parts.call(Clock, queue=InstantQueue(stores), warm=lambda _: None, alarm=CheckingAlarm())
        self.clock.arm()
        self.tick()

    def stop(self):
        if self.stores:
            self.stores.close()
        self.stores = None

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
        return handle(self.parts, request)

    def housekeeping(self):
        """Due at once."""
        chores = self.parts.get(Housekeeping)
        chores.hurry()
        return chores

    def rows(self, job=None):
        """Oldest first."""
        uid = job and self.stores.catalog.find(job, None).uid
        return [row for row in self.stores.ledger.newest(10**9, job=uid)[::-1] if row.job != DREAM_ID]

    def story(self, job=None):
        return [
            f"{row.scheduled_at:%a %H:%M} {row.reason or row.status}"
            + " late" * row.late
            + f" x{row.count}" * (row.count > 1)
            for row in self.rows(job)
        ]
