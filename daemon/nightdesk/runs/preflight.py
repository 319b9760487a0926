"""Gathers all that a run needs before it starts. What is missing blocks it, with the remedy."""

import os
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from nightdesk.agent.protocol import Access, ToolServer
from nightdesk.agent.workers import Workers
from nightdesk.errors import UserError
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.job import Job, Kind
from nightdesk.jobs.scripts import script_command
from nightdesk.profiles.settings import McpServer
from nightdesk.runs import script_trust
from nightdesk.runs.access import server_grants, writable_by_any
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.model_access import choose_fallback, choose_model, read_key, read_secret
from nightdesk.runs.needs import Needs, find_needs
from nightdesk.sandbox.grants import Exposed, Grant, check_grant, reach_of
from nightdesk.sandbox.places import own_code, real, search_path
from nightdesk.sandbox.reach import Reach, Sandbox
from nightdesk.sandbox.unconfined import Unconfined
from nightdesk.system.processes import shell_command


@dataclass(repr=False)
class Plan:
    job: Job
    sandbox: Sandbox
    needs: Needs | None = None
    reach: Reach | None = None
    """None for a reminder, and for an agent where no sandbox works."""
    command: list[str] | None = None
    monitor: list[str] | None = None
    env: dict[str, str] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)
    """Every key and secret of the run, to redact."""
    model: Access | None = None
    fallback: Access | None = None
    servers: list[ToolServer] = field(default_factory=list)
    note: str | None = None


def preflight(desk: Desk, run: ActiveRun, sandbox: Sandbox, workers: Workers) -> Plan:
    entry = run.entry
    with desk.lock:
        desk.catalog.refresh(entry.profile, entry.id)
        desk.take_snapshot(entry)
        job = run.draft or entry.job
        if job is None:
            raise entry.error or UserError(f"{entry.path} is gone.", "Restore the file.")
    plan = Plan(job, sandbox if job.sandbox else Unconfined())
    if job.kind is Kind.REMINDER:
        return plan
    needs = plan.needs = find_needs(desk, job, entry.folder, entry.profile)
    if job.kind is Kind.AGENT:
        _connect(desk, entry, plan, workers)
    plan.command = _command(needs.scripts.get("script"), job.command)
    plan.monitor = _command(needs.scripts.get("monitor_script"), job.monitor_command)
    exposed = cache(lambda: exposed_folders(desk))
    desk.notepads.open_channel(entry.uid, run.id)
    plan.servers = [_server(desk, entry, plan, name, server, exposed) for name, server in needs.servers.items()]
    try:
        plan.sandbox.check()
    except UserError as error:
        if plan.command or plan.monitor or any(server.reach for server in plan.servers):
            raise
        plan.note = f"The agent had no file or shell tools. {error}"
        return plan
    script_trust.check(entry, job, needs.scripts, exposed)
    plan.reach = _reach(desk, run, job, needs, exposed) if job.sandbox else Reach(needs.access.workdir)
    plan.env = _environment(desk, run, job) | job.env | _secrets(desk, plan, job.secrets)
    return plan


def exposed_folders(desk: Desk) -> list[Path]:
    with desk.lock:
        entries = desk.catalog.entries()
    return writable_by_any(entries, map(desk.settings.profile, desk.home.profile_names()))


def _connect(desk: Desk, entry: Entry, plan: Plan, workers: Workers) -> None:
    choice = choose_model(plan.job, entry.profile, desk.settings, entry.state)
    ready = workers.key_of(entry.uid, choice)
    plan.model = Access(choice, read_key(desk.home, choice.provider) if ready is None else ready)
    if other := choose_fallback(plan.job, choice, desk.settings):
        same = other.provider == choice.provider
        plan.fallback = Access(other, plan.model.key if same else read_key(desk.home, other.provider))
    plan.secrets += [access.key for access in (plan.model, plan.fallback) if access]


def _command(script: Path | None, line: str | None) -> list[str] | None:
    return script_command(real(script)) if script else shell_command(line) if line else None


def _reach(desk: Desk, run: ActiveRun, job: Job, needs: Needs, exposed: Exposed) -> Reach:
    profile = run.entry.profile.folder
    own = [run.entry.folder, profile.scripts, profile.skills, *(skill.folder for skill in needs.skills)]
    grants = [*needs.access.grants, *(Grant(path, False, "workdir") for path in own if path.exists())]
    grants += [Grant(own_code() / "sandbox" / "bin", False, ""), Grant(desk.notepads.channel(run.id), True, "")]
    for key, script in needs.scripts.items():
        grants.append(Grant(script, False, key))
        check_grant(grants[-1], desk.home, profile)
    return reach_of(needs.access.workdir, grants, exposed, desk.home, network=job.network)


def _environment(desk: Desk, run: ActiveRun, job: Job) -> dict[str, str]:
    env = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "NIGHTDESK_JOB": run.entry.reference}
    if job.sandbox:
        env["PATH"] = os.pathsep.join(map(str, [own_code() / "sandbox" / "bin", *search_path()]))
        env |= {"NIGHTDESK_PYTHON": sys.executable, "NIGHTDESK_NOTEPAD": str(desk.notepads.channel(run.id))}
    return env


def _secrets(desk: Desk, plan: Plan, names: tuple[str, ...]) -> dict[str, str]:
    values = {name: read_secret(desk.home, name) for name in names}
    plan.secrets += values.values()
    return values


def _server(desk: Desk, entry: Entry, plan: Plan, name: str, server: McpServer, exposed: Exposed) -> ToolServer:
    """A stdio server gets the reach that its own settings declare, not the job's."""
    if server.url:
        token = "".join(_secrets(desk, plan, (server.token,)).values()) if server.token else ""
        return ToolServer(name, url=server.url, token=token)
    scripts = Grant(entry.profile.folder.scripts, False, "mcp")
    reach = reach_of(scripts.path, [scripts, *server_grants(server)], exposed, desk.home, network=server.network)
    return ToolServer(name, server.command, reach, server.env | _secrets(desk, plan, server.secrets))
