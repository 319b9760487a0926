"""What may call an agent's run off before any model is asked: its monitor, then its script."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as with_fields

from nightdesk.history.outcome import Outcome, joined
from nightdesk.protocol.runs import Reason, Status
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan
from nightdesk.runs.script_run import run_script
from nightdesk.sandbox.reach import Reach
from nightdesk.sandbox.unconfined import Unconfined
from nightdesk.system.difference import difference
from nightdesk.system.processes import module_command

NOISY_AFTER = 5
_MONITOR_BYTES = 256 * 1024
_SCRIPT_HEAD_BYTES, _SCRIPT_TAIL_BYTES = 24_000, 8_000


@dataclass
class Gate:
    closed: Outcome | None = None
    data: dict[str, str] = field(default_factory=dict)
    """For the prompt, by title."""
    note: str | None = None


def pass_gate(desk: Desk, plan: Plan, run: ActiveRun) -> Gate:
    gate = Gate()
    if (plan.monitor or plan.job.monitor_url) and not run.force:
        _look_at_monitor(desk, plan, run, gate)
    if plan.command and not gate.closed:
        outcome = run_script(plan, run, _SCRIPT_HEAD_BYTES, _SCRIPT_TAIL_BYTES)
        if outcome.status is not Status.COMPLETED:
            gate.closed = outcome
        elif _lets_it_sleep(outcome.text):
            gate.closed = with_fields(
                outcome, silent=True, note=joined("Its script said not to wake the agent.", outcome.note)
            )
        gate.note = joined(gate.note, outcome.note and f"About its script: {outcome.note}")
        gate.data["Output of the job's script"] = outcome.text
    return gate


def is_noisy(desk: Desk, job: int) -> bool:
    return bool(
        desk.database.read("SELECT 1 FROM monitors WHERE job = ? AND changes_in_a_row >= ?", (job, NOISY_AFTER))
    )


def _look_at_monitor(desk: Desk, plan: Plan, run: ActiveRun, gate: Gate) -> None:
    job, uid, database = plan.job, run.entry.uid, desk.database
    monitor = replace(plan, command=plan.monitor)
    if job.monitor_url:
        fetch = module_command("nightdesk.agent.fetch", job.monitor_url)
        monitor = replace(plan, command=fetch, sandbox=Unconfined(), reach=Reach(desk.home.root), env={})
    # The digest takes in all the output, also what is too long to keep.
    digest = hashlib.sha256(repr((job.monitor_script, job.monitor_command, job.monitor_url)).encode())
    outcome = run_script(monitor, run, _MONITOR_BYTES, 0, tap=digest.update)
    if outcome.status is not Status.COMPLETED:
        why = (outcome.error or "").partition(": ")[2] if job.monitor_url and not run.stopped else outcome.error
        gate.closed = with_fields(outcome, error=f"The monitor failed. {why}")
        return
    seen = database.read("SELECT digest, text FROM monitors WHERE job = ?", (uid,))
    if seen and seen[0][0] == digest.hexdigest() and run.draft is None and not plan.events:
        database.write("UPDATE monitors SET changes_in_a_row = 0 WHERE job = ? AND changes_in_a_row", (uid,))
        gate.closed = Outcome(Status.SKIPPED, reason=Reason.UNCHANGED)
        return
    changed = seen and difference(seen[0][1], outcome.text)
    gate.data["What changed in the monitor, as a diff" if changed else "The monitor's output"] = changed or outcome.text
    run.seen = digest.hexdigest(), outcome.text
    gate.note = outcome.note and f"About its monitor: {outcome.note}"


def mark_seen(desk: Desk, run: ActiveRun) -> None:
    if run.seen:
        desk.database.write(
            "INSERT INTO monitors VALUES (?1, ?2, ?3, 0) "
            "ON CONFLICT DO UPDATE SET digest = ?2, text = ?3, changes_in_a_row = changes_in_a_row + 1",
            (run.entry.uid, *run.seen),
        )


def _lets_it_sleep(output: str) -> bool:
    with suppress(ValueError, RecursionError):
        last = json.loads(output.strip().rpartition("\n")[2])
        return isinstance(last, dict) and last.get("wakeAgent") is False
    return False
