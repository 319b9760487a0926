"""Describing jobs and schedules."""

import hashlib
from datetime import datetime
from weakref import WeakKeyDictionary

from msgspec.structs import asdict

from nightdesk.events.source_health import describe_sources
from nightdesk.jobs import due
from nightdesk.jobs.entry import Entry, zone_of
from nightdesk.models.choice import choose_model, has_drifted, model_names
from nightdesk.protocol.job_fields import settings_of
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.jobs import JobDetail, JobInfo, ListJobs, Preview, PreviewSchedule, ShowJob, State
from nightdesk.protocol.problems import Code, Fix, Problem, Remedy
from nightdesk.schedules.durations import DAY, Millis, describe_duration
from nightdesk.schedules.parse import parse_future, parse_timestamp
from nightdesk.schedules.schedule import Interval, Schedule
from nightdesk.schedules.zones import to_datetime
from nightdesk.service.state import Service, handles
from nightdesk.system.clock import local_time, local_zone, now
from nightdesk.system.files import fingerprint
from nightdesk.workspace import script_trust
from nightdesk.workspace.access import describe_access

RECENT = 10
MAX_PREVIEW = 1000
_SUMMARIES: WeakKeyDictionary[Entry, tuple[object, JobInfo]] = WeakKeyDictionary()


@handles
def list_jobs(service: Service, request: ListJobs) -> list[JobInfo]:
    profile = request.profile and service.desk.settings.profile(request.profile)
    with service.desk.lock:
        entries = service.desk.catalog.entries()
    chosen = [
        entry
        for entry in entries
        if (not profile or entry.profile is profile) and (request.uids is None or entry.uid in request.uids)
    ]
    desk = service.desk
    settings = {each.name: fingerprint(each.folder.settings) for each in desk.settings.profiles()}
    surroundings = settings, fingerprint(desk.home.config), str(local_zone()), desk.all_paused_until
    ordered = sorted(chosen, key=lambda entry: (entry.profile.name, entry.id))
    return [_remembered_summary(service, entry, surroundings) for entry in ordered]


def _remembered_summary(service: Service, entry: Entry, surroundings: object) -> JobInfo:
    """Working out a next run is most of the cost of a long list, and few jobs change between two."""
    moment = now()
    pauses = entry.state.paused_until > moment, service.desk.all_paused_until > moment
    basis = service.desk.changes.count(entry.uid), entry.state, entry.stamp, entry.id, pauses, surroundings
    if service.active_run(entry):
        return summary(service, entry)
    if entry not in _SUMMARIES or _SUMMARIES[entry][0] != basis or _SUMMARIES[entry][1].active_run:
        _SUMMARIES[entry] = basis, summary(service, entry)
    return _SUMMARIES[entry][1]


@handles
def show_job(service: Service, request: ShowJob) -> JobDetail:
    return detail(service, service.find(request.job, request.profile))


@handles
def preview_schedule(service: Service, request: PreviewSchedule) -> Preview:
    if not 1 <= request.count <= MAX_PREVIEW:
        raise Problem("The count is out of range.", f"Ask for 1 to {MAX_PREVIEW} times.")
    if request.schedule.strip().lower() == "manual":
        return Preview(schedule_words(None), [])
    zone = zone_of(request.timezone)
    start = parse_timestamp(request.start, zone) if request.start else now()
    schedule = parse_future(request.schedule, zone, start)
    return Preview(schedule_words(schedule), schedule.upcoming(start, request.count))


def summary(service: Service, entry: Entry) -> JobInfo:
    desk, job, state, schedule = service.desk, entry.job, entry.state, entry.schedule
    active, recent = service.active_run(entry), desk.ledger.recent_outcomes(entry.uid, RECENT)
    resumes = due.paused_until(entry, desk.all_paused_until)
    next_due = desk.next_run(entry)
    model, drift = _model(service, entry)
    return JobInfo(
        id=entry.id,
        name=entry.name,
        profile=entry.profile.name,
        kind=state.kind,
        schedule=state.schedule,
        enabled=state.enabled,
        next_run_at=to_datetime(next_due, schedule.zone) if next_due and schedule else None,
        last_status=recent[0][0] if recent else None,
        last_reason=recent[0][1] if recent else None,
        model=model,
        error=str(entry.error) if entry.error else drift or (None if state.file_broken else state.alerted),
        remedies=entry.error.remedies
        if entry.error
        else (Remedy(Fix.SETTLE_DRIFT, entry.profile.name),)
        if drift
        else state.remedies,
        path=str(entry.path),
        uid=entry.uid,
        state=State.RUNNING
        if active and not active.waiting
        else _resting_state(service, entry, next_due, drifted=bool(drift)),
        schedule_words=schedule_words(due.timetable(entry, active_only=True), state.repeat, state.jitter, job)
        if job or schedule
        else "Not known",
        paused_until=pause_end(resumes),
        paused_alone=state.paused_until > now(),
        drifted=bool(drift),
        monitored=bool(job and job.has_monitor),
        manual_run=bool(job and job.manual_run),
        sandbox=job.sandbox if job else True,
        active_run=active.id if active else None,
        recent=[status for status, _ in recent],
    )


