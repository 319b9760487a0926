"""Puts an agent's prompt together: what stays the same first, then what this run alone knows."""

import json
from contextlib import suppress
from pathlib import Path

from nightdesk.agent import prompt
from nightdesk.events.stored import for_the_run
from nightdesk.jobs.entry import Entry, zone_of
from nightdesk.memory.files import MemoryFiles, limit_of
from nightdesk.profiles.policy import READ
from nightdesk.profiles.skills import load_skill, skill_names
from nightdesk.protocol.memory import MEMORY, SOUL
from nightdesk.protocol.problems import Problem
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan
from nightdesk.sandbox.places import inside, real
from nightdesk.schedules.durations import MINUTE, describe_duration
from nightdesk.schedules.zones import to_datetime, to_millis
from nightdesk.system.clock import now
from nightdesk.system.paths import ProfileFolder
from nightdesk.system.text import decode, without_cut_character

NOTES_CHARACTERS = 4_000
PROJECT_FILES = ("AGENTS.md", "CLAUDE.md", ".cursorrules")
GUIDANCE_CHARACTERS, REPORT_CHARACTERS, ALL_REPORTS_CHARACTERS, DATA_CHARACTERS = 20_000, 8_000, 32_000, 33_000


def instructions(plan: Plan, entry: Entry, notes: list[str]) -> str:
    """What had to be cut is added to `notes`, for the user."""
    assert plan.needs
    access, files = plan.needs.access, MemoryFiles(entry.profile.folder)
    guidance = {"Who you are": _cut(files.read(SOUL), limit_of(SOUL), SOUL, notes)}
    if entry.is_chat:
        guidance["Skills whose SKILL.md you can read"] = _cut(
            _skill_list(entry.profile.folder), GUIDANCE_CHARACTERS, "the list of skills", notes
        )
    for skill in plan.needs.skills:
        guidance[f'The skill "{skill.name}", whose files are in {skill.folder}'] = _cut(
            skill.body, GUIDANCE_CHARACTERS, f'the skill "{skill.name}"', notes
        )
    for name in PROJECT_FILES:
        # Read outside the sandbox, so a link must not lead out of the folder.
        if (
            access.policy.frees(READ)
            and inside(real(access.workdir / name), real(access.workdir))
            and (text := _start_of(access.workdir / name, GUIDANCE_CHARACTERS))
        ):
            guidance[f"The folder's {name}"] = _cut(text, GUIDANCE_CHARACTERS, name, notes)
            break
    guidance["What you remember"] = _cut(files.read(MEMORY), limit_of(MEMORY), MEMORY, notes)
    guidance["Recent notes"] = files.recent_notes(NOTES_CHARACTERS)
    return prompt.instructions(
        prompt.CHAT_ORDERS if entry.is_chat else prompt.JOB_ORDERS,
        to_datetime(now(), zone_of(plan.job.timezone)),
        access.workdir if plan.reach else None,
        access.paths(writable=False),
        access.paths(writable=True),
        {title: text for title, text in guidance.items() if text.strip()},
    )


def task_text(desk: Desk, plan: Plan, entry: Entry, gate_data: dict[str, str], notes: list[str]) -> str:
    assert plan.needs
    text = plan.job.text.strip()
    sources = [entry, *plan.needs.sources] if plan.job.continuity else plan.needs.sources
    room = min(REPORT_CHARACTERS, ALL_REPORTS_CHARACTERS // max(1, len(sources)))
    for source in sources:
        run = desk.ledger.last_report(source.uid)
        if run and run.output_path and (report := _start_of(Path(run.output_path), room)):
            age = describe_duration(
                max(MINUTE, (now() - to_millis(run.finished_at or run.scheduled_at)) // MINUTE * MINUTE)
            )
            title = f'The last report of the job "{source.name}", {age} old'
            if source is entry:
                title = f"Don't repeat what you have already reported; say what is new. Your last report, {age} old"
            text = prompt.with_data(text, title, _cut(report, room, f'the last report of "{source.name}"', notes))
        elif source is not entry:
            text += f'\n\nThe job "{source.name}" has no report yet.'
    if notepad := desk.notepads.read(entry.uid):
        text = prompt.with_data(text, "Your notepad", json.dumps(notepad, ensure_ascii=False, indent=0))
    events = {"The events that started this run": for_the_run(plan.events)} if plan.events else {}
    for title, data in (events | gate_data).items():
        text = prompt.with_data(text, title, _cut(data, DATA_CHARACTERS, f'"{title}"', notes))
    return text


def _skill_list(folder: ProfileFolder) -> str:
    lines = []
    for name in skill_names(folder):
        with suppress(Problem):  # Settings shows what is wrong with it
            lines.append(f"{folder.skills / name}: {load_skill(folder, name).description[:200]}")
    return "\n".join(lines)


def _cut(text: str, characters: int, what: str, notes: list[str]) -> str:
    if len(text) > characters:
        notes.append(f"The model got only the first {characters:,} characters of {what}.")
    return prompt.shortened(text, characters)


def _start_of(path: Path, characters: int) -> str:
    """More than that many, if there are more."""
    with suppress(OSError):
        if path.is_file():
            most = 4 * (characters + 3)
            with path.open("rb") as file:
                data = file.read(most)
            return decode(without_cut_character(data) if len(data) == most else data).replace("\r\n", "\n")
    return ""
