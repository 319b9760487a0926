"""Making, changing, pausing and removing jobs. Bad input is refused before anything is written."""

from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec.structs import replace

from nightdesk.events.chains import check_chain
from nightdesk.jobs.catalog import schedule_of
from nightdesk.jobs.cron_md import CronMd
from nightdesk.jobs.definition import make_job
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.ids import name_from
from nightdesk.jobs.timing import TIMING_KEYS, planned
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.job_fields import FIELDS, Typed, as_typed
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.jobs import (
    CreateJob,
    DuplicateJob,
    EditJob,
    JobDetail,
    PauseJob,
    ReadScript,
    RemoveJob,
    RestoreJob,
    ResumeJob,
    TrustScript,
)
from nightdesk.protocol.problems import Problem
from nightdesk.runs.desk import Desk
from nightdesk.runs.needs import NEEDS_KEYS, find_needs
from nightdesk.schedules.durations import parse_duration
from nightdesk.schedules.schedule import Once, Schedule
from nightdesk.service.listing import detail, revision
from nightdesk.service.state import Service, handles
from nightdesk.system.clock import now
from nightdesk.system.files import MAX_TEXT_BYTES, read_text, write_whole
from nightdesk.system.paths import JOB_FILE
from nightdesk.system.text import decode
from nightdesk.workspace import script_trust
from nightdesk.workspace.access import watched_folders


@handles
def create_job(service: Service, request: CreateJob) -> JobDetail:
    desk = service.desk
    profile = desk.settings.profile(request.profile)
    job = make_job(request.settings, request.text)
    name = job.name or name_from(job.text.strip() or Path(job.script or "").stem or job.command or "")
    settings = {**request.settings, "name": name, "kind": as_typed(job.kind), **planned(job, now())[1]}
    file = CronMd.new(settings, _with_line_end(job.text))
    data = file.encode()
    with desk.lock:
        check_needs(desk, file.job(), profile.folder.jobs / desk.free_id(profile, name), profile, FIELDS)
        return detail(service, desk.add_job(profile, name, data))


@handles
def duplicate_job(service: Service, request: DuplicateJob) -> JobDetail:
    desk = service.desk
    with desk.lock:
        entry = service.find(request.job, request.profile)
        if entry.job is None or (script_trust.is_privileged(entry.job) and script_trust.changed_script(entry)):
            raise entry.error or Problem("Its script has changed.", "Read and accept it before you copy the job.")
        name, profile = f"{entry.name} copy", entry.profile
        changes: dict[str, Typed] = {"name": name, "enabled": "false", "imported_from": ""}
        if isinstance(entry.schedule, Once):
            changes["schedule"] = entry.schedule.absolute_text() if entry.schedule.at > now() else ""
        definition = CronMd.split(read_text(entry.path)).changed(changes).encode()
        return detail(service, desk.add_job(profile, name, definition, {".": entry.folder}))


@handles
def edit_job(service: Service, request: EditJob) -> JobDetail:
    with service.desk.lock:
        entry = service.find(request.job, request.profile)
        if request.revision not in (None, revision(entry)):
            raise Problem(f"{JOB_FILE} has changed since it was opened.", "Load it again.", field="revision")
        rewrite(service.desk, entry, request.settings, request.text)
        return detail(service, entry)


@handles
def pause_job(service: Service, request: PauseJob) -> JobDetail:
    with service.desk.lock:
        entry = service.find(request.job, request.profile)
        if request.duration:
            service.desk.pause_until(entry, now() + parse_duration(request.duration))
        else:
            rewrite(service.desk, entry, {"enabled": "false"})
        return detail(service, entry)


@handles
def resume_job(service: Service, request: ResumeJob) -> JobDetail:
    with service.desk.lock:
        entry = service.find(request.job, request.profile)
        rewrite(service.desk, entry, {"enabled": "true"})
        if entry.state.paused_until > now():
            service.desk.pause_until(entry, now())
        return detail(service, entry)


