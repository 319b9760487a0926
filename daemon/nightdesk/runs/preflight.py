"""Gathers all that a run needs before it starts. What is missing blocks it, with the remedy."""

from dataclasses import dataclass, field
from pathlib import Path

from nightdesk.agent.protocol import ModelChoice
from nightdesk.agent.workers import Workers
from nightdesk.errors import UserError
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.job import Job, Kind
from nightdesk.jobs.scripts import script_command
from nightdesk.runs import script_trust
from nightdesk.runs.access import Access, check_access, writable_by_any
from nightdesk.runs.desk import Desk
from nightdesk.runs.model_access import choose_model, read_key, read_secret
from nightdesk.sandbox.grants import Grant, check_grant, reach_of
from nightdesk.sandbox.places import own_code, real
from nightdesk.sandbox.reach import Reach, Sandbox
from nightdesk.sandbox.unconfined import Unconfined
from nightdesk.system.processes import shell_command


@dataclass
class Plan:
    job: Job
    sandbox: Sandbox
    access: Access | None = None
    reach: Reach | None = None
    """None for a reminder, and for an agent where no sandbox works."""
    command: list[str] | None = None
    secrets: dict[str, str] = field(default_factory=dict)
    model: ModelChoice | None = None
    key: str = field(default="", repr=False)
    note: str | None = None

    @property
    def env(self) -> dict[str, str]:
        return {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"} | self.job.env | self.secrets


def preflight(desk: Desk, entry: Entry, sandbox: Sandbox, workers: Workers, draft: Job | None) -> Plan:
    with desk.lock:
        desk.catalog.refresh(entry.profile, entry.id)
        job = draft or entry.job
        if job is None:
            raise entry.error or UserError(f"{entry.path} is gone.", "Restore the file.")
    plan = Plan(job, sandbox if job.sandbox else Unconfined())
    if job.kind is Kind.REMINDER:
        return plan
    plan.access, script = check_access(job, entry.folder, entry.profile, desk.home)
    if job.kind is Kind.AGENT:
        plan.model = choose_model(job, entry.profile, desk.settings)
        ready = workers.key_of(entry.uid, plan.model)
        plan.key = read_key(desk.home, plan.model.provider) if ready is None else ready
    try:
        plan.sandbox.check()
    except UserError as error:
        if job.script or job.command:
            raise
        plan.note = f"The agent had no file or shell tools. {error}"
        return plan
    plan.reach = _reach(desk, entry, job, plan.access, script)
    plan.command = script_command(real(script)) if script else shell_command(job.command) if job.command else None
    plan.secrets = {name: read_secret(desk.home, name) for name in job.secrets}
    return plan


def _reach(desk: Desk, entry: Entry, job: Job, access: Access, script: Path | None) -> Reach:
    def exposed() -> list[Path]:
        with desk.lock:
            entries = desk.catalog.entries()
        return writable_by_any(entries, map(desk.settings.profile, desk.home.profile_names()))

    # A script that a draft names for the first time is the user's own choice.
    if (
        script
        and script_trust.is_privileged(job)
        and entry.job
        and job.script == entry.job.script
        and script_trust.is_privileged(entry.job)
    ):
        script_trust.check(entry, script, exposed())
    if not job.sandbox:
        return Reach(access.workdir)
    own = [entry.folder, entry.profile.folder.scripts, entry.profile.folder.skills]
    own += [own_code() / "agent" / "file_operations.py"] if job.kind is Kind.AGENT else []
    grants = [*access.grants, *(Grant(path, False, "workdir") for path in own if path.exists())]
    if script:
        grants.append(Grant(script, False, "script"))
        check_grant(grants[-1], desk.home, entry.profile.folder)
    return reach_of(access.workdir, grants, exposed, desk.home, network=job.network)
