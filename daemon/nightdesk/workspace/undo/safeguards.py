"""Steps that look right one by one, but would together lose data."""

import os
from collections import defaultdict

from nightdesk.workspace.undo.states import is_within
from nightdesk.workspace.undo.steps import FileStep
from nightdesk.workspace.undo.summary import repository_of

_USED_SINCE = "The repository has been used since."


def keep_what_may_be_the_only_copy(steps: list[FileStep]) -> None:
    """A file that can't be brought back may only have been moved, to a path that is about to be cleared."""
    lost = {
        (step.target.size, step.target.modified_ns)
        for step in steps
        if step.obstacle and step.target and step.target.content is None
    }
    for step in steps:
        if step.is_due and step.found and step.found.is_file and (step.found.size, step.found.modified_ns) in lost:
            step.obstacle = "It may be the only copy of a file that was moved."


def keep_repositories_whole(steps: list[FileStep], since_ns: int) -> None:
    """Half an undo would break one. And a later commit, stash or branch may need the objects that the run added."""
    by_repository = defaultdict[bytes, list[FileStep]](list)
    for step in steps:
        if repository := repository_of(step.path):
            by_repository[repository].append(step)
    for repository, inside in by_repository.items():
        objects, index = os.path.join(repository, b"objects"), os.path.join(repository, b"index")
        blocked = [step for step in inside if step.obstacle]
        if any(step.path != index for step in blocked):
            for step in inside:
                brings_back_an_object = step.found is None and is_within(step.path, objects)
                if step.is_due and not brings_back_an_object:
                    step.obstacle = _USED_SINCE
        elif blocked or _has_other_news(repository, {step.path for step in inside}, since_ns):
            is_new = inside[0].path == repository and inside[0].target is None
            for step in inside:
                if step.is_due and is_new:
                    step.obstacle = _USED_SINCE
                elif step.is_due and step.target is None and is_within(step.path, objects):
                    step.is_done = True  # git clears it away in time, if nothing needs it


def _has_other_news(repository: bytes, own: set[bytes], since_ns: int) -> bool:
    if os.path.islink(repository):
        return False
    for folder, subfolders, names in os.walk(repository):
        if folder == repository and b"objects" in subfolders:
            subfolders.remove(b"objects")
        for path in (os.path.join(folder, name) for name in names):
            if path not in own and os.path.lexists(path) and os.lstat(path).st_mtime_ns > since_ns:
                return True
    return False
