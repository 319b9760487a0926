"""The event trigger: starts a run for the events that wait, as far as the job's rate and its breakers allow."""

from contextlib import suppress

from nightdesk.jobs import due
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Trigger
from nightdesk.runs.desk import Desk
from nightdesk.runs.runner import Runner
from nightdesk.schedules.durations import HOUR, Millis
from nightdesk.system.alarm import Alarm
from nightdesk.system.clock import now
from nightdesk.system.ticker import Ticker

AGENT_RUNS_AN_HOUR, OTHER_RUNS_AN_HOUR = 60, 3600


class EventTrigger:
    def __init__(self, desk: Desk, runner: Runner, alarm: Alarm) -> None:
        self._desk, self._runner = desk, runner
        self._held_up = False
        self.ticker = Ticker("event trigger", self.tick, alarm)
        desk.events.on_pending = self.ticker.wake
        desk.on_timing_change.append(self._look_again)
        runner.on_ended.append(self._look_again)

    def tick(self) -> Millis | None:
        desk, waiting = self._desk, dict[Entry, list[Trigger]]()
        with desk.lock:
            pending = [] if self.ticker.stopped else desk.events.pending_sources()
            self._held_up = bool(pending)
            for profile, job_id, source in pending:
                with suppress(Problem):  # its profile's folder has gone
                    if entry := desk.catalog.refresh(desk.settings.profile(profile), job_id):
                        waiting.setdefault(entry, []).append(source)
            with desk.database.transaction():
                return min(filter(None, (self._start(*item) for item in waiting.items())), default=None)

    def _look_again(self, _: object) -> None:
        if self._held_up:
            self.ticker.wake()

    def _start(self, entry: Entry, sources: list[Trigger]) -> Millis | None:
        """Returns when it could start, if that is only a matter of time."""
        desk, moment = self._desk, now()
        if entry.job is None or self._runner.of_job(entry.uid):
            return None
        rests = {source: desk.sources.get(entry.uid, source).running.rests_until for source in sources}
        ready_at = max(
            due.paused_until(entry, desk.all_paused_until), min(rests.values()), self._rate_allows(entry, entry.job)
        )
        if ready_at > moment:
            return ready_at if ready_at != due.FOREVER else None
        awake = [source for source, until in rests.items() if until <= moment]
        if run := self._runner.claim(entry, awake[0], moment):
            desk.events.take(entry, run, awake)
        return None

    def _rate_allows(self, entry: Entry, job: Job) -> Millis:
        most = job.event_rate or (AGENT_RUNS_AN_HOUR if job.kind is Kind.AGENT else OTHER_RUNS_AN_HOUR)
        oldest = self._desk.ledger.event_run_before(entry.uid, most)
        return oldest + HOUR if oldest and oldest <= now() else 0
