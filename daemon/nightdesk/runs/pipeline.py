"""The one path of every run, whatever triggered it: preflight, gate, execute, record, deliver."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from nightdesk.agent.workers import Workers
from nightdesk.chat.rulings import JobTools
from nightdesk.chat.turn import ChatTurn, end_turn
from nightdesk.dreams.run import DreamRun, gather
from nightdesk.history.outcome import Outcome, joined
from nightdesk.models.budgets import Budgets
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.events import Event
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.job_keys import Kind
from nightdesk.protocol.problems import Code, Problem, from_os_error
from nightdesk.protocol.runs import Reason, Status, Trigger
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.agent_run import AgentRun
from nightdesk.runs.delivery import deliver, return_events
from nightdesk.runs.desk import Desk
from nightdesk.runs.gate import Gate, pass_gate
from nightdesk.runs.preflight import Plan, events_file, preflight, temporary_folder
from nightdesk.runs.script_run import run_script
from nightdesk.sandbox.reach import Sandbox
from nightdesk.schedules.durations import MINUTE, SECOND, describe_duration, parse_duration
from nightdesk.schedules.schedule import Once
from nightdesk.store.room import once_there_is_room
from nightdesk.system.awake import StayAwake
from nightdesk.system.clock import now
from nightdesk.system.files import remove_whole
from nightdesk.system.keys import KeyringLocked, KeyringMissing

log = logging.getLogger(__name__)

LATE_AFTER = MINUTE
_KEYRING_MAY_START = 5 * MINUTE


class Pipeline:
    def __init__(self, desk: Desk, sandbox: Sandbox, workers: Workers, job_tools: JobTools | None) -> None:
        self._job_tools = job_tools
        self._desk = desk
        self._sandbox = sandbox
        self._workers = workers
        self._budgets = Budgets(desk)
        self._awake = StayAwake()

    def carry_out(self, run: ActiveRun) -> Outcome:
        outcome, redactor = self._attempt(run), self._desk.keys.redactor()
        events_file(self._desk, run.id).unlink(missing_ok=True)
        if outcome.status is not Status.WAITING:
            remove_whole(temporary_folder(self._desk.home, run.id))
        run.guard.end()
        if set_aside := run.guard.take_report():
            title = f"Files of {run.entry.name} were set aside"
            once_there_is_room(lambda: self._desk.inbox.add(ItemKind.NOTICE, title, set_aside))
        note = joined(outcome.note, set_aside) or ""
        error = outcome.error and redactor.text(outcome.error)
        return replace(outcome, text=redactor.text(outcome.text), error=error, note=redactor.text(note) or None)

    def _attempt(self, run: ActiveRun) -> Outcome:
        run.started = False
        try:
            if run.entry.is_dream and not gather(self._desk, run.entry).is_new:
                return Outcome(Status.SKIPPED, reason=Reason.UNCHANGED)
            plan = once_there_is_room(lambda: preflight(self._desk, run, self._sandbox, self._workers))
            if called_off := run.stopped or self._paused_meanwhile(run):
                return called_off
            if plan.model:
                self._budgets.check(run.entry, plan.job)
            once_there_is_room(lambda: self.start(run, plan.model.choice.name if plan.model else None))
            with _time_limit(run, plan.job.timeout), self._awake.held():
                outcome = self._execute(plan, run)
            return replace(outcome, note=joined(plan.note, outcome.note))
        except Problem as obstacle:
            return _held_or_blocked(run, obstacle)
        except OSError as error:
            return Outcome(Status.FAILED, error=str(from_os_error(error, "start the run")))
        except sqlite3.DatabaseError as error:
            return Outcome(Status.FAILED, error=f"The database failed: {error}. Check the free disk space.")
        except Exception as error:
            log.exception("Run %d of %s met a fault", run.id, run.entry.reference)
            return Outcome(Status.FAILED, error=f"Nightdesk met a fault ({type(error).__name__}). Its log has more.")

    def record(self, run: ActiveRun, outcome: Outcome, output_file: str | None) -> None:
        with self._desk.database.transaction():
            claimed_as = run.id
            self._desk.database.after_rollback(lambda: setattr(run, "id", claimed_as))
            self._desk.notepads.close_channel(
                run.entry.uid, run.id, keep=run.draft is None and not (run.entry.job and run.entry.job.dry_run)
            )
            if outcome.reason and run.started:
                self._count(run, -1)
            if outcome.status is Status.WAITING:
                self._desk.ledger.hold(run.id, outcome.note)
                self._desk.actions.save_hold(run.id, run.hold)
                self._desk.changes.publish(Changed(inbox=True))
            else:
                self._desk.actions.run_ended(run.id)
                return_events(self._desk, run, outcome)
                run.id = self._desk.ledger.finish(run.id, outcome, output_file)
            if run.entry.is_chat:
                end_turn(self._desk, run, outcome)
            elif run.draft is None:
                deliver(self._desk, run, outcome)
        log.info("Run %d of %s: %s", run.id, run.entry.reference, outcome.reason or outcome.status)

    def _paused_meanwhile(self, run: ActiveRun) -> Outcome | None:
        """A one-shot goes on, since it has no other time, and so does a run that the user has answered."""
        recurring = run.trigger is Trigger.SCHEDULE and not isinstance(run.entry.schedule, Once)
        paused = recurring and not run.hold and self._desk.is_paused(run.entry)
        return Outcome(Status.CANCELLED, error="The job was paused while this run waited its turn.") if paused else None

    def start(self, run: ActiveRun, model: str | None) -> None:
        desk, entry = self._desk, run.entry
        with desk.database.transaction():
            desk.ledger.start(run.id, model, late=run.late or (not run.hold and now() - run.claimed_at > LATE_AFTER))
            if run.hold:
                desk.actions.save_hold(run.id, None)  # from here on a crash makes it unknown, so nothing runs twice
            else:
                self._count(run, 1)
            if run.waits:
                desk.alert(entry, None)
        run.started, run.waiting = True, False

    def _count(self, run: ActiveRun, step: int) -> None:
        """Towards the job's `repeat`."""
        if run.trigger is Trigger.SCHEDULE and run.entry.state.repeat:
            self._desk.catalog.save(run.entry, replace(run.entry.state, fired=max(0, run.entry.state.fired + step)))
            self._desk.changed(run.entry)

    def _execute(self, plan: Plan, run: ActiveRun) -> Outcome:
        match plan.job.kind:
            case Kind.REMINDER:
                return Outcome(Status.COMPLETED, "\n".join([plan.job.text.strip(), *_listed(plan.events), ""]))
            case Kind.SCRIPT:
                return run_script(plan, run)
            case Kind.AGENT if run.entry.is_dream:
                return DreamRun(self._desk, self._budgets, plan, run).execute(self._workers, {})
            case Kind.AGENT if run.entry.is_chat:
                return ChatTurn(self._desk, self._budgets, plan, run, self._job_tools).execute(self._workers, {})
            case Kind.AGENT:
                agent = AgentRun(self._desk, self._budgets, plan, run)
                gate = Gate() if run.hold else pass_gate(self._desk, plan, run)
                if gate.closed:
                    return gate.closed
                outcome = agent.execute(self._workers, gate.data)
                return replace(outcome, note=joined(outcome.note, gate.note))


