"""Executes an agent job in a worker process."""

import dataclasses
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from nightdesk.agent import prompt
from nightdesk.agent.protocol import Access, Spent, Step, Task
from nightdesk.agent.workers import Workers
from nightdesk.jobs.due import FOREVER
from nightdesk.jobs.entry import zone_of
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan
from nightdesk.runs.records import Outcome, Status, Trigger
from nightdesk.runs.script_run import run_script
from nightdesk.schedules.durations import SECOND, parse_duration
from nightdesk.schedules.zones import to_datetime
from nightdesk.system.clock import now

_PROMPT_HEAD_BYTES, _PROMPT_TAIL_BYTES = 24_000, 8_000
_PATIENCE_SECONDS, _PATIENCE_WHILE_WATCHED_SECONDS = 600, 20


def run_agent(plan: Plan, run: ActiveRun, desk: Desk, workers: Workers) -> Outcome:
    assert plan.model
    text = plan.job.text.strip()
    # A second is left over, so that the run fails with the provider's words and not as a time-out.
    no_retry_after = min(now() + parse_duration(plan.job.timeout), desk.next_run(run.entry) or FOREVER) / SECOND - 1
    patience = _PATIENCE_SECONDS if run.trigger is Trigger.SCHEDULE else _PATIENCE_WHILE_WATCHED_SECONDS
    if plan.command:
        before = run_script(plan, run, _PROMPT_HEAD_BYTES, _PROMPT_TAIL_BYTES)
        if before.status is not Status.COMPLETED:
            return before
        text = prompt.with_data(text, "Output of the job's script", before.text)

    def progress(news: Step | Spent) -> None:
        desk.ledger.progress(run.id, news)
        if isinstance(news, Step):
            run.show(_live_line(news).encode())

    desk.home.scratch.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=desk.home.scratch, ignore_cleanup_errors=True) as scratch:
        task = replace(_task(plan, text, Path(scratch)), patience=patience, no_retry_after=no_retry_after)
        progress(Step("prompt", f"{task.instructions}\n\n{task.prompt}"))
        worker = workers.take(run.entry.uid, Access(plan.model, plan.key))
        with run.stoppable(worker.kill):
            finished = worker.carry_out(task, progress)
    note = " ".join(filter(None, (plan.note, finished.note))) or None
    if finished.error is None:
        return Outcome(Status.COMPLETED, finished.text, note=note, silent=prompt.is_silent(finished.text))
    return run.stopped or Outcome(Status.FAILED, error=finished.error, note=note)


def _task(plan: Plan, text: str, scratch: Path) -> Task:
    assert plan.access
    job, access = plan.job, plan.access
    moment = to_datetime(now(), zone_of(job.timezone))
    folder = access.workdir if plan.reach else None
    return Task(
        prompt.instructions(moment, folder, access.paths(writable=False), access.paths(writable=True)),
        text,
        job.max_turns,
        job.max_tokens,
        reach=plan.reach and dataclasses.replace(plan.reach, scratch=scratch),
        may_write=bool(access.paths(writable=True)),
        env=plan.env,
        secrets=tuple(plan.secrets.values()),
        web=job.web,
        hosts=job.hosts,
    )


def _live_line(step: Step) -> str:
    if step.kind == "call":
        return f"→ {step.tool} {step.text[:200]}\n"
    if step.kind == "reply":
        return step.text.rstrip() + "\n"
    return f"  failed: {step.text[:200]}\n" if step.failed else ""
