"""The bot's tools for its own profile's jobs. They go through the same handlers as the user's own requests."""

import json
from pathlib import Path
from typing import Any

from nightdesk.agent.messages import Intent
from nightdesk.agent.prompt import with_data
from nightdesk.chat.rulings import Done, Question
from nightdesk.chat.undo import Undo
from nightdesk.jobs.cron_md import CronMd
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.timing import planned
from nightdesk.memory.records import Edit
from nightdesk.profiles.settings import Profile
from nightdesk.protocol import wording
from nightdesk.protocol.chat import JobCard, Message, MessageKind
from nightdesk.protocol.job_fields import FIELDS, Typed, as_typed, convert, settings_of
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.jobs import CreateJob, EditJob, JobDetail, ListJobs, PauseJob, RemoveJob, RestoreJob, ResumeJob
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import GetOutput, Reason, RunJob
from nightdesk.service import editing, listing, runs
from nightdesk.service.state import Service
from nightdesk.system.clock import now
from nightdesk.system.difference import difference
from nightdesk.system.files import read_text
from nightdesk.workspace.access import describe_access

FREE = {
    "name",
    "description",
    "enabled",
    "schedule",
    "timezone",
    "misfire",
    "repeat",
    "until",
    "active_hours",
    "jitter",
}
PINS_AND_BUDGETS = {
    "provider", "model", "reasoning_effort", "fallback", "max_turns", "max_tokens", "max_cost", "monthly_budget",
}  # fmt: skip
NEVER = PINS_AND_BUDGETS | {"mode", "policy", "approved", "sandbox", "origin", "imported_from"}
# Any other key may widen what a job reaches, so one that is added later does too, until it is listed here.
_NO_MORE_REACH = FREE | PINS_AND_BUDGETS | {
    "kind", "origin", "imported_from", "manual_run", "timeout", "on_gated", "dry_run", "continuity",
    "deliver", "failure_deliver",
}  # fmt: skip
_MOST_LISTED = 100


