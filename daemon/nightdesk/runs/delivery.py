"""Puts an outcome on record: its file, then its ledger row and inbox item together."""

from itertools import count

from msgspec.structs import replace

from nightdesk.events.chains import pass_on
from nightdesk.events.stored import MOST_FAILURES
from nightdesk.history.outcome import Outcome
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.approvals import ActionState
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.job_keys import Deliver, Job, Kind
from nightdesk.protocol.problems import Fix, Remedies, Remedy, from_os_error
from nightdesk.protocol.runs import SOURCES, Reason, Status
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.gate import mark_seen
from nightdesk.store.room import await_folder, once_there_is_room
from nightdesk.system.clock import local_time, now
from nightdesk.system.files import write_whole
from nightdesk.system.paths import make_folder


def save_output(entry: Entry, outcome: Outcome) -> tuple[Outcome, str | None]:
    """Returns the file's name, or an outcome that says why there is none."""
    if outcome.status in (Status.SKIPPED, Status.WAITING) or entry.is_chat:
        return outcome, None
    text = "\n\n".join(filter(None, (outcome.text.rstrip(), outcome.error))) + "\n" if outcome.error else outcome.text
    try:
        return outcome, once_there_is_room(lambda: _write(entry, text + footer(outcome.note)))
    except OSError as error:
        failure = str(from_os_error(error, "save the result"))
        return replace(outcome, status=Status.FAILED, silent=False, error=f"{failure}\n{text}", text=""), None


def footer(note: str | None) -> str:
    """Ends a result's file."""
    return f"\n\n---\nNote: {note}\n" if note else ""


def _write(entry: Entry, text: str) -> str:
    folder = entry.output_folder
    stem = f"{local_time(now()):%Y-%m-%d_%H-%M-%S}"
    names = (f"{stem}_{number}.md" if number > 1 else f"{stem}.md" for number in count(1))
    await_folder(entry.profile.folder.cron)
    make_folder(folder, inside=entry.profile.folder.cron)
    name = next(name for name in names if not (folder / name).exists())
    write_whole(folder / name, text.encode(errors="replace"))
    return name


def return_events(desk: Desk, run: ActiveRun, outcome: Outcome) -> None:
    """Only a run that completes uses its events up."""
    blocked = bool(outcome.reason and outcome.reason.needs_the_user)
    comes_again = run.trigger in SOURCES and (blocked or outcome.may_be_repeated)
    if outcome.status is not Status.CANCELLED:
        for source in desk.events.sources_of(run.id):
            desk.sources.run_ended(run.entry.uid, source, outcome.error, rest=comes_again)
    if outcome.status is Status.COMPLETED:
        return
    if comes_again:
        desk.events.put_back(run.id)
    elif given_up := desk.events.give_back(run.id, failed=outcome.status is Status.FAILED):
        replay = (Remedy(Fix.REPLAY_EVENT, str(given_up[0])),)
        title, text = f"Events of {run.entry.name} were set aside", f"{MOST_FAILURES} runs have failed with them."
        desk.inbox.add(ItemKind.NOTICE, title, text, run.entry.uid, remedies=replay)


def deliver(desk: Desk, run: ActiveRun, outcome: Outcome) -> None:
    entry, job = run.entry, run.entry.job or Job()
    blocked = bool(outcome.reason and outcome.reason.needs_the_user)
    if blocked or outcome.status is Status.WAITING:
        desk.alert(
            entry,
            outcome.error or outcome.note,
            run.id,
            "is waiting" if not outcome.reason else "can't run",
            outcome.remedies,
        )
    elif run.started and entry.job:
        desk.alert(entry, None)
    if job.kind is Kind.AGENT and outcome.status is not Status.WAITING:
        report_actions(desk, entry, run.id)
    if outcome.status in (Status.COMPLETED, Status.FAILED) or outcome.interrupted or blocked:
        pass_on(desk, entry, run.id, outcome)
    if outcome.reason is Reason.UNCHANGED:
        desk.incidents.recovered(entry.uid)
    elif outcome.status is Status.FAILED:
        report_failure(desk, entry, run.id, "failed", outcome.error or "", outcome.text, outcome.remedies)
    elif outcome.status is Status.COMPLETED:
        mark_seen(desk, run)
        desk.incidents.recovered(entry.uid)
        if not outcome.silent and job.deliver is Deliver.NOTIFY:
            kind = ItemKind.REMINDER if job.kind is Kind.REMINDER else ItemKind.RESULT
            desk.inbox.add(kind, entry.name, outcome.text, entry.uid, run.id)


def report_actions(desk: Desk, entry: Entry, run: int) -> None:
    """These reach the user even if the result is silent or only saved."""
    for state, title in (
        (ActionState.REPORTED, "did something that you watch"),
        (ActionState.STAGED, "has a plan for you"),
    ):
        if actions := desk.actions.of_run(run, state):
            text = "\n".join(
                f"{action.action}{': ' + action.detail[:200] if action.tool == 'shell' else ''}" for action in actions
            )
            desk.inbox.add(ItemKind.NOTICE, f"{entry.name} {title}", text, entry.uid, run)


def report_failure(
    desk: Desk, entry: Entry, run: int, happened: str, error: str, printed: str = "", remedies: Remedies = ()
) -> None:
    # A script that fails with nothing on stderr has usually printed the reason.
    times = desk.incidents.failed(
        entry.uid, run, f"{error}\n{printed.strip()[-500:]}".strip() if ": " not in error else error
    )
    if times and (entry.job or Job()).failure_deliver is Deliver.NOTIFY:
        title = f"{entry.name} {happened}" + (f" again ({times:,} times)" if times > 1 else "")
        desk.inbox.add(ItemKind.FAILURE, title, f"{error}\n{printed}", entry.uid, run, remedies)
