"""Gathers all that a run needs before it starts. What is missing blocks it, with the remedy."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Protocol

from nightdesk.agent.messages import ModelAccess, ToolServer
from nightdesk.agent.workers import Workers
from nightdesk.events.stored import for_the_run
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.scripts import script_command
from nightdesk.models.choice import choose_fallback, choose_model, read_key, read_secret
from nightdesk.protocol.events import Event
from nightdesk.protocol.job_keys import Job, Kind, Mode
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.profiles import McpServer
from nightdesk.runs.active import ActiveRun, worker_purpose
from nightdesk.runs.desk import Desk
from nightdesk.runs.needs import Needs, find_needs
from nightdesk.sandbox.grants import Exposed, Grant, check_grant, reach_of
from nightdesk.sandbox.places import own_code, real, search_path
from nightdesk.sandbox.reach import Level, Reach, Sandbox
from nightdesk.sandbox.unconfined import Unconfined
from nightdesk.system.clock import changed_at
from nightdesk.system.paths import Home
from nightdesk.system.processes import shell_command
from nightdesk.workspace import script_trust
from nightdesk.workspace.access import server_grants, writable_by_any


class ReachFor(Protocol):
    def __call__(self, grants: Sequence[Grant], *, network: bool, guarded: bool, scratch: Path | None = None) -> Reach:
        """From some of the job's grants."""


@dataclass(repr=False)
class Plan:
    job: Job
    sandbox: Sandbox
    needs: Needs | None = None
    reach: Reach | None = None
    """None for a reminder, and for an agent where no sandbox works."""
    reach_for: ReachFor | None = None
    """Gives the reach of one tool call."""
    command: list[str] | None = None
    monitor: list[str] | None = None
    guarded_script: bool = False
    """A run could have written its script, so that is held as the agent's shell is."""
    script_by_model: bool = False
    """The script was last changed while a model was at work."""
    env: dict[str, str] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)
    """Every key and secret of the run, to redact."""
    model: ModelAccess | None = None
    fallback: ModelAccess | None = None
    servers: list[ToolServer] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    note: str | None = None


def preflight(desk: Desk, run: ActiveRun, sandbox: Sandbox, workers: Workers) -> Plan:
    entry = run.entry
    with desk.lock:
        desk.catalog.refresh(entry.profile, entry.id)
        desk.take_snapshot(entry)
        job = run.draft or entry.job
        if job is None:
            raise entry.error or Problem(f"{entry.path} is gone.", "Restore the file.")
    plan = Plan(job, sandbox if job.sandbox else Unconfined())
    plan.events = desk.events.of_run(run.id)
    if job.kind is Kind.REMINDER:
        return plan
    plan.secrets += desk.keys.values()
    needs = plan.needs = find_needs(desk, job, entry.folder, entry.profile)
    if needs.access.policy.mode is Mode.BYPASS and not entry.is_chat:
        plan.note = "Nobody attends a job, so it ran as auto, not as bypass."
    if job.kind is Kind.AGENT:
        _connect(desk, entry, plan, workers)
    if entry.is_dream:
        return plan
    plan.command = _command(needs.scripts.get("script"), job.command)
    plan.monitor = _command(needs.scripts.get("monitor_script"), job.monitor_command)
    exposed = cache(lambda: exposed_folders(desk))
    desk.notepads.open_channel(entry.uid, run.id)
    plan.servers = [tool_server(desk, entry, plan, name, server, exposed) for name, server in needs.servers.items()]
    try:
        plan.sandbox.check()
    except Problem as error:
        if plan.command or plan.monitor or any(server.reach for server in plan.servers):
            raise
        if not (entry.is_chat and len(desk.chats.latest(entry.uid, 2)) > 1):  # a chat is told once
            plan.note = f"The agent had no file or shell tools. {error}"
        return plan
    unaccepted = script_trust.unaccepted(entry, job, needs.scripts, exposed)
    script_trust.check(entry, job, unaccepted)
    plan.guarded_script = job.sandbox and bool(unaccepted)
    plan.script_by_model = any(desk.ledger.model_ran_at(changed_at(script)) for script in unaccepted.values())
    if listens := bool(job.webhook or job.watch or job.feed or job.after or plan.events):
        events_file(desk, run.id).write_text(for_the_run(plan.events), "utf-8")
    plan.reach_for = _reach_maker(desk, run, job, needs, exposed)
    plan.reach = Reach(needs.access.workdir)
    if job.sandbox:
        grants, network = needs.access.script_grants(), needs.access.network
        plan.reach = plan.reach_for(grants, network=network, guarded=plan.guarded_script)
    plan.env = _environment(desk, run, job) | job.env | _secrets(desk, plan, job.secrets)
    plan.env |= {"NIGHTDESK_EVENTS": str(events_file(desk, run.id))} if listens else {}
    return plan