def _listed(events: list[Event], most: int = 20) -> list[str]:
    return [f"- {event.summary}" for event in events[:most]] + [f"- and {len(events) - most:,} more"] * (
        len(events) > most
    )


def _held_or_blocked(run: ActiveRun, obstacle: Problem) -> Outcome:
    """A locked keyring is waited for. So, for a while, is a missing one: at login it may start after us."""
    starting = run.trigger is Trigger.SCHEDULE and now() - run.claimed_at < _KEYRING_MAY_START
    if isinstance(obstacle, KeyringLocked) or (isinstance(obstacle, KeyringMissing) and starting):
        return Outcome(Status.WAITING, note=f"Waiting for the keyring. {obstacle}")
    if run.hold and not run.started:
        return Outcome(Status.WAITING, note=f"It can't go on yet. {obstacle}")
    return Outcome(
        Status.SKIPPED,
        error=str(obstacle),
        reason={Code.BUDGET: Reason.BUDGET, Code.MODEL_DRIFT: Reason.MODEL_DRIFT}.get(
            obstacle.code, Reason.BLOCKED_CONFIG
        ),
        remedies=obstacle.remedies,
    )


@contextmanager
def _time_limit(run: ActiveRun, timeout: str) -> Iterator[None]:
    length = parse_duration(timeout)
    error = f"The run timed out after {describe_duration(length)}. Raise timeout if it needs longer."
    length -= run.hold.time_used if run.hold else 0
    timer = threading.Timer(
        min(length / SECOND, threading.TIMEOUT_MAX), run.stop, (Outcome(Status.FAILED, error=error),)
    )
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
