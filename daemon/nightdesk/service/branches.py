"""The user's answer to a branch that a run has left."""

from nightdesk.protocol.changes import ApplyBranch, DiscardBranch, Restoration
from nightdesk.service.handlers import handles
from nightdesk.workspace.worktrees.branches import Branches


@handles
def apply_branch(request: ApplyBranch, branches: Branches) -> Restoration:
    return branches.apply(request.run)


@handles
def discard_branch(request: DiscardBranch, branches: Branches) -> None:
    branches.discard(request.run)
