"""Approvals and plans."""

from nightdesk.cli.command import Options, WrongUsage, argument, command, positive, switch
from nightdesk.cli.console import report_error
from nightdesk.cli.session import Session
from nightdesk.protocol.approvals import Action, ActionState, DecideAction, ListActions
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.wording import job_label, visible

_WHICH = (
    argument("actions", metavar="ID", nargs="*", type=positive),
    argument("--run", type=positive, metavar="RUN", help="all that this run has open, such as its whole plan"),
)


@command(
    "approvals",
    switch("--refused", "also what runs were refused, which you can grant for next time"),
    argument("--run", type=positive, metavar="RUN", help="all of one run's, whatever became of them"),
    examples=["approvals", "approvals approve 4 --always", "approvals deny 4"],
)
def approvals(session: Session, options: Options) -> None:
    """List what waits for your approval, and the plans of dry runs."""
    found = session.call(ListActions(options.run, options.refused, session.profile))
    session.show(found, lambda _: "\n\n".join(map(describe_action, found)) or "Nothing waits for you.")


@command("approvals approve", *_WHICH, switch("--always", "and save it on the job"), examples=["approvals approve 4"])
def approve(session: Session, options: Options) -> int:
    """Let a waiting run go on, or apply a step of a plan."""
    return _decide(session, options, DecideAction(0, "always" if options.always else "once"))


@command("approvals deny", *_WHICH, examples=["approvals deny 4"])
def deny(session: Session, options: Options) -> int:
    """Let a waiting run go on without the action, or drop a step of a plan."""
    return _decide(session, options, DecideAction(0, "deny"))


def _decide(session: Session, options: Options, how: DecideAction) -> int:
    if bool(options.actions) == bool(options.run):
        raise WrongUsage("give an ID or --run")
    of_run = session.call(ListActions(options.run)) if options.run else []
    chosen = options.actions or [a.id for a in of_run if a.state in (ActionState.PENDING, ActionState.STAGED)]
    decided = []
    for action in chosen:
        try:
            decided.append(session.call(DecideAction(action, how.answer)))
        except Problem as error:
            if len(chosen) == 1:
                raise
            report_error(error)
    one = len(options.actions) == 1
    words = "\n".join(f"{a.state.capitalize()}: {visible(a.action)}" for a in decided)
    session.show(decided[0] if one else decided, lambda _: words if chosen else f"Run {options.run} has nothing open.")
    session.mention_stopped_daemon()
    return 0 if len(decided) == len(chosen) else 1


def describe_action(action: Action) -> str:
    lines = [
        *visible(action.detail).splitlines(),
        *([f"With --always: {visible(action.offer)}"] if action.offer else []),
    ]
    asker = job_label(action.job, action.role)
    return "\n    ".join([f"{action.id}  {asker}, run {action.run}, {action.state}: {visible(action.action)}", *lines])
