"""Executes a job's script or command."""

import signal
from collections.abc import Callable

from msgspec.structs import replace

from nightdesk.runs.active import ActiveRun
from nightdesk.runs.preflight import Plan
from nightdesk.runs.records import Outcome, Status
from nightdesk.sandbox.caps import overrun
from nightdesk.system.capture import Capture, Redactor, collect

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
    process = plan.sandbox.start(plan.command, plan.reach, plan.env)
    with run.stoppable(lambda: plan.sandbox.kill(process)):
        code = collect(process, stdout, stderr)
    text = stdout.text()
    if code == 0:
        return Outcome(Status.COMPLETED, text, silent=not text.strip())
    complaint = stderr.text().strip()
    if run.stopped:
        return replace(run.stopped, text=text, error=f"{run.stopped.error}\n{complaint}".strip())
    if reason := overrun(process):
        return Outcome(Status.FAILED, text, reason)
    ending = f"was ended ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
    return Outcome(Status.FAILED, text, f"The script {ending}" + (f": {complaint}" if complaint else "."))
