"""What the kinds of run that have a place in the timetable share: a definition on disk, a result file, and delivery."""

import time

from nightdesk.history.outcome import Outcome
from nightdesk.history.results import save_result
from nightdesk.jobs.absence import LASTING
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Run, Status
from nightdesk.runs.active_run import ActiveRun
from nightdesk.runs.delivery import Delivery
from nightdesk.schedules.durations import SECOND

_LOOK_AGAIN_SECONDS = 0.25


class JobRuns:
    def __init__(self, catalog: Catalog, delivery: Delivery) -> None:
        self._catalog, self._delivery = catalog, delivery

    def definition(self, run: ActiveRun[Entry]) -> Job:
        entry = run.subject
        if run.draft:
            return run.draft
        gone_at = time.monotonic() + LASTING / SECOND
        while not self._catalog.refresh(entry.profile, entry.id) and not run.stopped and time.monotonic() < gone_at:
            time.sleep(_LOOK_AGAIN_SECONDS)
        if (job := entry.job) is None:
            raise entry.error or Problem(f"{entry.path} is gone.", "Restore the file.")
        return job

    def keep(self, run: ActiveRun[Entry], outcome: Outcome) -> Outcome:
        if outcome.status is Status.UNKNOWN:
            for half_written in run.subject.output_folder.glob(".*.partial"):
                half_written.unlink()
        never_began = outcome.status is Status.CANCELLED and not run.has_started
        if never_began or outcome.status in (Status.SKIPPED, Status.WAITING, Status.UNKNOWN):
            return outcome
        return save_result(run.subject, outcome)

    def deliver(self, run: ActiveRun[Entry], outcome: Outcome) -> None:
        self._delivery.deliver(run, outcome)

    def subject_of(self, run: Run, profile: Profile) -> Entry:
        return self._catalog.remembered(profile, run.job, run.role)
