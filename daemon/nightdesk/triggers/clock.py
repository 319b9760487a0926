"""The clock trigger: accounts for each due time once, as a run or as a skip with its reason."""

from nightdesk.jobs import due
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Kind, Misfire
from nightdesk.protocol.runs import Reason, Trigger
from nightdesk.runs.desk import Desk
from nightdesk.runs.runner import Runner
from nightdesk.schedules.durations import SECOND, Millis
from nightdesk.schedules.limited import stretches
from nightdesk.schedules.schedule import Once, Span
from nightdesk.system.alarm import Alarm
from nightdesk.system.clock import now
from nightdesk.system.ticker import Ticker
from nightdesk.triggers.jumps import Jumps
from nightdesk.triggers.timer import Timer

WARM_AHEAD = 8 * SECOND
ON_TIME = 10 * SECOND
ASLEEP = "The computer was asleep, or its clock was moved forward."
NOT_RUNNING = "Nightdesk was not running."
AWAY = "The job's file was away."


class Clock:
    def __init__(self, desk: Desk, runner: Runner, alarm: Alarm) -> None:
        self._desk = desk
        self._runner = runner
        self._started = now()
        self._jumps = Jumps(desk)
        self._timer = Timer(desk.next_due)
        self.ticker = Ticker("clock", self.tick, alarm)
        with desk.lock:
            for entry in desk.catalog.entries(built_in=True):
                self._timer.set(entry)
            desk.on_timing_change.append(self._rearm)

    def tick(self) -> Millis | None:
        """Claims all that is due, and returns when to look again."""
        with self._desk.lock:
            if self.ticker.stopped:
                return None
            self._jumps.follow_clock(now())
            self._claim_due()
            if self._jumps.follow_zone(now()):
                self._claim_due()
            return self._look_ahead(now())

    def _claim_due(self) -> None:
        entries = self._timer.take_due()
        try:
            with self._desk.database.transaction():
                for entry in entries:
                    self._account_for(entry, now())
        except Exception:
            for entry in entries:
                self._timer.set(entry)
            raise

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
        if isinstance(entry.schedule, Once) and self._runner.of_job(entry.uid):
            return  # it has no other time, so it waits for the end of the run by hand
        for piece, active in stretches(entry.schedule, span, due.window(entry)):
            if not active:
                desk.ledger.skip(entry.uid, Trigger.SCHEDULE, piece, Reason.INACTIVE)
            elif entry.job is None:
                desk.ledger.skip(entry.uid, Trigger.SCHEDULE, piece, Reason.BLOCKED_CONFIG, str(entry.error))
            elif piece.last == span.last:
                self._run_last(entry, piece, moment)
            else:
                self._miss(entry, piece)
        desk.catalog.save(entry, due.accounted(entry, span))

    def _run_last(self, entry: Entry, span: Span, moment: Millis) -> None:
        assert entry.job and entry.schedule
        start, window = due.start_of(entry, span.last), due.window(entry)
        held_until = max(self._started, due.paused_until(entry, self._desk.all_paused_until))
        late = moment - start > ON_TIME or start < held_until <= moment
        outside_hours = window and window.current_or_next(moment, entry.schedule.zone)[0] > moment
        if late and (entry.job.misfire is Misfire.SKIP or outside_hours):
            self._miss(entry, span)
            return
        if missed := entry.schedule.between(span.first - 1, span.last - 1):
            self._miss(entry, missed)
        # A run that stands in for missed ones is late for those, unless the job skips them.
        self._runner.claim(
            entry, Trigger.SCHEDULE, span.last, late=late or bool(missed and entry.job.misfire is Misfire.ONCE)
        )

    def _miss(self, entry: Entry, span: Span) -> None:
        self._desk.ledger.skip(entry.uid, Trigger.SCHEDULE, span, Reason.MISSED, note=self._why_missed(entry, span))

    def _why_missed(self, entry: Entry, span: Span) -> str:
        if span.first < due.paused_until(entry, self._desk.all_paused_until):
            return "The job was paused."
        if span.first < self._started:
            return NOT_RUNNING
        return AWAY if span.first <= entry.returned_at else ASLEEP

    def _look_ahead(self, moment: Millis) -> Millis | None:
        """Starts the workers of agent jobs that are nearly due."""
        wake = None
        for at, entry in self._timer.upcoming():
            wake = at if wake is None else wake
            if at - WARM_AHEAD > wake:
                break
            if entry.state.kind is Kind.AGENT and not entry.is_dream:
                if at - WARM_AHEAD > moment:
                    return at - WARM_AHEAD
                if self._desk.next_run(entry) == at:
                    self._runner.warm(entry)
        return wake
