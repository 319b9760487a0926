"""Starting, stopping and reading runs."""

from itertools import chain
from pathlib import Path

from nightdesk.jobs.catalog import AmbiguousName
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.daemon import ReportWindow
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.problems import Fix, Problem, Remedy, not_found
from nightdesk.protocol.runs import (
    AwaitRun,
    CancelRun,
    Chunk,
    FindRun,
    FollowOutput,
    GetDifference,
    GetOutput,
    GetRun,
    GetTranscript,
    ListRuns,
    Output,
    Run,
    RunJob,
    Step,
    Trigger,
)
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.delivery import footer
from nightdesk.service.state import Service, handles
from nightdesk.system.clock import now
from nightdesk.system.difference import difference

_CHUNK_BYTES = 1 << 16


@handles
def run_job(service: Service, request: RunJob) -> Run:
    with service.desk.lock:
        entry = service.find(request.job, request.profile)
        if entry.error:
            raise entry.error
        refuse_if_not_by_hand(entry.job)
        run_id = service.live().runner.claim(entry, Trigger.MANUAL, now(), force=request.force)
        assert run_id
        return service.desk.ledger.get(run_id)


@handles
def await_run(service: Service, request: AwaitRun) -> Run:
    active = _active(service, request.run)
    if active:
        active.wait_until_ended_or_held()
    return service.desk.ledger.get(active.id if active else request.run)


@handles
def get_run(service: Service, request: GetRun) -> Run:
    return service.desk.ledger.get(request.run)


@handles
def cancel_run(service: Service, request: CancelRun) -> Run:
    target = _target(service, request.target, request.profile)
    active = service.active_run(target) if isinstance(target, Entry) else _active(service, target.id)
    if active is None:
        raise not_found(f'"{request.target}" is not running.', Fix.LIST_RUNS)
    service.live().runner.cancel(active, "Cancelled by the user.")
    active.wait()
    return service.desk.ledger.get(active.id)


@handles
def list_runs(service: Service, request: ListRuns) -> list[Run]:
    if request.job:
        return service.desk.ledger.newest(request.limit, job=service.find(request.job, request.profile).uid)
    profile = service.profile_filter(request.profile)
    return service.desk.ledger.newest(request.limit, profile=profile)


@handles
def find_run(service: Service, request: FindRun) -> Run:
    target = _target(service, request.target, request.profile)
    if isinstance(target, Run):
        return target
    if request.active and (active := service.active_run(target)):
        return service.desk.ledger.get(active.id)
    if run := service.desk.ledger.last_with_output(target.uid):
        return run
    for run in service.desk.ledger.newest(1, job=target.uid):
        if run.error:
            return run
    raise Problem(f'"{target.name}" has no output yet.', "", Remedy(Fix.RUN_JOB, target.reference))


@handles
def get_output(service: Service, request: GetOutput) -> Output:
    run = service.desk.ledger.get(request.run)
    if run.output_path is None:
        return Output(run.id, run.error or "")
    try:
        return Output(
            run.id, Path(run.output_path).read_bytes().decode(errors="replace").removesuffix(footer(run.note))
        )
    except FileNotFoundError:
        raise Problem(f"The output of run {run.id} is gone.", f"It was in {run.output_path}.") from None


@handles
def get_difference(service: Service, request: GetDifference) -> str | None:
    ledger = service.desk.ledger
    run = ledger.get(request.run)
    previous = ledger.last_with_output(ledger.job_of(run.id), before=run.id)
    if previous is None:
        return None
    return difference(*(get_output(service, GetOutput(each.id)).text for each in (previous, run)))


@handles
def follow_output(service: Service, request: FollowOutput) -> Chunk:
    active = _active(service, request.run)
    return Chunk(active.follow(request.offset, _CHUNK_BYTES) if active else b"")


@handles
def get_transcript(service: Service, request: GetTranscript) -> list[Step]:
    return service.desk.ledger.steps(service.desk.ledger.get(request.run).id)


def refuse_if_not_by_hand(job: Job | None) -> None:
    if job and not job.manual_run:
        raise Problem("This job can't be started by hand.", "To allow it, turn on manual_run (Allow Run now).")


def _active(service: Service, run_id: int) -> ActiveRun | None:
    with service.desk.lock:
        return next((run for run in service.active_runs() if run.id == run_id), None)


def _target(service: Service, target: str | int, profile: str | None) -> Entry | Run:
    if isinstance(target, int):
        return service.desk.ledger.get(target)
    try:
        return service.find(target, profile)
    except Problem as error:
        if isinstance(error, AmbiguousName) or not (target.isdecimal() and len(target) < 19):
            raise
    return service.desk.ledger.get(int(target))


@handles
def attend(service: Service, request: ReportWindow) -> None:
    desk, engine = service.desk, service.live()
    with desk.lock:
        profile = desk.settings.profile(request.profile)
        shown = [service.find(request.job, request.profile)] if request.job else []
        own = (entry for entry in desk.catalog.entries() if entry.profile is profile)
        agents = (entry for entry in chain(shown, own) if entry.job and entry.job.kind is Kind.AGENT)
        engine.runner.attend(next(agents, None) if request.window_open and engine.life.has_app else None)