def detail(service: Service, entry: Entry) -> JobDetail:
    job, access, warning, info = entry.job, "", None, asdict(summary(service, entry))
    try:
        if job:
            access = describe_access(job, entry.folder, entry.profile)
        if job and job.kind is Kind.AGENT:
            choose_model(job, entry.profile, service.desk.settings, entry.state)
    except Problem as error:
        warning, info["remedies"] = str(error), info["remedies"] or error.remedies
    if service.engine and service.engine.life.stopping:
        warning = "Nightdesk is stopping, so nothing will fire until it is started again."
    return JobDetail(
        **info,
        text=job.text if job else "",
        settings=settings_of(job) if job else {},
        access=access,
        output_folder=str(entry.output_folder),
        revision=revision(entry),
        warning=warning,
        last_30_days=service.desk.ledger.totals(entry.uid, now() - 30 * DAY),
        changed_script=_script_to_accept(service, entry),
    )


def _script_to_accept(service: Service, entry: Entry) -> str | None:
    """One that blocks its job, or whose guards were in the way of its last run."""
    blocked = entry.state.alerted and script_trust.is_privileged(entry.job)
    hindered = any(
        remedy.fix is Fix.ACCEPT_SCRIPT for run in service.desk.ledger.last_ended(entry.uid) for remedy in run.remedies
    )
    script = script_trust.changed_script(entry) if blocked or hindered else None
    return str(script) if script else None


def revision(entry: Entry) -> str:
    return hashlib.sha256(repr(entry.job or entry.stamp).encode()).hexdigest()[:16]


def schedule_words(
    schedule: Schedule | None, repeat: int | None = None, jitter: Millis = 0, job: Job | None = None
) -> str:
    events = ", and ".join(describe_sources(job).values())
    if schedule is None:
        return events[:1].upper() + events[1:] or "Only when run by hand"
    elsewhere = str(schedule.zone) != str(local_zone()) and not isinstance(schedule, Interval)
    parts = [schedule.describe() + (f" ({schedule.zone})" if elsewhere else "")]
    parts += ["once" if repeat == 1 else f"{repeat:,} times"] if repeat else []
    parts += [f"up to {describe_duration(jitter)} later"] if jitter else []
    return ", ".join(parts + [f"and {events}"] * bool(events))


def pause_end(until: Millis) -> datetime | None:
    return local_time(until) if now() < until < due.FOREVER else None


def _resting_state(service: Service, entry: Entry, next_due: Millis | None, *, drifted: bool) -> State:
    if entry.job is None:
        return State.BROKEN
    listens, finished = (
        bool(describe_sources(entry.job)),
        next_due is None and due.is_finished(entry, service.desk.all_paused_until),
    )
    if finished and not (listens or service.active_run(entry)):
        return State.FINISHED
    if service.desk.is_paused(entry):
        return State.PAUSED
    if drifted or (entry.state.alerted and not entry.state.file_broken):
        return State.BLOCKED
    return State.SCHEDULED if entry.schedule and not finished else State.LISTENING if listens else State.MANUAL


def _model(service: Service, entry: Entry) -> tuple[str | None, str | None]:
    """Its model's name, and the words about its drift, if it has drifted."""
    if entry.job is None or entry.job.kind is not Kind.AGENT:
        return None, None
    name, facts = None, (entry.job, entry.profile, service.desk.settings, entry.state)
    try:
        name = model_names(*facts)[1]
        if has_drifted(entry.job, entry.profile, entry.state):
            choose_model(*facts)
    except Problem as error:
        return name, str(error) if error.code is Code.MODEL_DRIFT else None
    return name, None