class ChatJobs:
    def __init__(self, service: Service) -> None:
        self._service = service

    def question(self, profile: Profile, intent: Intent) -> Question | None:
        if intent.tool not in ("schedule_job", "update_job"):
            return None
        entry, settings, text = self._read(profile, intent)
        before = CronMd.split(read_text(entry.path)) if entry else CronMd()
        after = before.changed(settings, text and text.rstrip("\n") + "\n")
        job, folder = after.job(), entry.folder if entry else profile.folder.jobs / "new"
        if entry is None or "schedule" in settings:
            planned(job, now())
        editing.check_needs(self._service.desk, job, folder, profile, settings)
        old = entry.job if entry and entry.job else Job(kind=job.kind)
        changed = {key for key in FIELDS if getattr(job, key) != getattr(old, key)}
        if changed <= FREE and settings_of(old).keys() <= _NO_MORE_REACH:
            return None
        words = f'Change the job "{entry.name}"' if entry else f'Schedule the {job.kind} job "{job.name}"'
        # All of the file, not only what changes: new words are dangerous for the old reach.
        lines = difference(before.encode().decode() if entry else "", after.encode().decode(), context=10_000)
        return Question(f"{words}. {describe_access(job, folder, profile)}", lines)

    def carry_out(self, profile: Profile, intent: Intent) -> Done:
        service = self._service
        if intent.tool == "list_jobs":
            jobs = listing.list_jobs(service, ListJobs(profile.name))
            lines = [
                f"{job.id}: {job.name!r}, {job.kind}, {job.state}, {job.schedule_words}" for job in jobs[:_MOST_LISTED]
            ]
            if len(jobs) > _MOST_LISTED:
                lines.append(f"and {len(jobs) - _MOST_LISTED} more")
            return Done("\n".join(lines) or "No jobs.")
        if intent.tool == "manage_job":
            return self._manage(self._find(profile, intent.arguments["job"]), intent.arguments["action"])
        entry, settings, text = self._read(profile, intent)
        if entry is None:
            return _done("Created", editing.create_job(service, CreateJob(settings, text or "", profile.name)), "")
        before = read_text(entry.path)
        return _done("Changed", editing.edit_job(service, EditJob(entry.id, settings, text, profile.name)), before)

    def _manage(self, entry: Entry, action: str) -> Done:
        service, before, which = self._service, read_text(entry.path), (entry.id, entry.profile.name)
        match action:
            case "pause":
                return _done("Paused", editing.pause_job(service, PauseJob(*which)), before)
            case "resume":
                return _done("Resumed", editing.resume_job(service, ResumeJob(*which)), before)
            case "remove":
                return _done("Removed", editing.remove_job(service, RemoveJob(*which)), before)
            case "run":
                if runs.run_job(service, RunJob(*which)).reason is Reason.OVERLAP:
                    raise Problem("It is running already.")
                return _done("Started", listing.detail(service, entry), before)
            case "show":
                return Done(with_data("", "Its file", before), untrusted=bool(entry.job and entry.job.origin))
        return Done(self._latest_result(entry), untrusted=True)

    def _latest_result(self, entry: Entry) -> str:
        ledger = self._service.desk.ledger
        latest, ended = ledger.newest(1, job=entry.uid), ledger.last_with_output(entry.uid)
        if not latest:
            return "It has not run yet."
        words = f"Its latest run, of {latest[0].scheduled_at:%Y-%m-%d %H:%M}: {wording.outcome(latest[0])}."
        run = latest[0] if latest[0].error or ended is None else ended
        text = runs.get_output(self._service, GetOutput(run.id)).text[:16_000]
        return with_data(words, f"The result of {run.scheduled_at:%Y-%m-%d %H:%M}", text) if text else words

    def _read(self, profile: Profile, intent: Intent) -> tuple[Entry | None, dict[str, Typed], str | None]:
        given: dict[str, Any] = intent.arguments
        settings = {key: as_typed(value) for key, value in (given.get("settings") or {}).items()}
        if forbidden := settings.keys() & NEVER:
            key = min(forbidden)
            raise Problem(f'Only the user can set "{key}", in the job\'s editor.')
        for key, typed in settings.items():
            value = convert(key, typed)
            if key in ("after", "context_from") and any("/" in name for name in value):
                raise Problem("Only the user can link jobs of different profiles.")
        if intent.tool == "update_job":
            entry = self._find(profile, given["job"])
            if entry.error or not (settings or given.get("text")):
                raise entry.error or Problem("There is nothing to change.")
            return entry, settings, given.get("text") or None
        if not given["schedule"].strip():
            raise Problem("The schedule is empty.", 'Ask the user when, or give "manual".')
        kind = given.get("kind", Kind.AGENT)
        settings |= {"name": given["name"], "schedule": given["schedule"], "kind": kind}
        if kind == Kind.SCRIPT:
            return None, {"command": given["text"]} | settings, None
        return None, settings, given["text"]

    def _find(self, profile: Profile, wanted: str) -> Entry:
        if self._service.desk.catalog.split(wanted, profile.name)[0] is not profile:
            raise Problem(f'There is no job "{wanted}" in this profile.')
        return self._service.find(wanted, profile.name)


def _done(verb: str, job: JobDetail, before: str) -> Done:
    gone = verb == "Removed"
    after = "" if gone else read_text(Path(job.path))
    card = JobCard(
        job.uid, job.id, job.schedule_words, None if gone else job.next_run_at, job.output_folder, job.access
    )
    facts = {"id": job.id, "schedule": card.schedule, "next_run": str(card.next_run_at), "warning": job.warning}
    message = Message(
        MessageKind.JOB,
        "" if gone else job.text or str(job.settings.get("command", "")),
        f"{verb} “{job.name}”",
        job=card,
    )
    undo = Undo(Edit(job.id, before, after), job.uid) if before != after else None
    return Done(f"{verb}: {json.dumps(facts, ensure_ascii=False)}", message, undo)


def undo_job_change(service: Service, profile: Profile, uid: int, edit: Edit) -> None:
    """Only what that change touched is put back."""
    if not edit.after:
        editing.restore_job(service, RestoreJob(edit.name, profile.name, uid))
        return
    entry, new = service.find(edit.name, profile.name), CronMd.split(edit.after).job()
    old = CronMd.split(edit.before).job() if edit.before else new
    touched = [key for key in (*FIELDS, "text") if getattr(old, key) != getattr(new, key)]
    if entry.uid != uid or any(getattr(entry.job, key, None) != getattr(new, key) for key in touched):
        raise Problem("The job has been changed since, so it was left as it is.", "Edit it instead.")
    if edit.before:
        changes = {key: as_typed(getattr(old, key)) for key in touched if key != "text"}
        editing.edit_job(service, EditJob(entry.id, changes, old.text if "text" in touched else None, profile.name))
    else:
        editing.remove_job(service, RemoveJob(entry.id, profile.name))
