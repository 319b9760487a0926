"""Executes an agent job in a worker process."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from nightdesk.agent.messages import Finished, Intent, Progress, Reserve, Ruling, Task, Words
from nightdesk.agent.workers import Workers
from nightdesk.history.outcome import Outcome, joined
from nightdesk.jobs.due import FOREVER
from nightdesk.models.budgets import Budgets
from nightdesk.models.spending import NOTHING
from nightdesk.profiles.policy import TOOLS, Verdict
from nightdesk.protocol.approvals import ActionState
from nightdesk.protocol.problems import Fix, Problem, Remedy
from nightdesk.protocol.runs import Reason, Spent, Status, Step, Trigger
from nightdesk.runs import briefing
from nightdesk.runs.active import ActiveRun, worker_purpose
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan, temporary_folder
from nightdesk.sandbox.places import real
from nightdesk.schedules.durations import SECOND, parse_duration
from nightdesk.store.room import once_there_is_room
from nightdesk.system.capture import Redactor
from nightdesk.system.clock import now
from nightdesk.tools.actions import Hold
from nightdesk.tools.made_jobs import may_schedule
from nightdesk.tools.rulings import Warden

_PATIENCE_SECONDS, _PATIENCE_WHILE_WATCHED_SECONDS = 600, 20
_ESTIMATED = "The provider gave no token counts for a request, so its tokens and cost are estimated."


class AgentRun:
    def __init__(self, desk: Desk, budgets: Budgets, plan: Plan, run: ActiveRun) -> None:
        self._desk, self._budgets, self._plan, self._run = desk, budgets, plan, run
        self._began = now() - (run.hold.time_used if run.hold else 0)
        self._spent = run.hold.spent if run.hold else NOTHING
        self._notes: list[str] = []
        run.seen = run.hold.seen if run.hold else run.seen

    def execute(self, workers: Workers, gate_data: dict[str, str]) -> Outcome:
        plan, run = self._plan, self._run
        assert plan.model
        scratch = temporary_folder(self._desk.home, run.id)
        once_there_is_room(lambda: scratch.mkdir(mode=0o700, exist_ok=True))
        task, self._warden = self._task(gate_data), self._make_warden(real(scratch))
        if run.hold is None:
            self._hear(Step("prompt", f"{task.instructions}\n\n{task.prompt}"))
        worker = workers.take(worker_purpose(run.entry), plan.model)
        try:
            with run.stoppable(worker.kill):
                outcome = self._outcome(worker.carry_out(task, self._hear))
        except Problem as refusal:
            if not self._spent.tokens:
                raise
            outcome = Outcome(Status.FAILED, error=f"The run was stopped. {refusal}", remedies=refusal.remedies)
        finally:
            self._budgets.release(run)
        if outcome.status is Status.WAITING:
            return outcome
        return replace(outcome, note=joined(outcome.note, *self._notes, _ESTIMATED if self._spent.estimated else None))

    def _hear(self, news: Progress) -> Ruling | None:
        run, job, budgets = self._run, self._plan.job, self._budgets
        run.guard.end()  # calls run one at a time, so any news means that the last has ended
        if isinstance(news, Intent):
            return self._warden.rule(news)
        if isinstance(news, Reserve):
            budgets.reserve(run, job, news)
            self._account = budgets.account(run, job)
            if not run.stopped:
                once_there_is_room(lambda: budgets.count(run, self._account, self._spent, news.once_sent))
                self._spent = news.once_sent
        elif isinstance(news, Spent):
            once_there_is_room(lambda: budgets.settle(run, job, self._account, self._spent, news))
            self._spent = news
        elif isinstance(news, Words):
            run.show(news.text.encode())
        else:
            once_there_is_room(lambda: self._note_step(news))
        return None

    def _note_step(self, step: Step) -> None:
        self._desk.ledger.progress(self._run.id, step)
        self._run.show(_live_line(step).encode())

    def _make_warden(self, scratch: Path) -> Warden:
        return Warden(self._desk, self._plan, self._run, scratch)

    def _wording(self, gate_data: dict[str, str]) -> tuple[str, str]:
        """The instructions and the prompt."""
        plan, entry = self._plan, self._run.entry
        instructions = briefing.instructions(plan, entry, self._notes)
        return instructions, briefing.task_text(self._desk, plan, entry, gate_data, self._notes)

    def _own_tools(self) -> dict[str, bool]:
        return {"notepad": True, "create_job": may_schedule(self._run.entry, self._plan.job), "fail": True}

    def _outcome(self, finished: Finished) -> Outcome:
        run, note = self._run, finished.note
        if finished.paused:
            run.hold = Hold(finished.paused, self._spent, now() - self._began, run.seen)
            return Outcome(Status.WAITING, note=f"It waits for your approval: {finished.text}")
        if refused := self._desk.actions.of_run(run.id, ActionState.REFUSED):
            what = "; ".join(dict.fromkeys(action.action for action in refused))[:300]
            note = f"Refused, since it would have to ask: {what}. {note or ''}".strip()
        if finished.error is None:
            return Outcome(Status.COMPLETED, finished.text, note=note, silent=finished.silent)
        if finished.blocked and run.hold and not run.stopped:
            return Outcome(Status.WAITING, note=f"It can't go on yet. {finished.error}")
        if finished.blocked and not run.hold:
            return Outcome(Status.SKIPPED, error=finished.error, reason=Reason.BLOCKED_CONFIG)
        if run.stopped:
            return replace(run.stopped, note=note)
        harmless = finished.unavailable and run.wrote == set() and not run.hold
        return Outcome(
            Status.FAILED,
            error=finished.error,
            note=note,
            may_be_repeated=harmless,
            remedies=(Remedy(Fix.EDIT_JOB, run.entry.reference, finished.limit_reached),)
            if finished.limit_reached and not run.entry.is_built_in
            else finished.remedies,
        )

    def _tools(self) -> Iterator[str]:
        """A tool that the job can't use is left out of its request."""
        plan, job = self._plan, self._plan.job
        assert plan.needs
        usable = {tool: bool(plan.reach) for tool, category in TOOLS.items() if category}
        usable |= {"fetch": bool(job.web or job.hosts), "memory": True, "delegate": job.delegate} | self._own_tools()
        for tool in filter(usable.get, usable):
            if tool == "fail" or plan.needs.access.policy.verdict(tool) is not Verdict.DENY:
                yield tool

    def _task(self, gate_data: dict[str, str]) -> Task:
        desk, plan, run = self._desk, self._plan, self._run
        assert plan.needs
        job, redactor = plan.job, Redactor(plan.secrets)
        instructions, text = self._wording(gate_data)
        ends_at = self._began + parse_duration(job.timeout)
        return Task(
            redactor.text(instructions),
            redactor.text(text),
            job.max_turns,
            job.max_tokens,
            max_cost=job.max_cost,
            effort=job.reasoning_effort,
            fallback=plan.fallback,
            tools=tuple(self._tools()),
            rules=dict(plan.needs.access.policy.rules),
            resume=run.hold.paused if run.hold else None,
            spent=self._spent,
            env=plan.env,
            secrets=tuple(plan.secrets),
            hosts=job.hosts,
            notepad=str(desk.notepads.channel(run.id)),
            file_locks=str(desk.home.scratch),
            servers=tuple(plan.servers),
            patience=_PATIENCE_SECONDS if run.trigger is Trigger.SCHEDULE else _PATIENCE_WHILE_WATCHED_SECONDS,
            # A second is left over, so that the run fails with the provider's words and not as a time-out.
            no_retry_after=min(ends_at, desk.next_run(run.entry) or FOREVER) / SECOND - 1,
            ends_at=ends_at / SECOND,
        )


def _live_line(step: Step) -> str:
    if step.kind == "call":
        return f"→ {step.tool} {step.text[:200]}\n"
    if step.kind == "reply":
        return step.text.rstrip() + "\n"
    return f"  failed: {step.text[:200]}\n" if step.failed else ""
