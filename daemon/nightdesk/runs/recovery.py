"""Settles what the last daemon left open."""

import shutil

from nightdesk.jobs.job import Misfire
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.pipeline import LATE_AFTER
from nightdesk.runs.records import ItemKind, Outcome, Reason, Status, Trigger
from nightdesk.runs.runner import Runner
from nightdesk.schedules.zones import to_millis
from nightdesk.system.clock import now

CUT_SHORT = "Nightdesk ended unexpectedly during this run, so it is not known how far the run got. It was not repeated."


def recover(desk: Desk, runner: Runner) -> None:
    """A claimed run never started, so it can still run. A started one may have had effects, so it never does."""
    shutil.rmtree(desk.home.scratch, ignore_errors=True)
    with desk.lock:
        entries = {(entry.profile.name, entry.id): entry for entry in desk.catalog.entries()}
        waiting = []
        with desk.database.transaction():
            for run in desk.ledger.unfinished():
                entry, slot = entries.get((run.profile, run.job)), to_millis(run.scheduled_at)
                skips_late_runs = entry and entry.job and entry.job.misfire is Misfire.SKIP
                if run.status is Status.RUNNING:
                    desk.ledger.finish(run.id, Outcome(Status.UNKNOWN, error=CUT_SHORT))
                    title = f"{entry.name if entry else run.job} was cut short"
                    desk.inbox.add(ItemKind.FAILURE, title, CUT_SHORT, desk.ledger.job_of(run.id), run.id)
                elif run.trigger is Trigger.TEST:
                    desk.ledger.finish(run.id, Outcome(Status.CANCELLED, error="Nightdesk ended before this test."))
                elif entry is None or (skips_late_runs and now() - slot > LATE_AFTER):
                    desk.ledger.finish(run.id, Outcome(Status.SKIPPED, reason=Reason.MISSED))
                else:
                    waiting.append(ActiveRun(run.id, entry, run.trigger, slot))
        for active in waiting:
            runner.enqueue(active)
