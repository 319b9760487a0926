"""Jobs that a run makes, where its profile allows that. They never have more than their maker."""

from typing import Any

from nightdesk.jobs.cron_md import CronMd
from nightdesk.jobs.definition import make_job
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.timing import planned
from nightdesk.models.choice import choose_model
from nightdesk.profiles.policy import CATEGORIES, TOOLS, load_rules
from nightdesk.protocol.job_fields import Typed, settings_of
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.problems import Problem
from nightdesk.runs.desk import Desk
from nightdesk.system.clock import now

MAX_OFFSPRING = 10
_INHERITED = (
    "timezone", "timeout", "workdir", "read", "write", "mode", "policy", "on_gated", "dry_run", "web", "hosts",
    "network", "reasoning_effort", "max_turns", "max_tokens", "max_cost", "monthly_budget",
)  # fmt: skip


def may_schedule(entry: Entry, job: Job) -> bool:
    return entry.profile.file.read().allow_agent_scheduling and job.origin is None and entry.stamp is not None


def make_offspring(desk: Desk, maker: Entry, job: Job, arguments: dict[str, Any]) -> str:
    """The model gives only a name, a text and the timing. Returns what to tell it."""
    settings: dict[str, Typed] = {"name": arguments["name"], "schedule": arguments["schedule"], "origin": maker.id}
    if arguments.get("reminder"):
        settings |= {"kind": str(Kind.REMINDER), "timezone": job.timezone or ""}
    else:
        model = choose_model(job, maker.profile, desk.settings, maker.state)
        settings |= {key: typed for key, typed in settings_of(job).items() if key in _INHERITED}
        settings |= {"provider": model.provider.name, "model": model.model}
        if job.mcp:  # it has no MCP servers for such rules to name
            rules = load_rules(job.policy, maker.profile.folder, job.mcp)
            settings["policy"] = {subject: rule for subject, rule in rules.items() if subject in (*CATEGORIES, *TOOLS)}
    times, absolute = planned(make_job(settings, arguments["text"]), now())
    settings |= absolute
    definition = CronMd.new(settings, arguments["text"] + "\n")
    with desk.lock:
        if not may_schedule(maker, job):
            raise Problem("This job may not make jobs.")
        made = [
            entry
            for entry in desk.catalog.entries()
            if entry.profile is maker.profile and entry.job and entry.job.origin
        ]
        if len(made) >= MAX_OFFSPRING:
            raise Problem(f"Runs have already made {MAX_OFFSPRING} jobs, which is the limit.")
        entry = desk.add_job(maker.profile, arguments["name"], definition.encode())
    return f'Made the job "{entry.id}": {times.describe() if times else "no schedule"}.'
