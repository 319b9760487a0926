"""Claims runs, and takes them through the pipeline side by side, each kind under its own limit."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nightdesk.agent.workers import Workers
from nightdesk.chat.rulings import JobTools
from nightdesk.history.outcome import Outcome
from nightdesk.jobs.entry import Entry
from nightdesk.models.choice import choose_model, read_key
from nightdesk.protocol.approvals import ActionState
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Reason, Status, Trigger
from nightdesk.runs.active import ActiveRun, worker_purpose
from nightdesk.runs.delivery import save_output
from nightdesk.runs.desk import Desk
from nightdesk.runs.pipeline import Pipeline
from nightdesk.runs.queues import Lane
from nightdesk.sandbox.reach import Sandbox
from nightdesk.schedules.durations import Millis
from nightdesk.schedules.schedule import Span
from nightdesk.system.installation import was_replaced

log = logging.getLogger(__name__)

_OTHERS_AT_ONCE = 4
_CATCH_UP_PACE: dict[str, float] = {Trigger.CHAT: 0.0, Kind.REMINDER: 0.0, Kind.SCRIPT: 0.2, Kind.AGENT: 3.0}
_STORE_RETRY_SECONDS = 2
_LONGEST_WAIT_SECONDS = 30


class Runner:
    """Its state is guarded by the desk's lock."""

    def __init__(self, desk: Desk, sandbox: Sandbox, job_tools: JobTools | None = None) -> None:
        self.sandbox = sandbox
        self.workers = Workers()
        self._desk = desk
        self._pipeline = Pipeline(desk, sandbox, self.workers, job_tools)
        self._by_job: dict[int, ActiveRun] = {}
        self._lanes = {kind: Lane(pace) for kind, pace in _CATCH_UP_PACE.items()}
        self._started: set[ActiveRun] = set()
        self._pacing: set[str] = set()
        self._closed = False
        self._attended: Entry | None = None
        self.on_ended: list[Callable[[ActiveRun], None]] = []
        self.on_replaced: Callable[[], None] = lambda: None

    def claim(
        self,
        entry: Entry,
        trigger: Trigger,
        slot: Millis,
        *,
        late: bool = False,
        draft: Job | None = None,
        force: bool = False,
    ) -> int | None:
        """Returns the ledger's row. The run starts only once that is stored."""
        if self._closed:
            raise Problem("Nightdesk is stopping.", "Start it again once its running jobs have finished.")
        with self._desk.database.transaction():
            if entry.uid in self._by_job:
                return self._desk.ledger.skip(entry.uid, trigger, Span(1, slot, slot), Reason.OVERLAP)
            run_id = self._desk.ledger.claim(entry.uid, trigger, slot, late=late)
            if run_id is not None:
                if trigger in (Trigger.SCHEDULE, Trigger.MANUAL):
                    self._desk.events.take(entry, run_id, [])
                self._desk.database.after_commit(
                    partial(self.enqueue, ActiveRun(run_id, entry, trigger, late, draft, force=force))
                )
            return run_id

    def enqueue(self, run: ActiveRun) -> None:
        self._by_job[run.entry.uid] = run
        self._lanes[run.lane].add(run)
        self._start_what_fits(run.lane)

    def of_job(self, uid: int) -> ActiveRun | None:
        return self._by_job.get(uid)

    def active(self) -> list[ActiveRun]:
        return list(self._by_job.values())

    def catching_up(self) -> bool:
        """Late runs are still to finish, or reminders are queued."""
        return any(run.late and not run.waits for run in self.active()) or bool(self._lanes[Kind.REMINDER])

    def cancel(self, run: ActiveRun, why: str, *, interrupted: bool = False) -> None:
        outcome = Outcome(Status.CANCELLED, error=why, interrupted=interrupted)
        with self._desk.lock:
            run.stop(outcome)
            if self.of_job(run.entry.uid) is run and run not in self._started:
                self._pipeline.record(run, outcome, None)
                self._release(run)

    def warm(self, entry: Entry) -> None:
        job = entry.job
        # A job's monitor or script comes first, and may call the run off.
        if job and job.kind is Kind.AGENT and not (job.has_monitor or job.script or job.command or self._closed):
            with suppress(Problem):  # its run will report this
                choice = choose_model(job, entry.profile, self._desk.settings, entry.state)
                key = partial(read_key, self._desk.home, choice.provider)
                self.workers.warm(worker_purpose(entry), choice, key, self._limit(Kind.AGENT))

    def attend(self, entry: Entry | None) -> None:
        """While the user has the window open, a worker for this job's model waits, so that Run now is immediate."""
        self._attended, choice = entry, None
        if entry and entry.job and not self._closed:
            with suppress(Problem):  # its run will report this
                choice = choose_model(entry.job, entry.profile, self._desk.settings, entry.state)
        self.workers.keep_spare(choice, lambda: read_key(self._desk.home, choice.provider) if choice else "")

    def close(self, patience: float | None) -> None:
        """Gives running jobs `patience` seconds. The others stay on record, for the next daemon to run."""
        with self._desk.lock:
            self._closed = True
            for run in set(self.active()) - self._started:
                self._release(run)
            running = self.active()
        self.workers.discard_all()
        deadline = None if patience is None else time.monotonic() + patience
        for run in running:
            if not run.wait(None if deadline is None else max(0, deadline - time.monotonic())):
                self.cancel(run, "Nightdesk was stopped during this run.", interrupted=True)
        for run in running:
            run.wait(5)

    def _limit(self, kind: str) -> int:
        limits = self._desk.settings.config_or_defaults().limits
        return limits.scripts if kind == Kind.SCRIPT else limits.agents if kind == Kind.AGENT else _OTHERS_AT_ONCE

    def _start_what_fits(self, kind: str) -> None:
        lane = self._lanes[kind]
        if len(lane) and was_replaced():
            self.on_replaced()  # its workers would be of another version, so the run waits for the next daemon
            return
        while not self._closed and lane.busy < self._limit(kind) and len(lane):
            if run := lane.take():
                lane.busy += 1
                self._started.add(run)
                threading.Thread(target=self._work, args=(run,), daemon=True).start()
            else:
                if kind not in self._pacing:
                    self._pacing.add(kind)
                    self._later(lane.held_for(), partial(self._resume_pacing, kind))
                return

    def _resume_pacing(self, kind: str) -> None:
        self._pacing.discard(kind)
        self._start_what_fits(kind)

    def _later(self, seconds: float, do: Callable[[], object]) -> None:
        def locked() -> None:
            with self._desk.lock:
                do()

        timer = threading.Timer(seconds, locked)
        timer.daemon = True
        timer.start()

    def _work(self, run: ActiveRun) -> None:
        outcome, output_file = save_output(run.entry, self._pipeline.carry_out(run))
        while not self._finish(run, outcome, output_file):
            time.sleep(_STORE_RETRY_SECONDS)

    def _finish(self, run: ActiveRun, outcome: Outcome, output_file: str | None) -> bool:
        with self._desk.lock:
            if outcome.status is Status.WAITING:
                outcome = run.stopped or outcome
            try:
                self._pipeline.record(run, outcome, output_file)
            except sqlite3.DatabaseError as error:
                log.error("Run %d can't be recorded yet: %s", run.id, error)
                return False
            self._lanes[run.lane].busy -= 1
            self._started.discard(run)
            if outcome.status is Status.WAITING and not self._closed:
                # It gives up its place meanwhile, so that it holds up no other job.
                self.park(run)
            else:
                self._release(run)
            self._start_what_fits(run.lane)
            if self._attended and run.kind is Kind.AGENT:
                self.attend(self._attended)
            elif run.entry.is_chat and outcome.status in (Status.COMPLETED, Status.WAITING):
                self.warm(run.entry)  # for the next message
        return True

    def park(self, run: ActiveRun) -> None:
        """A run that waits for the user stays until it is answered. Any other obstacle is looked at again."""
        self._by_job[run.entry.uid] = run
        seconds = min(2 ** min(run.begin_waiting(), 10), _LONGEST_WAIT_SECONDS)
        if not self._desk.actions.of_run(run.id, ActionState.PENDING):
            self._later(seconds, partial(self.resume, run.entry))

    def resume(self, entry: Entry) -> None:
        run = self.of_job(entry.uid)
        if (
            run
            and run.waiting
            and run not in self._started
            and not self._desk.actions.of_run(run.id, ActionState.PENDING)
        ):
            self._lanes[run.lane].discard(run)
            run.waiting = run.waiting and not run.hold
            self.enqueue(run)

    def _release(self, run: ActiveRun) -> None:
        self._lanes[run.lane].discard(run)
        del self._by_job[run.entry.uid]
        run.end()
        for listener in self.on_ended:
            listener(run)
        if run.trigger is not Trigger.SCHEDULE:
            self._desk.changed(run.entry)
