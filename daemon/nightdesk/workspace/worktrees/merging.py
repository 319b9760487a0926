"""Merges a run's branch into the user's checkout: all of it, or nothing."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nightdesk.protocol.changes import LeftAlone, Restoration
from nightdesk.protocol.problems import Problem
from nightdesk.workspace.worktrees.differences import changes_between, shown_path
from nightdesk.workspace.worktrees.git import GitFailed, new_repository
from nightdesk.workspace.worktrees.repository import Repository, repository_at

CONFLICT = "Your commits and the run have both changed it."
UNCOMMITTED = "It has changes that you have not committed."
IN_THE_WAY = "A file that git doesn't track is in its place."
FILTERED = "It goes through a git filter, which Nightdesk never runs. Merge the branch yourself."
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply")


def merge(repository: Repository, branch: str, base: str, tip: str, scratch: Path) -> Restoration:
    git, head = repository.git, repository.head()
    if any(os.path.exists(repository.git_folder / name) for name in _UNDER_WAY):
        raise Problem(f"A merge, rebase or bisection is under way in {repository.top}.", "Finish it first.")
    if git.is_ancestor(tip, head):
        return Restoration([], [])
    merged = tip
    if not (git.is_ancestor(base, head) and git.is_ancestor(head, tip)):
        with TemporaryDirectory(dir=scratch, prefix="merge-") as folder:
            merged, conflicts = _merge_aside(repository, branch, base, head, tip, Path(folder, "files"))
        if conflicts:
            return _refusal(repository, dict.fromkeys(conflicts, CONFLICT))
    if obstacles := _obstacles(repository, head, merged):
        return _refusal(repository, obstacles)
    changed = [change.path for change in changes_between(repository, head, merged)]
    git.run("read-tree", "-m", "-u", head, merged)
    # The config is read again, since it may include a file that has just changed.
    git = repository_at(repository.top).git
    try:
        git.run("update-ref", "-m", f"nightdesk: apply {branch}", "HEAD", merged, head)
    except GitFailed:
        git.run("read-tree", "-m", "-u", merged, head)
        raise
    return Restoration(changed, [])


def _merge_aside(
    repository: Repository, branch: str, base: str, head: str, tip: str, folder: Path
) -> tuple[str, list[str]]:
    """In a repository that has no merge drivers. Returns the new commit, or the names that conflict."""
    if repository.git.is_ancestor(base, head):
        start, parents = repository.git.text("merge-base", head, tip), ["-p", head, "-p", tip]
        message = f"Merge branch '{branch}'"
    else:
        # The user has rebased or is on another branch. A merge would bring along commits that are not the run's.
        start, parents, message = base, ["-p", head], f"Apply the changes of branch '{branch}'"
    git = new_repository(folder, repository.object_format, repository.settings)
    git = replace(git, env={**git.env, "GIT_OBJECT_DIRECTORY": str(repository.common / "objects")})
    git.run("update-ref", "HEAD", head)
    git.run("read-tree", head)
    try:
        git.run("merge-recursive", start, "--", head, tip)
    except GitFailed:
        if unmerged := git.names("ls-files", "-z", "--unmerged"):
            return head, [entry.partition("\t")[2] for entry in unmerged]
        raise
    return git.text("commit-tree", git.text("write-tree"), *parents, "-m", message), []


def _obstacles(repository: Repository, head: str, merged: str) -> dict[str, str]:
    git = repository.git
    words = git.names("diff-tree", "-r", "-z", "--name-status", head, merged)
    statuses = dict(zip(words[1::2], words[::2], strict=True))
    deleted = {repository.top / name for name, status in statuses.items() if status == "D"}
    git.answer("update-index", "-q", "--ignore-submodules", "--refresh")
    # A file that is already as it should be is no obstacle, so an Apply that was cut short can be repeated.
    pending, uncommitted = _differing(repository, merged), _differing(repository, head)
    obstacles = dict.fromkeys(_filtered(repository, list(statuses)), FILTERED)
    for name in pending.intersection(statuses):
        if name in uncommitted:
            obstacles[name] = UNCOMMITTED
        elif statuses[name] == "A" and _is_taken(repository.top, name, deleted):
            obstacles[name] = IN_THE_WAY
    return obstacles


def _differing(repository: Repository, commit: str) -> set[str]:
    """In the index or on disk. To look into a submodule, git would obey that one's config."""
    compare = ("diff-index", "-z", "--name-only", "--ignore-submodules=dirty")
    return {*repository.git.names(*compare, commit, "--"), *repository.git.names(*compare, "--cached", commit, "--")}


def _filtered(repository: Repository, names: list[str]) -> list[str]:
    """Without its filter, such as git-crypt's or LFS's, a file would be written wrongly."""
    listing = b"".join(os.fsencode(name) + b"\0" for name in names)
    words = repository.git.names("check-attr", "-z", "--stdin", "filter", stdin=listing)
    filters = zip(words[::3], words[2::3], strict=True)
    return [name for name, driver in filters if f"filter.{driver}.clean" in repository.git.settings]


def _is_taken(top: Path, name: str, deleted: set[Path]) -> bool:
    """Git itself would write over an ignored file."""
    path = top / name
    for place in (top / part for part in (*reversed(Path(name).parents), Path(name))):
        if place.is_symlink() or (place.exists() and not place.is_dir()):
            return place not in deleted
    return any(Path(folder, file) not in deleted for folder, _, files in os.walk(path) for file in files)


def _refusal(repository: Repository, reasons: dict[str, str]) -> Restoration:
    return Restoration([], [LeftAlone(shown_path(repository, name), why) for name, why in sorted(reasons.items())])
