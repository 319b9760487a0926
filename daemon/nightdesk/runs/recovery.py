"""Settles what the last daemon left open."""

from functools import partial

from nightdesk.events.chains import pass_on
from nightdesk.history.outcome import Outcome
from nightdesk.jobs.built_in import is_built_in
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.chat import Message, MessageKind
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.job_keys import Kind, Misfire
from nightdesk.protocol.runs import SOURCES, Reason, Run, Status, Trigger
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.delivery import report_actions, report_failure
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import temporary_folder
from nightdesk.runs.runner import Runner
from nightdesk.system.files import remove_whole
from nightdesk.workspace.guarded_files import Guard

CUT_SHORT = "Nightdesk ended unexpectedly during this run, so it is not known how far the run got. It was not repeated."


def recover(desk: Desk, runner: Runner) -> None:
    """A run that never started can still run. One that did may have had effects, so it never does."""
    with desk.database.transaction():
        desk.database.after_commit(partial(_clear_scratch, desk))
        entries = {(entry.profile.name, entry.id): entry for entry in desk.catalog.entries()}
        desk.dreams.recover()
        for run in desk.ledger.unfinished():
            entry = entries.get((run.profile, run.job))
            if is_built_in(run.job) and run.profile in desk.home.profile_names():
                entry = desk.catalog.refresh(desk.settings.profile(run.profile), run.job)
            guard = Guard(desk.home, run.id)
            guard.recover()
            if report := guard.take_report():
                desk.inbox.add(ItemKind.NOTICE, f"Files of {run.job} were set aside", report)
            if entry and (hold := desk.actions.hold_of(run.id)):
                held = ActiveRun(run.id, entry, run.trigger, late=False)
                held.hold = hold
                desk.database.after_commit(partial(runner.park, held))
            elif run.started_at:
                _cut_short(desk, entry, run)
            elif run.trigger is Trigger.TEST:
                desk.ledger.finish(run.id, Outcome(Status.CANCELLED, error="Nightdesk ended before this test."))
            elif entry is None or (entry.job and entry.job.misfire is Misfire.SKIP and run.trigger not in SOURCES):
                desk.ledger.finish(run.id, Outcome(Status.SKIPPED, reason=Reason.MISSED))
            else:
                desk.database.after_commit(partial(runner.enqueue, ActiveRun(run.id, entry, run.trigger, late=True)))


def _cut_short(desk: Desk, entry: Entry | None, run: Run) -> None:
    desk.ledger.finish(run.id, Outcome(Status.UNKNOWN, error=CUT_SHORT))
    desk.actions.run_ended(run.id)
    if entry is None:
        return
    desk.notepads.close_channel(
        entry.uid, run.id, keep=run.trigger is not Trigger.TEST and not (entry.job and entry.job.dry_run)
    )
    for partial_file in entry.output_folder.glob(".*.partial"):
        partial_file.unlink()
    if entry.is_chat:
        desk.chats.add(entry.uid, Message(MessageKind.ERROR, "Nightdesk ended unexpectedly during this reply."))
    elif entry.job and entry.job.kind is Kind.REMINDER:
        # Its inbox item is written with its end, so it is known not to have been delivered.
        desk.inbox.add(ItemKind.REMINDER, entry.name, entry.job.text, entry.uid)
    else:
        if run.trigger is not Trigger.TEST:
            pass_on(desk, entry, run.id, Outcome(Status.UNKNOWN, error=CUT_SHORT))
        report_actions(desk, entry, run.id)
        report_failure(desk, entry, run.id, "was cut short", CUT_SHORT)


def _clear_scratch(desk: Desk) -> None:
    """A held run finds its temporary files again."""
    kept = {temporary_folder(desk.home, run.id) for run in desk.ledger.unfinished()}
    for path in set(desk.home.scratch.glob("*")) - kept:
        remove_whole(path)
