"""Claims runs, and takes them through the pipeline side by side, each kind under its own limit."""

import logging
import sqlite3
import threading
import time
from collections import Counter, deque

from nightdesk.agent.workers import Workers
from nightdesk.errors import UserError
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.job import Job, Kind
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.delivery import save_output
from nightdesk.runs.desk import Desk
from nightdesk.runs.pipeline import LATE_AFTER, Pipeline
from nightdesk.runs.preflight import choose_model
from nightdesk.runs.records import Outcome, Reason, Status, Trigger
from nightdesk.sandbox.reach import Sandbox
from nightdesk.schedules.durations import Millis
from nightdesk.schedules.schedule import Span

log = logging.getLogger(__name__)

_REMINDERS_AT_ONCE = 4
_STORE_RETRY_SECONDS = 2


class Runner:
    """Its state is guarded by the desk's lock."""

    def __init__(self, desk: Desk, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.workers = Workers()
        self._desk = desk
        self._pipeline = Pipeline(desk, sandbox, self.workers)
        self._by_job: dict[int, ActiveRun] = {}
        self._queues: dict[Kind, deque[ActiveRun]] = {kind: deque() for kind in Kind}
        self._busy: Counter[Kind] = Counter()
        self._closed = False

    def claim(
        self, entry: Entry, trigger: Trigger, slot: Millis, *, late: bool = False, draft: Job | None = None
    ) -> int | None:
        """Returns the ledger's row. The run starts only once that is stored."""
        with self._desk.database.transaction():
            if entry.uid in self._by_job:
                return self._desk.ledger.skip(entry.uid, trigger, Span(1, slot, slot), Reason.OVERLAP)
            run_id = self._desk.ledger.claim(entry.uid, trigger, slot, late=late)
            if run_id is not None:
                self._desk.database.after_commit(lambda: self.enqueue(ActiveRun(run_id, entry, trigger, slot, draft)))
            return run_id

    def enqueue(self, run: ActiveRun) -> None:
        self._by_job[run.entry.uid] = run
        self._queues[run.kind].append(run)
        self._start_what_fits()

    def of_job(self, uid: int) -> ActiveRun | None:
        return self._by_job.get(uid)

    def active(self) -> list[ActiveRun]:
        return list(self._by_job.values())

    def catching_up(self) -> bool:
        """Late runs are still to finish, or reminders are queued."""
        late = any(run.claimed_at - run.slot > LATE_AFTER for run in self.active())
        return late or bool(self._queues[Kind.REMINDER])

    def cancel(self, run: ActiveRun, why: str) -> None:
        outcome = Outcome(Status.CANCELLED, error=why)
        with self._desk.lock:
            run.stop(outcome)
            for queue in self._queues.values():
                if run in queue:
                    self._pipeline.record(run, outcome, None)
                    queue.remove(run)
                    self._release(run)

    def warm(self, entry: Entry) -> None:
        job = entry.job
        # A job's script comes first, and may call the run off.
        if job and job.kind is Kind.AGENT and not (job.script or job.command or self._closed):
            try:
                choice = choose_model(job, entry.profile, self._desk.settings)
                self.workers.warm(entry.uid, choice, self._limit(Kind.AGENT))
            except (UserError, OSError):
                return  # its run will report this

    def close(self, patience: float | None) -> None:
        """Gives running jobs `patience` seconds. Queued ones stay claimed, for the next daemon to run."""
        with self._desk.lock:
            self._closed = True
            for queue in self._queues.values():
                while queue:
                    self._release(queue.pop())
            running = self.active()
        self.workers.discard_all()
        deadline = None if patience is None else time.monotonic() + patience
        for run in running:
            if not run.wait(None if deadline is None else max(0, deadline - time.monotonic())):
                self.cancel(run, "Nightdesk was stopped during this run.")
        for run in running:
            run.wait(5)

    def _limit(self, kind: Kind) -> int:
        limits = self._desk.settings.config_or_defaults().limits
        return {Kind.SCRIPT: limits.scripts, Kind.AGENT: limits.agents, Kind.REMINDER: _REMINDERS_AT_ONCE}[kind]

    def _start_what_fits(self) -> None:
        for kind, queue in self._queues.items():
            while queue and not self._closed and self._busy[kind] < self._limit(kind):
                self._busy[kind] += 1
                threading.Thread(target=self._work, args=(queue.popleft(), kind), daemon=True).start()

    def _work(self, run: ActiveRun, kind: Kind) -> None:
        outcome, output_file = save_output(run.entry, self._pipeline.carry_out(run))
        while not self._finish(run, kind, outcome, output_file):
            time.sleep(_STORE_RETRY_SECONDS)

    def _finish(self, run: ActiveRun, kind: Kind, outcome: Outcome, output_file: str | None) -> bool:
        with self._desk.lock:
            try:
                self._pipeline.record(run, outcome, output_file)
            except sqlite3.OperationalError as error:
                log.error("Run %d can't be recorded yet: %s", run.id, error)
                return False
            self._busy[kind] -= 1
            self._release(run)
            self._start_what_fits()
        return True

    def _release(self, run: ActiveRun) -> None:
        del self._by_job[run.entry.uid]
        run.end()
