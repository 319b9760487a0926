"""Makes a database that came from a backup safe to go on from."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from nightdesk.jobs import due
from nightdesk.runs.records import ItemKind, Outcome, Status
from nightdesk.store.backups import RESTORED_UNTIL, RESTORED_WHY
from nightdesk.system.clock import now

if TYPE_CHECKING:
    from nightdesk.runs.desk import Desk

LOST = "The record of this was lost when the database was restored from a backup. It was not repeated."


def write_off_the_gap(desk: "Desk") -> None:
    """What was due after the backup may have run already, so it goes on record as unknown and never runs."""
    until = desk.database.fact(RESTORED_UNTIL)
    if until is None:
        return
    with desk.database.transaction():
        for run in desk.ledger.unfinished():
            desk.ledger.finish(run.id, Outcome(Status.UNKNOWN, error=LOST))
            desk.actions.run_ended(run.id)
        for entry in desk.catalog.entries(built_in=True):
            if span := due.unaccounted(entry, desk.all_paused_until, min(until, now())):
                desk.ledger.write_off(entry.uid, span, LOST)
                fired = entry.state.fired + span.size if entry.state.repeat else 0
                desk.catalog.save(entry, replace(due.accounted(entry, span), fired=fired))
        desk.events.set_all_aside()
        desk.inbox.mark_announced()
        desk.inbox.add(ItemKind.ALERT, "History was restored", desk.database.fact(RESTORED_WHY))
        desk.database.write("DELETE FROM facts WHERE name IN (?, ?)", (RESTORED_UNTIL, RESTORED_WHY))