def events_file(desk: Desk, run: int) -> Path:
    return desk.home.scratch / f"events-{run}.json"


def temporary_folder(home: Home, run: int) -> Path:
    return home.scratch / f"run-{run}"


def exposed_folders(desk: Desk) -> list[Path]:
    with desk.lock:
        entries = desk.catalog.entries(built_in=True)
    return writable_by_any(entries, desk.settings.profiles())


def _connect(desk: Desk, entry: Entry, plan: Plan, workers: Workers) -> None:
    choice = choose_model(plan.job, entry.profile, desk.settings, entry.state)
    ready = workers.key_of(worker_purpose(entry), choice)
    plan.model = ModelAccess(choice, read_key(desk.home, choice.provider) if ready is None else ready)
    if other := choose_fallback(plan.job, choice, desk.settings):
        same = other.provider == choice.provider
        plan.fallback = ModelAccess(other, plan.model.key if same else read_key(desk.home, other.provider))
    plan.secrets += [access.key for access in (plan.model, plan.fallback) if access]
    desk.keys.add(*plan.secrets)


def _command(script: Path | None, line: str | None) -> list[str] | None:
    return script_command(real(script)) if script else shell_command(line) if line else None


def _reach_maker(desk: Desk, run: ActiveRun, job: Job, needs: Needs, exposed: Exposed) -> ReachFor:
    profile, limits = run.entry.profile.folder, desk.settings.config_or_defaults().limits
    folders = [
        run.entry.folder,
        profile.scripts,
        profile.skills,
        *(skill.folder for skill in needs.skills),
        events_file(desk, run.id),
    ]
    own = [Grant(path, False, "workdir") for path in folders if path.exists()]
    own += [Grant(own_code() / "sandbox" / "bin", False, ""), Grant(desk.notepads.channel(run.id), True, "")]
    scripts = [Grant(script, False, key) for key, script in needs.scripts.items()]
    for script in scripts if job.sandbox else ():
        check_grant(script, desk.home, profile)

    def reach_for(grants: Sequence[Grant], *, network: bool, guarded: bool, scratch: Path | None = None) -> Reach:
        workdir = needs.access.workdir if grants else own_code() / "sandbox" / "bin"
        reach = reach_of(
            workdir,
            [*grants, *own, *scripts],
            exposed,
            desk.home,
            network=network,
            guarded=guarded,
            for_model=job.kind is Kind.AGENT,
        )
        hidden = [
            path
            for path in needs.foreign
            if path not in (*reach.read, *reach.write)
            and path.exists()
            and reach.level_at(path) in (Level.READ, Level.WRITE)
        ]
        return replace(
            reach,
            hidden=(*reach.hidden, *hidden),
            scratch=scratch,
            processes=limits.processes,
            memory_mb=limits.memory_mb,
        )

    return reach_for


def _environment(desk: Desk, run: ActiveRun, job: Job) -> dict[str, str]:
    env = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "NIGHTDESK_JOB": run.entry.reference}
    if job.sandbox:
        env["PATH"] = os.pathsep.join(map(str, [own_code() / "sandbox" / "bin", *search_path()]))
        env |= {"NIGHTDESK_PYTHON": sys.executable, "NIGHTDESK_NOTEPAD": str(desk.notepads.channel(run.id))}
    return env


def _secrets(desk: Desk, plan: Plan, names: tuple[str, ...]) -> dict[str, str]:
    values = {name: read_secret(desk.home, name) for name in names}
    plan.secrets += values.values()
    desk.keys.add(*values.values())
    return values


def tool_server(desk: Desk, entry: Entry, plan: Plan, name: str, server: McpServer, exposed: Exposed) -> ToolServer:
    """A stdio server gets the reach that its own settings declare, not the job's."""
    if server.url:
        token = "".join(_secrets(desk, plan, (server.token,)).values()) if server.token else ""
        return ToolServer(name, url=server.url, token=token)
    scripts = Grant(entry.profile.folder.scripts, False, "mcp")
    reach = reach_of(scripts.path, [scripts, *server_grants(server)], exposed, desk.home, network=server.network)
    return ToolServer(name, server.command, reach, server.env | _secrets(desk, plan, server.secrets))
