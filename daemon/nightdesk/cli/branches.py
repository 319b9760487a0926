"""Applying or discarding the branch that a run has left."""

from nightdesk.cli import console
from nightdesk.cli.command import Options, argument, command, positive
from nightdesk.cli.session import Session
from nightdesk.protocol.changes import ApplyBranch, DiscardBranch, Restoration
from nightdesk.protocol.runs import BranchState, GetRun, Run

_RUN = argument("run", metavar="RUN", type=positive, help="a run's number")


@command("apply", _RUN, examples=["apply 12"])
def apply(session: Session, options: Options) -> int:
    """Merge a run's branch into your checkout. On a conflict nothing changes."""
    result = session.call(ApplyBranch(options.run))
    branch = session.call(GetRun(options.run)).branch
    session.show(result, lambda _: _apply_words(result, branch))
    return 1 if result.left_alone else 0


@command("discard", _RUN, examples=["discard 12"])
def discard(session: Session, options: Options) -> None:
    """Delete a run's branch."""
    session.call(DiscardBranch(options.run))
    session.show(session.call(GetRun(options.run)), lambda run: f"Discarded the branch {run.branch}.")


def remark_on_branch(run: Run) -> None:
    if run.branch_state is BranchState.OPEN:
        console.remark(f"Its work is on the branch {run.branch}.")
        console.remark(f"Take it with: nightdesk apply {run.id}    Drop it with: nightdesk discard {run.id}")
    elif run.branch_state:
        console.remark(f"Its branch {run.branch} was {run.branch_state}.")


def _apply_words(result: Restoration, branch: str | None) -> str:
    if result.left_alone:
        lines = [f"  {file.path}: {file.reason}" for file in result.left_alone]
        return "\n".join([f"Nothing was changed, because the branch {branch} conflicts with your checkout:", *lines])
    if not result.restored:
        return f"Your checkout already has all that is on the branch {branch}."
    return "\n".join([f"Applied the branch {branch}:", *(f"  {path}" for path in result.restored)])
