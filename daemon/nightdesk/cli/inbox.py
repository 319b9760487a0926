"""The inbox."""

from msgspec.structs import asdict

from nightdesk.cli.branches import remark_on_branch
from nightdesk.cli.changes import changes_hint
from nightdesk.cli.command import Options, WrongUsage, argument, command, positive, switch
from nightdesk.cli.console import moment
from nightdesk.cli.remedies import followed_by_commands
from nightdesk.cli.session import Session
from nightdesk.cli.tables import table
from nightdesk.protocol.inbox import (
    FinishItem,
    GetItem,
    InboxFilter,
    InboxItem,
    ItemKind,
    ListInbox,
    MarkInbox,
    SnoozeItem,
)
from nightdesk.protocol.runs import GetOutput, GetRun


@command(
    "inbox",
    argument("--job", metavar="JOB", help="only this job's"),
    argument("--search", default="", metavar="WORDS", help="only items with all these words"),
    argument("--kind", action="append", choices=[*map(str, ItemKind)], help="only this kind; repeat it for more"),
    switch("--unread", "only what is unread"),
    argument("--limit", type=positive, default=50, metavar="N", help="how many (50)"),
    examples=["inbox --unread", "inbox show 12", "inbox read --all", "inbox snooze 12 1h", "inbox done 12"],
)
def inbox(session: Session, options: Options) -> None:
    """List results and alerts, newest first. * marks the unread; `inbox show ID` prints one in full."""

    def for_people(items: list[InboxItem]) -> str:
        rows = [
            ("" if i.read else "*", i.id, moment(i.created_at), i.run, i.title, _with_note(i.summary, i)) for i in items
        ]
        narrowed = options.job or options.search or options.kind or options.unread
        empty = "Nothing matches." if narrowed else "The inbox is empty. Results, reminders and failures come here."
        return table(("", "ID", "WHEN", "RUN", "TITLE", "TEXT"), rows, empty, spare=("RUN",))

    wanted = InboxFilter(options.search, tuple(map(ItemKind, options.kind or ())), options.unread, limit=options.limit)
    session.show(session.call(ListInbox(options.job, session.profile, wanted)), for_people)


@command("inbox show", argument("item", metavar="ID", type=positive), examples=["inbox show 12"])
def show(session: Session, options: Options) -> None:
    """Print an item in full. It stays unread until `inbox read`."""
    item = session.call(GetItem(options.item))
    text = item.summary
    if item.run and item.kind in (ItemKind.RESULT, ItemKind.REMINDER, ItemKind.FAILURE):
        output = session.call(GetOutput(item.run)).text
        if output:
            text = followed_by_commands(output, item.remedies)
    run = session.call(GetRun(item.run)) if item.run else None
    shown = f"{item.title}, {moment(item.created_at)}\n\n{_with_note(text, item)}"
    if run and (hint := changes_hint(run)):
        shown = f"{shown.rstrip()}\n\n{hint}"
    session.show(asdict(item) | {"text": text, "changed_files": run.changed_files if run else 0}, lambda _: shown)
    if run:
        remark_on_branch(run)


def _with_note(text: str, item: InboxItem) -> str:
    return f"{text.rstrip()}\n\nNote: {item.note}".lstrip() if item.note else text


@command(
    "inbox read",
    argument("items", metavar="ID", nargs="*", type=positive),
    switch("--all", "every item"),
    examples=["inbox read --all"],
)
def mark_read(session: Session, options: Options) -> None:
    """Mark items as read."""
    if bool(options.items) == options.all:
        raise WrongUsage("give an ID or --all")
    for item in options.items:
        session.call(GetItem(item))  # refuses one that isn't there
    session.call(MarkInbox(options.items or None))
    session.show({"read": options.items or "all"}, lambda _: "Marked as read.")


@command(
    "inbox snooze",
    argument("item", metavar="ID", type=positive),
    argument("until", metavar="WHEN", nargs="?", help='like "1h" or "tomorrow at 9am"; ten minutes if left out'),
    examples=['inbox snooze 12 "tomorrow at 9am"'],
)
def snooze(session: Session, options: Options) -> None:
    """Have an item come back later, with a new notification."""
    item = session.call(SnoozeItem(options.item, options.until))
    session.show(item, lambda item: f"Snoozed until {moment(item.snoozed_until)}.")
    session.mention_stopped_daemon()


@command("inbox done", argument("item", metavar="ID", type=positive), examples=["inbox done 12"])
def done(session: Session, options: Options) -> None:
    """Mark a reminder as done."""
    session.show(session.call(FinishItem(options.item)), lambda _: "Done.")
