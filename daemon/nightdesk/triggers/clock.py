"""The clock trigger: accounts for each due time once, as a run or as a skip with its reason."""

from nightdesk.jobs import due
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.job import Kind, Misfire
from nightdesk.runs.desk import Desk
from nightdesk.runs.pipeline import LATE_AFTER
from nightdesk.runs.records import Reason, Trigger
from nightdesk.runs.runner import Runner
from nightdesk.schedules.durations import SECOND, Millis
from nightdesk.system.alarm import Alarm
from nightdesk.system.clock import now
from nightdesk.system.ticker import Ticker
from nightdesk.triggers.timer import Timer

WARM_AHEAD = 8 * SECOND


class Clock:
    def __init__(self, desk: Desk, runner: Runner, alarm: Alarm) -> None:
        self._desk = desk
        self._runner = runner
        self.ticker = Ticker("clock", self.tick, alarm)
        self._timer = Timer(desk.next_due)
        with desk.lock:
            for entry in desk.catalog.entries():
                self._timer.set(entry)
            desk.on_timing_change = self._rearm

    def tick(self) -> Millis | None:
        """Claims all that is due, and returns when to look again."""
        with self._desk.lock:
            if self.ticker.stopped:
                return None
            entries = self._timer.take_due()
            try:
                with self._desk.database.transaction():
                    for entry in entries:
                        self._account_for(entry, now())
            except Exception:
                for entry in entries:
                    self._timer.set(entry)
                raise
            return self._look_ahead(now())

    def _rearm(self, entry: Entry) -> None:
        self._timer.set(entry)
        self.ticker.wake()

    def _account_for(self, entry: Entry, moment: Millis) -> None:
        desk = self._desk
        # The file is the truth, also if it was saved a moment ago.
        if desk.catalog.refresh(entry.profile, entry.id) is None:
            return
        span = due.overdue(entry, desk.all_paused_until, moment)
        if span is None or entry.schedule is None:
            desk.changed(entry)
            return
        late = moment - span.last > LATE_AFTER
        if entry.job is None:
            desk.ledger.skip(entry.uid, Trigger.SCHEDULE, span, Reason.BLOCKED_CONFIG, str(entry.error))
        elif late and entry.job.misfire is Misfire.SKIP:
            desk.ledger.skip(entry.uid, Trigger.SCHEDULE, span, Reason.MISSED)
        else:
            if missed := entry.schedule.between(span.first - 1, span.last - 1):
                desk.ledger.skip(entry.uid, Trigger.SCHEDULE, missed, Reason.MISSED)
            self._runner.claim(entry, Trigger.SCHEDULE, span.last, late=late or span.size > 1)
        desk.catalog.save(entry, due.accounted(entry, span))

    def _look_ahead(self, moment: Millis) -> Millis | None:
        """Starts the workers of agent jobs that are nearly due."""
        wake = None
        for at, entry in self._timer.upcoming():
            wake = at if wake is None else wake
            if at - WARM_AHEAD > wake:
                break
            if entry.state.kind is Kind.AGENT:
                if at - WARM_AHEAD > moment:
                    return at - WARM_AHEAD
                self._runner.warm(entry)
        return wake
