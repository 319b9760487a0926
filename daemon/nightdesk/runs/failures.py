"""Turns whatever a run's step raises into an outcome."""

import logging
import sqlite3
from collections.abc import Callable

from nightdesk.history.outcome import Outcome
from nightdesk.protocol.problems import Code, Problem, from_os_error
from nightdesk.protocol.runs import Reason, Status, Trigger
from nightdesk.runs.active_run import AnyRun
from nightdesk.schedules.durations import MINUTE
from nightdesk.system.clock import now

log = logging.getLogger(__name__)

_KEYRING_MAY_START = 5 * MINUTE
_REASONS = {Code.BUDGET: Reason.BUDGET, Code.MODEL_DRIFT: Reason.MODEL_DRIFT}


def outcome_of(run: AnyRun, step: Callable[[AnyRun], Outcome]) -> Outcome:
    try:
        return step(run)
    except Problem as obstacle:
        return _held_or_blocked(run, obstacle)
    except OSError as error:
        return Outcome(Status.FAILED, error=str(from_os_error(error, "carry out the run")))
    except sqlite3.DatabaseError as error:
        return Outcome(Status.FAILED, error=f"The database failed: {error}. Check the free disk space.")
    except Exception as error:  # noqa: BLE001 - it is logged, and the run must end
        return Outcome(Status.FAILED, error=own_fault(run, error))


def own_fault(run: AnyRun, error: Exception) -> str:
    log.error("Run %d of %s met a fault", run.id, run.subject.reference, exc_info=error)
    return f"Nightdesk met a fault ({type(error).__name__}). Its log has more."


def _held_or_blocked(run: AnyRun, obstacle: Problem) -> Outcome:
    """A locked keyring is waited for. So, for a while, is a missing one: at login it may start after us."""
    just_due = run.trigger is Trigger.SCHEDULE and now() - run.claimed_at < _KEYRING_MAY_START
    if obstacle.code is Code.KEYRING_LOCKED or (obstacle.code is Code.NO_KEYRING and just_due):
        return Outcome(Status.WAITING, note=f"Waiting for the keyring. {obstacle}", remedies=obstacle.remedies)
    if run.hold and not run.has_started:
        return Outcome(Status.WAITING, note=f"It can't go on yet. {obstacle}", remedies=obstacle.remedies)
    reason = _REASONS.get(obstacle.code, Reason.BLOCKED_CONFIG)
    return Outcome(Status.SKIPPED, error=str(obstacle), reason=reason, remedies=obstacle.remedies)
