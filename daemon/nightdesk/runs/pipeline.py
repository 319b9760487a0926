"""The one path of every run, whatever triggered it: preflight, execute, record, deliver."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from nightdesk.agent.workers import Workers
from nightdesk.errors import UserError, from_os_error
from nightdesk.jobs.job import Kind
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.agent_run import run_agent
from nightdesk.runs.delivery import deliver
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan, preflight
from nightdesk.runs.records import Outcome, Reason, Status
from nightdesk.runs.script_run import run_script
from nightdesk.sandbox.reach import Sandbox
from nightdesk.schedules.durations import MINUTE, SECOND, describe_duration, parse_duration
from nightdesk.system.clock import now

log = logging.getLogger(__name__)

LATE_AFTER = MINUTE


class Pipeline:
    def __init__(self, desk: Desk, sandbox: Sandbox, workers: Workers) -> None:
        self._desk = desk
        self._sandbox = sandbox
        self._workers = workers

    def carry_out(self, run: ActiveRun) -> Outcome:
        try:
            plan = preflight(self._desk, run.entry, self._sandbox, run.draft)
            model = f"{plan.model.provider.name}/{plan.model.model}" if plan.model else None
            self._desk.ledger.start(run.id, model, late=now() - run.slot > LATE_AFTER)
            with _time_limit(run, plan.job.timeout):
                return run.stopped or self._execute(plan, run)
        except UserError as obstacle:
            return Outcome(Status.SKIPPED, error=str(obstacle), reason=Reason.BLOCKED_CONFIG)
        except OSError as error:
            return Outcome(Status.FAILED, error=str(from_os_error(error, "start the run")))
        except Exception as error:
            log.exception("Run %d of %s met a fault", run.id, run.entry.reference)
            return Outcome(Status.FAILED, error=f"Nightdesk met a fault ({type(error).__name__}). Its log has more.")

    def record(self, run: ActiveRun, outcome: Outcome, output_file: str | None) -> None:
        with self._desk.database.transaction():
            claimed_as = run.id
            self._desk.database.after_rollback(lambda: setattr(run, "id", claimed_as))
            run.id = self._desk.ledger.finish(run.id, outcome, output_file)
            if run.draft is None:
                deliver(self._desk, run, outcome)
        log.info("Run %d of %s: %s", run.id, run.entry.reference, outcome.reason or outcome.status)

    def _execute(self, plan: Plan, run: ActiveRun) -> Outcome:
        match plan.job.kind:
            case Kind.REMINDER:
                return Outcome(Status.COMPLETED, plan.job.text.strip() + "\n")
            case Kind.SCRIPT:
                return run_script(plan, run)
            case Kind.AGENT:
                return run_agent(plan, run, self._desk, self._workers)


@contextmanager
def _time_limit(run: ActiveRun, timeout: str) -> Iterator[None]:
    length = parse_duration(timeout)
    error = f"The run timed out after {describe_duration(length)}. Raise timeout if it needs longer."
    timer = threading.Timer(
        min(length / SECOND, threading.TIMEOUT_MAX), run.stop, (Outcome(Status.FAILED, error=error),)
    )
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
