"""What may call an agent's run off before any model is asked: its monitor, then its script."""

import dataclasses
import hashlib
import json
from contextlib import suppress

from msgspec.structs import replace

from nightdesk.history.monitors import MonitorOutput, Monitors
from nightdesk.history.outcome import Outcome, joined
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.runs import Reason, Status
from nightdesk.runs.active_run import ActiveRun
from nightdesk.runs.script_process import Script, Scripts
from nightdesk.sandbox.reach import Reach
from nightdesk.sandbox.unconfined import Unconfined
from nightdesk.system.difference import difference
from nightdesk.system.processes import module_command
from nightdesk.workspace.confinement import Confinement

_MONITOR_BYTES = 256 * 1024
_SCRIPT_HEAD_BYTES, _SCRIPT_TAIL_BYTES = 24_000, 8_000
PromptData = dict[str, str]
"""By title."""


def page_monitor(url: str, confinement: Confinement) -> Script:
    """Nightdesk's own code fetches it, so it needs no sandbox and gets none of the job's variables."""
    plain = dataclasses.replace(confinement, sandbox=Unconfined(), env={})
    return Script(module_command("nightdesk.agent.fetch", url), plain, Reach(confinement.home.root))


class Gate:
    def __init__(self, scripts: Scripts, monitors: Monitors) -> None:
        self._scripts, self._monitors = scripts, monitors

    def look_at_monitor(
        self, run: ActiveRun[Entry], job: Job, monitor: Script, *, has_events: bool
    ) -> PromptData | Outcome:
        digest = hashlib.sha256(repr((job.monitor_script, job.monitor_command, job.monitor_url)).encode())
        outcome = self._scripts.run(run, monitor, _MONITOR_BYTES, 0, tap=digest.update)
        if outcome.status is not Status.COMPLETED:
            why = (outcome.error or "").partition(": ")[2] if job.monitor_url and not run.stopped else outcome.error
            return replace(outcome, error=f"The monitor failed. {why}")
        before = self._monitors.last_seen(run.subject.uid)
        if before and before.digest == digest.hexdigest() and run.draft is None and not has_events:
            self._monitors.note_unchanged(run.subject.uid)
            return Outcome(Status.SKIPPED, reason=Reason.UNCHANGED)
        run.seen = MonitorOutput(digest.hexdigest(), outcome.text)
        if outcome.note:
            run.notes.append(f"About its monitor: {outcome.note}")
        if before and (change := difference(before.text, outcome.text)):
            return {"What changed in the monitor, as a diff": change}
        return {"The monitor's output": outcome.text}

    def run_script(self, run: ActiveRun[Entry], script: Script) -> PromptData | Outcome:
        outcome = self._scripts.run(run, script, _SCRIPT_HEAD_BYTES, _SCRIPT_TAIL_BYTES)
        if outcome.status is not Status.COMPLETED:
            return outcome
        if _lets_it_sleep(outcome.text):
            return replace(outcome, silent=True, note=joined("Its script said not to wake the agent.", outcome.note))
        if outcome.note:
            run.notes.append(f"About its script: {outcome.note}")
        return {"Output of the job's script": outcome.text}

    def use_up_change(self, run: ActiveRun[Entry]) -> None:
        if run.seen:
            self._monitors.mark_seen(run.subject.uid, run.seen)


def _lets_it_sleep(output: str) -> bool:
    with suppress(ValueError, RecursionError):
        last = json.loads(output.strip().rpartition("\n")[2])
        return isinstance(last, dict) and last.get("wakeAgent") is False
    return False
