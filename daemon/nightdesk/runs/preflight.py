"""Gathers all that a run needs before it starts. What is missing blocks it, with the remedy."""

from dataclasses import dataclass, field
from pathlib import Path

from nightdesk.agent.protocol import ModelChoice
from nightdesk.errors import UserError
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.job import Job, Kind
from nightdesk.jobs.scripts import script_command
from nightdesk.profiles.settings import Profile, Settings
from nightdesk.runs import script_trust
from nightdesk.runs.access import Access, check_access, writable_by_any
from nightdesk.runs.desk import Desk
from nightdesk.sandbox.grants import Grant, check_grant, reach_of
from nightdesk.sandbox.places import own_code, real
from nightdesk.sandbox.reach import Reach, Sandbox
from nightdesk.sandbox.unconfined import Unconfined
from nightdesk.system import keys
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
    note: str | None = None

    @property
    def env(self) -> dict[str, str]:
        return {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"} | self.job.env | self.secrets


def preflight(desk: Desk, entry: Entry, sandbox: Sandbox, draft: Job | None = None) -> Plan:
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
    try:
        plan.sandbox.check()
    except UserError as error:
        if job.script or job.command:
            raise
        plan.note = f"The agent had no file or shell tools. {error}"
        return plan
    plan.reach = _reach(desk, entry, job, plan.access, script)
    plan.command = script_command(real(script)) if script else shell_command(job.command) if job.command else None
    plan.secrets = {name: _secret(desk, name) for name in job.secrets}
    return plan


def model_names(job: Job, profile: Profile) -> tuple[str | None, str | None]:
    """The provider and the model. The profile's model belongs to the profile's provider."""
    default = profile.file.read()
    provider = job.provider or default.provider
    return provider, job.model or (default.model if provider == default.provider else None)


def choose_model(job: Job, profile: Profile, settings: Settings) -> ModelChoice:
    provider, model = model_names(job, profile)
    if not provider or not model:
        command = f"nightdesk profile edit {profile.name} --provider NAME --model MODEL"
        remedy = "Name its model too." if job.provider else f"Connect one in Settings, or run: {command}"
        raise UserError("No model is set for this job.", remedy, field="model")
    return model_choice(settings, provider, model)


def model_choice(settings: Settings, provider_name: str, model: str) -> ModelChoice:
    provider = settings.provider(provider_name)
    if provider.key == "missing":
        raise provider.missing_key()
    return ModelChoice(provider, model, keys.account(settings.home, "provider", provider.name))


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


def _secret(desk: Desk, name: str) -> str:
    value = keys.ask(keys.Ask("get", keys.account(desk.home, "secret", name)))
    if value is None:
        raise UserError(
            f"The keyring has no secret {name}.", f"Store it with: nightdesk key set {name}", field="secrets"
        )
    return value
