"""Makes a database that came from a backup safe to go on from."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from nightdesk.history.outcome import Outcome
from nightdesk.jobs import due
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.job_keys import Kind
from nightdesk.protocol.runs import Status, Trigger
from nightdesk.schedules.schedule import Once
from nightdesk.store.backups import RESTORED_UNTIL, RESTORED_WHY
from nightdesk.system.clock import local_time, now

if TYPE_CHECKING:
    from nightdesk.runs.desk import Desk

LOST = "The record of this was lost when the database was restored from a backup. It was not repeated."


def write_off_the_gap(desk: "Desk") -> None:
    """What was due after the backup may have run already, so it goes on record as unknown and never runs."""
    until = desk.database.fact(RESTORED_UNTIL)
    if until is None:
        return
    with desk.database.transaction():
        unfinished = desk.ledger.unfinished()
        cut_short = {(run.profile, run.job) for run in unfinished if run.trigger is Trigger.SCHEDULE}
        passed_over = []
        for run in unfinished:
            desk.ledger.finish(run.id, Outcome(Status.UNKNOWN, error=LOST))
            desk.actions.run_ended(run.id)
        for entry in desk.catalog.entries(built_in=True):
            if span := due.unaccounted(entry, desk.all_paused_until, min(until, now())):
                desk.ledger.write_off(entry.uid, span, LOST)
                fired = entry.state.fired + span.size if entry.state.repeat else 0
                desk.catalog.save(entry, replace(due.accounted(entry, span), fired=fired))
            if span or (entry.profile.name, entry.id) in cut_short:
                passed_over.append(entry)
        desk.events.set_all_aside()
        desk.inbox.mark_announced()
        desk.inbox.add(ItemKind.ALERT, "History was restored", desk.database.fact(RESTORED_WHY))
        for entry in passed_over:
            _name_if_one_shot(desk, entry)
        desk.database.write("DELETE FROM facts WHERE name IN (?, ?)", (RESTORED_UNTIL, RESTORED_WHY))


def _name_if_one_shot(desk: "Desk", entry: Entry) -> None:
    """A one-shot has no next time. A reminder's words come without a run, which could start its followers twice."""
    if not isinstance(entry.schedule, Once):
        return
    at = local_time(entry.schedule.at)
    when = f"{at.day} {at:%B %Y at %H:%M}"
    if entry.job and entry.job.kind is Kind.REMINDER:
        text = (
            f"{entry.job.text.strip()}\n\nLate: it was due on {when}. The restored history doesn't say if you saw it."
        )
        desk.inbox.add(ItemKind.REMINDER, entry.name, text, entry.uid)
    else:
        text = (
            f"It was due once, on {when}, and the restored history doesn't say if it ran. "
            "If it didn't, run it by hand or give it a new time."
        )
        desk.inbox.add(ItemKind.FAILURE, f"{entry.name} may not have run", text, entry.uid)
