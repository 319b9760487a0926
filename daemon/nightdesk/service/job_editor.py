"""Makes and changes jobs. Bad input is refused before anything is written, and with no lock held."""

from collections.abc import Mapping
from pathlib import Path

from nightdesk.inbox.job_alerts import JobAlerts
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.cron_md import CronMd
from nightdesk.jobs.definition import make_job
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.ids import name_from
from nightdesk.jobs.new_jobs import NewJobs, id_for
from nightdesk.jobs.scripts import is_privileged
from nightdesk.jobs.timing import TIMING_KEYS, planned
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.job_fields import Typed, as_typed
from nightdesk.protocol.problems import Problem
from nightdesk.runs.timetable import Timetable
from nightdesk.schedules.schedule import Once
from nightdesk.service.job_checks import JobChecks, kept_schedule
from nightdesk.service.job_views import revision
from nightdesk.system.clock import now
from nightdesk.system.files import read_text, write_whole
from nightdesk.system.paths import JOB_FILE
from nightdesk.workspace import script_trust


class JobEditor:
    def __init__(
        self, catalog: Catalog, new_jobs: NewJobs, checks: JobChecks, timetable: Timetable, alerts: JobAlerts
    ) -> None:
        self._catalog, self._new_jobs, self._checks = catalog, new_jobs, checks
        self._timetable, self._alerts = timetable, alerts

    def create(self, profile: Profile, settings: Mapping[str, Typed], text: str) -> Entry:
        job = make_job(settings, text)
        name = job.name or name_from(job.text.strip() or Path(job.script or "").stem or job.command or "")
        complete = {**settings, "name": name, "kind": as_typed(job.kind), **planned(job, now())[1]}
        file = CronMd.new(complete, _with_line_end(job.text))
        definition = file.encode()
        self._checks.check(file.job(), profile.folder.jobs / id_for(profile, name), profile)
        return self._new_jobs.add(profile, name, definition)

    def duplicate(self, entry: Entry) -> Entry:
        if entry.job is None or (is_privileged(entry.job) and script_trust.changed_script(entry)):
            raise entry.error or Problem("Its script has changed.", "Read and accept it before you copy the job.")
        name = f"{entry.name} copy"
        changes: dict[str, Typed] = {"name": name, "enabled": "false", "imported_from": ""}
        if isinstance(entry.schedule, Once):
            changes["schedule"] = entry.schedule.absolute_text() if entry.schedule.at > now() else ""
        definition = CronMd.split(read_text(entry.path)).changed(changes).encode()
        return self._new_jobs.add(entry.profile, name, definition, {".": entry.folder})

    def pause(self, entry: Entry) -> None:
        self.rewrite(entry, {"enabled": "false"})

    def resume(self, entry: Entry) -> None:
        self.rewrite(entry, {"enabled": "true"})
        if entry.state.paused_until > now():
            self._timetable.pause_until(entry, now())

    def rewrite(
        self, entry: Entry, changes: Mapping[str, Typed], text: str | None = None, *, opened_at: str | None = None
    ) -> None:
        """`opened_at` is the revision that the user saw. If another edit comes between, this one is made anew."""
        while True:
            with self._catalog.steady:
                self._catalog.refresh(entry.profile, entry.id)
                if opened_at not in (None, revision(entry)):
                    raise Problem(f"{JOB_FILE} has changed since it was opened.", "Load it again.", field="revision")
                stored = read_text(entry.path)
            before = CronMd.split(stored)
            file = self._checked(entry, before, changes, text)
            if file == before:
                return
            with self._catalog.steady:
                if read_text(entry.path) == stored:
                    write_whole(entry.path, file.encode())
                    self._catalog.refresh(entry.profile, entry.id, force=True)
                    if changes.keys() != {"enabled"} and entry.job:
                        self._alerts.withdraw(entry)  # the next run says whether the obstacle is still there
                    return

    def _checked(self, entry: Entry, before: CronMd, changes: Mapping[str, Typed], text: str | None) -> CronMd:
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
        self._checks.check(job, entry.folder, entry.profile, changes)
        return file


def _with_line_end(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"