@handles
def remove_job(service: Service, request: RemoveJob) -> JobDetail:
    desk = service.desk
    while True:
        with desk.lock:
            entry = service.find(request.job, request.profile)
            active = service.active_run(entry)
            if active is None:
                removed = detail(service, entry)
                with desk.database.transaction():
                    desk.leaving_schedule(entry)
                    # Its time in the trash counts as a pause.
                    desk.catalog.save(entry, replace(entry.state, enabled=False))
                    desk.discard(entry.profile, entry.id)
                return removed
            service.live().runner.cancel(active, "The job was removed.")
        active.wait()


@handles
def restore_job(service: Service, request: RestoreJob) -> JobDetail:
    desk = service.desk
    with desk.lock:
        profile, wanted = desk.catalog.split(request.job, request.profile)
        return detail(service, _reloaded(desk, profile, desk.restore(profile, wanted, request.uid)))


@handles
def trust_script(service: Service, request: TrustScript) -> JobDetail:
    with service.desk.database.transaction():
        entry = service.find(request.job, request.profile)
        service.desk.catalog.save(entry, script_trust.accepted(entry))
        service.desk.alert(entry, None)
        return detail(service, entry)


@handles
def read_script(service: Service, request: ReadScript) -> str:
    script = script_trust.changed_script(service.find(request.job, request.profile))
    if script is None:
        raise Problem("No script of this job waits to be accepted.")
    with script.open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise Problem(f"{script} is too large to show here.", "Read it in an editor.")
    return decode(data)


def rewrite(desk: Desk, entry: Entry, changes: Mapping[str, Typed], text: str | None = None) -> None:
    before = CronMd.split(read_text(entry.path))
    if entry.job and text and not entry.job.text.strip():
        changes = {"kind": as_typed(entry.job.kind), **changes}  # a note must not make a script an agent job
    file = before.changed(changes, None if text is None else _with_line_end(text))
    try:
        job = file.job()
    except Problem as error:
        raise error if entry.job else file.locate(error) from None
    if entry.job is None and changes.keys() == {"enabled"} and entry.error:
        raise entry.error
    rearmed = "schedule" in changes and isinstance(entry.schedule, Once)
    if rearmed or any(key in changes and getattr(job, key) != getattr(entry.state, key) for key in TIMING_KEYS):
        _, absolute = planned(job, now(), None if rearmed else kept_schedule(entry, job))
        file = file.changed({key: typed for key, typed in absolute.items() if key in changes})
    check_needs(desk, job, entry.folder, entry.profile, changes)
    if file != before:
        write_whole(entry.path, file.encode())
        with desk.database.transaction():
            _reloaded(desk, entry.profile, entry.id)
            if changes.keys() != {"enabled"} and entry.job:
                desk.alert(entry, None)  # the next run says whether the obstacle is still there


def kept_schedule(entry: Entry | None, job: Job) -> Schedule | None:
    """The entry's schedule, with its anchor, if `job` leaves its text as it is."""
    if entry is None or job.schedule != entry.state.schedule:
        return None
    return schedule_of(replace(entry.state, timezone=job.timezone))


def check_needs(desk: Desk, job: Job, folder: Path, profile: Profile, changed: Collection[str]) -> None:
    """Only what is being changed: a job whose folder has gone can still be paused."""
    if job.kind is not Kind.REMINDER and NEEDS_KEYS.intersection(changed):
        find_needs(desk, job, folder, profile)
    if "watch" in changed:
        watched_folders(job, profile, desk.home)
    if "after" in changed:
        check_chain(desk, profile, folder.name, job.after)
    if job.provider and "provider" in changed:
        desk.settings.provider(job.provider)


def _reloaded(desk: Desk, profile: Profile, job_id: str) -> Entry:
    entry = desk.catalog.refresh(profile, job_id, force=True)
    if entry is None:
        raise Problem(f'The folder of "{job_id}" has no {JOB_FILE}.', f"Look in {profile.folder.jobs}.")
    return entry


def _with_line_end(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"
