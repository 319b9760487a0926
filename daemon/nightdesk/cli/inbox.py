"""The inbox."""

from nightdesk.api.requests import ListInbox, MarkInbox
from nightdesk.cli.command import Options, WrongUsage, argument, command, positive, switch
from nightdesk.cli.console import moment, table
from nightdesk.cli.session import Session
from nightdesk.runs.records import InboxItem


@command(
    "inbox",
    argument("--job", metavar="JOB", help="only this job's"),
    switch("--unread", "only what is unread"),
    argument("--limit", type=positive, default=50, metavar="N", help="how many (50)"),
    examples=["inbox --unread", "inbox read --all"],
)
def inbox(session: Session, options: Options) -> None:
    """List results and alerts, newest first. * marks the unread; `output RUN` prints one in full."""

    def for_people(items: list[InboxItem]) -> str:
        rows = [("*" * (not i.read), i.id, moment(i.created_at), i.run, i.title, i.summary) for i in items]
        return table(("", "ID", "WHEN", "RUN", "TITLE", "TEXT"), rows, "Nothing here.")

    session.show(session.call(ListInbox(options.job, session.profile, options.unread, options.limit)), for_people)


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
    session.call(MarkInbox(options.items or None))
    session.show({"read": options.items or "all"}, lambda _: "Marked as read.")
