"""Executes a job's script or command."""

import dataclasses
import signal
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from nightdesk.history.outcome import Outcome, joined
from nightdesk.protocol.problems import Fix, Remedy
from nightdesk.protocol.runs import Status
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.preflight import Plan
from nightdesk.sandbox.caps import overrun
from nightdesk.sandbox.places import OBEYED
from nightdesk.system.capture import Capture, Redactor, collect
from nightdesk.system.supervisor import LEFT_RUNNING
from nightdesk.system.text import decode
from nightdesk.workspace.script_trust import GUARDED

HEAD_BYTES, TAIL_BYTES = 4 * 2**20, 2**20
_STDERR_BYTES = 2_000


def run_script(
    plan: Plan,
    run: ActiveRun,
    head: int = HEAD_BYTES,
    tail: int = TAIL_BYTES,
    tap: Callable[[bytes], None] | None = None,
) -> Outcome:
    assert plan.command and plan.reach
    redactor, run.wrote = Redactor(plan.secrets), None
    stdout = Capture(head, tail, redactor, echo=run.show)
    stdout.tap = tap
    stderr = Capture(_STDERR_BYTES, 3 * _STDERR_BYTES, redactor)
    if plan.script_by_model:
        run.guard.begin(list(plan.reach.write))
    process = plan.sandbox.start(plan.command, dataclasses.replace(plan.reach, tells_of_leftovers=True), plan.env)
    with run.stoppable(lambda: plan.sandbox.kill(process)):
        code = collect(process, stdout, stderr)
    run.guard.end()

    text, complaint = decode(stdout.data()), decode(stderr.data()).strip()
    if code == 0:
        return _completed(text, complaint)
    if run.stopped:
        return replace(run.stopped, text=text, error=f"{run.stopped.error}\n{complaint}".strip())
    if reason := overrun(process):
        return Outcome(Status.FAILED, text, reason)
    ending = f"was ended ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
    error = f"The script {ending}: {complaint}" if complaint else f"The script {ending}."
    if plan.guarded_script and any(Path(name).parts[0] in complaint for name in OBEYED):
        accept = (Remedy(Fix.ACCEPT_SCRIPT, run.entry.reference),)
        return Outcome(Status.FAILED, text, f"{error}\n{GUARDED} Read it, then accept it.", remedies=accept)
    return Outcome(Status.FAILED, text, error)


def _completed(text: str, stderr: str) -> Outcome:
    notes, cut_short = [], LEFT_RUNNING in stderr
    if cut_short:
        notes.append('It left work running in the background, which was ended with it. End the script with "wait".')
    if stderr := stderr.replace(LEFT_RUNNING, "").strip():
        notes.append(f"It wrote to stderr:\n{stderr}")
    return Outcome(Status.COMPLETED, text, note=joined(*notes), silent=not (text.strip() or cut_short))
