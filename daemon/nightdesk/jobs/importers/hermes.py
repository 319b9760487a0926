"""Hermes: cron/jobs.json, with scripts/, skills/ and config.yaml in the folder above."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from nightdesk.jobs.importers.files import read_file
from nightdesk.jobs.importers.incoming import SANDBOXED, Incoming, Record, instant, is_on, read_each, text_of
from nightdesk.protocol.problems import Problem
from nightdesk.schedules.durations import DURATION, MINUTE

_KNOWN = """id job_id name description prompt skills skill model provider provider_snapshot model_snapshot script
no_agent context_from schedule cron schedule_display repeat enabled state paused_at paused_reason created_at next_run_at
last_run_at last_status last_error last_delivery_error deliver origin enabled_toolsets workdir fire_claim run_claim
monitor_script monitor_url monitor_state reasoning_effort updated_at failure_streak"""
_FOR_AGENTS = ("skills", "skill", "context_from", "monitor_script", "monitor_url")


def read_hermes(records: list[Any], path: Path) -> list[Incoming]:
    home, zone = path.parent.parent, None
    with suppress(OSError, Problem, yaml.YAMLError, AttributeError):
        zone = yaml.load(read_file(home / "config.yaml"), yaml.CBaseLoader).get("timezone")
    skills = {
        file.parent.name: file.parent
        for depth in ("*/*/*", "*/*", "*")
        for file in home.glob(f"skills/{depth}/SKILL.md")
    }

    def read(job: Incoming, record: Record) -> None:
        job.enabled = job.enabled and record.get("state") != "paused"
        job.text = text_of(record.get("prompt"))
        _timing(job, record, zone if zone not in ("null", "~") else None)
        job.settings["workdir"] = record.get("workdir") or ""
        _script(job, "script", record, home)
        if is_on(record.get("no_agent")):
            job.settings |= {"kind": "script", "timeout": "1h"}
            if unused := [key for key in _FOR_AGENTS if record.get(key)]:
                job.notes.append(f"A script job has no agent, so these don't carry over: {', '.join(unused)}.")
        else:
            _agent(job, record, skills)
            _script(job, "monitor_script", record, home)
        if (deliver := record.get("deliver")) == "local":
            job.settings["deliver"] = "local"
        elif deliver:
            job.notes.append(f"Delivery to {deliver} doesn't carry over. Its results go to the inbox.")
        job.notes.append(SANDBOXED)
        job.mention_unknown(record, _KNOWN.split())

    return read_each("Hermes", records, read)


def _timing(job: Incoming, record: Record, zone: str | None) -> None:
    schedule, next_run = record.get("schedule") or record["cron"], instant(record.get("next_run_at"))
    if isinstance(schedule, str):
        # To Hermes a bare length of time means once.
        once = re.fullmatch(DURATION, schedule.strip().lower())
        if once and next_run:
            job.run_once(next_run)
            return
        job.settings |= {"schedule": f"in {schedule}" if once else schedule, "timezone": zone or ""}
        job.in_step_with = next_run
    elif schedule["kind"] == "once":
        job.run_once(instant(schedule["run_at"]) or 0)
        return
    elif schedule["kind"] == "interval":
        job.repeat_every(float(schedule["minutes"]) * MINUTE, next_run)
    else:
        job.follow_cron(schedule["expr"], zone, record.get("next_run_at"))
    repeat = record.get("repeat") or {}
    repeat = repeat if isinstance(repeat, dict) else {"times": repeat}
    if (times := int(repeat.get("times") or 0)) > (done := int(repeat.get("completed") or 0)):
        job.settings["repeat"] = str(times - done)
    elif times > 0:
        job.settings["schedule"] = ""
        job.notes.append("It has had all its runs, so it has no schedule.")


def _script(job: Incoming, key: str, record: Record, home: Path) -> None:
    if not record.get(key):
        return
    path = home / "scripts" / Path(record[key]).expanduser()
    job.settings[key] = name = path.name if job.files.get(path.name, path) == path else f"monitor-{path.name}"
    if path.is_file():
        job.files[name] = path
        job.notes.append(f"{path.name} is copied, but not other files that it may use.")
    else:
        job.notes.append(f"Its script {path} is missing. Put it in the job's folder.")


def _agent(job: Incoming, record: Record, skills: dict[str, Path]) -> None:
    job.settings |= {
        key: str(record.get(key) or "") for key in ("model", "provider", "monitor_url", "reasoning_effort")
    }
    names = [name.rpartition("/")[2] for name in _listed(record.get("skills") or record.get("skill"))]
    job.skills = {name: skills.get(name) for name in names}
    sources = _listed(record.get("context_from"))
    job.context_from = [key for key in sources if key not in ("self", job.key)]
    job.settings["continuity"] = str(len(job.context_from) < len(sources)).lower()
    if names and not job.text.strip():
        job.text = "Follow your skills."
        job.notes.append(f'It had no prompt, so it got one: "{job.text}"')
    if toolsets := _listed(record.get("enabled_toolsets")):
        denied = []
        if "terminal" not in toolsets:
            denied.append("shell")
            if "file" not in toolsets:
                denied += ["fs.read", "fs.write"]
        job.settings["policy"] = dict.fromkeys(denied, "deny")
        if others := sorted(set(toolsets) - {"file", "terminal"}):
            job.notes.append(f"These toolsets don't carry over: {', '.join(others)}. For pages, turn on web.")


def _listed(value: Any) -> list[str]:
    return [value] if value and isinstance(value, str) else [str(item) for item in value or () if item]
