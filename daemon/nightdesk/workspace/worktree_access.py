"""What a run sees of its private checkout, and of the user's."""

import os
from dataclasses import replace
from pathlib import Path

from nightdesk.protocol.problems import Problem
from nightdesk.sandbox.grants import Grant
from nightdesk.sandbox.places import inside, is_program, real
from nightdesk.sandbox.reach import StandIn
from nightdesk.workspace.access import Access
from nightdesk.workspace.worktrees.checkout import Checkout
from nightdesk.workspace.worktrees.environment import base_python, editable_folders
from nightdesk.workspace.worktrees.repository import Repository


def access_in(checkout: Checkout, repository: Repository, access: Access) -> Access:
    """The job's access, with the checkout in the place of the user's."""
    workdir = checkout.files / real(access.workdir).relative_to(checkout.top)
    if not os.path.isdir(workdir) or real(workdir) != workdir:
        raise Problem(f"Nothing in {access.workdir} is committed.", "Commit it, or choose another.", field="workdir")
    own, *others = access.grants
    users = (repository.top, repository.common)
    kept = [grant for grant in others if not any(inside(real(grant.path), folder) for folder in users)]
    # A writable folder around the repository must not reach into it.
    covered = [folder for folder in users if any(inside(folder, real(grant.path)) for grant in kept)]
    read = [*covered, *(part for venv in _lent(checkout) for part in base_python(venv) if not is_program(part))]
    mounts = {checkout.files / source.relative_to(checkout.top): source for source in _lent(checkout)}
    if checkout.objects:
        mounts[checkout.objects_mount] = Path(checkout.objects)
    if not checkout.uses_mounts:
        read += mounts.values()
    grants = [replace(own, path=path) for path in dict.fromkeys((workdir, checkout.files))]
    grants += [*kept, *(Grant(path, False, "worktree") for path in read)]
    stand_in = StandIn(checkout.files, checkout.top, tuple(mounts.items()), checkout.uses_mounts)
    return replace(access, workdir=workdir, grants=tuple(grants), stand_in=stand_in)


def variables_in(checkout: Checkout) -> dict[str, str]:
    """Without mounts, an editable install names the user's folder, so the checkout has to come before it."""
    venvs = [path for path in _lent(checkout) if os.path.isfile(path / "pyvenv.cfg")]
    if checkout.uses_mounts or not venvs:
        return {}
    folders = [*(folder for venv in venvs for folder in editable_folders(venv, checkout.top)), checkout.top]
    moved = (str(checkout.files / folder.relative_to(checkout.top)) for folder in dict.fromkeys(folders))
    return {"PYTHONPATH": os.pathsep.join(moved)}


def _lent(checkout: Checkout) -> list[Path]:
    """A link grants nothing: another job could have made it."""
    names = checkout.borrowed
    if checkout.uses_mounts:  # a mount must not follow a link that the run has left in its place
        names = [name for name in names if real(checkout.files / name) == checkout.files / name]
    sources = [checkout.top / name for name in names]
    return [source for source in sources if real(source) == source and os.path.exists(source)]
