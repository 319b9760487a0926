"""What a run changed in the user's files, and taking that back."""

import os
from contextlib import suppress

from msgspec.structs import asdict

from nightdesk.cli import console
from nightdesk.cli.branches import remark_on_branch
from nightdesk.cli.command import Options, WrongUsage, argument, command, switch
from nightdesk.cli.session import Session
from nightdesk.protocol.changes import FileChange, GetFileDiffs, ListChanges, RedoRun, Restoration, UndoRun
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import FindRun, ListRuns, Run, Trigger
from nightdesk.protocol.wording import counted_files, file_name, files_changed

_DIFFS_AT_ONCE = 2000
_RUNS_SEARCHED = 1000
_TARGET = argument("target", metavar="RUN", help="a run's number, or a job for its latest run")
_PATHS = argument("paths", metavar="PATH", nargs="*", help="only these files and folders")


@command("changes", _TARGET, switch("--diff", "print each file's diff"), examples=["changes 12", "changes 12 --diff"])
def changes(session: Session, options: Options) -> None:
    """List the files that a run added, modified, deleted or moved."""
    run = _find(session, options.target)
    found = session.call(ListChanges(run.id))
    if options.diff:
        pairs = list(zip(found, _diffs(session, run, found), strict=True))
        session.show(
            [asdict(change) | {"diff": diff} for change, diff in pairs],
            lambda _: "\n\n".join(f"{_line(change)}\n{diff}".rstrip("\n") for change, diff in pairs),
        )
    else:
        session.show(found, lambda _: "\n".join(map(_line, found)))
    if not session.as_json:
        console.remark(_next_steps(run, found))
        remark_on_branch(run)


@command("undo", _TARGET, _PATHS, examples=["undo 12", "undo 12 notes/todo.md"])
def undo(session: Session, options: Options) -> int:
    """Put files back as they were before a run. One that has changed since is left alone."""
    paths, run = _full_paths(options.paths), _find(session, options.target)
    result = session.call(UndoRun(run.id, paths))
    done = f"Put back {counted_files(len(result.restored))} of run {run.id}. Redo it with: nightdesk redo {run.id}"
    return _report(session, result, done if result.restored else f"Nothing of run {run.id} was undone.")


@command("redo", _TARGET, _PATHS, examples=["redo 12"])
def redo(session: Session, options: Options) -> int:
    """Make a run's changes again after an undo. A file that has changed since is left alone."""
    paths, run = _full_paths(options.paths), _find(session, options.target)
    result = session.call(RedoRun(run.id, paths))
    done = f"Redid the changes of run {run.id} to {counted_files(len(result.restored))}."
    return _report(session, result, done if result.restored else f"Nothing of run {run.id} was redone.")


def changes_hint(run: Run) -> str | None:
    """For wherever a result is shown."""
    if not run.changed_files:
        return None
    return f"{files_changed(run.changed_files)}. {see_changes(run.id)}"


def see_changes(run: int) -> str:
    return f"See: nightdesk changes {run}"


def _find(session: Session, target: str) -> Run:
    """FindRun alone would pass over a silent run, and so undo the one before it."""
    with suppress(Problem):  # it is no job, and FindRun says what it is
        for run in session.call(ListRuns(target, session.profile, _RUNS_SEARCHED)):
            if run.started_at and not run.reason and run.trigger is not Trigger.TEST:
                return run
    return session.call(FindRun(target, session.profile))


def _full_paths(paths: list[str]) -> list[str]:
    if "" in paths:  # an unset shell variable would otherwise stand for the whole current folder
        raise WrongUsage("a PATH is empty")
    return [os.path.abspath(os.path.expanduser(path)) for path in paths]


def _diffs(session: Session, run: Run, found: list[FileChange]) -> list[str]:
    diffs = []
    for start in range(0, len(found), _DIFFS_AT_ONCE):
        diffs += session.call(GetFileDiffs(run.id, [change.path for change in found[start : start + _DIFFS_AT_ONCE]]))
    return diffs


def _line(change: FileChange) -> str:
    name = file_name(change.path)
    if change.is_folder:
        name += os.sep
    if change.old_path:
        name = f"{file_name(change.old_path)} → {name}"
    if change.undone:
        name += "  (undone)"
    return f"{change.change:<9} {name}"


def _next_steps(run: Run, found: list[FileChange]) -> str:
    if not found:
        return f"Run {run.id} has no changes on record."
    lines = [f"{files_changed(len(found))} in run {run.id}."]
    if any(not change.undone and not change.on_branch for change in found):
        lines.append(f"Undo it with: nightdesk undo {run.id}")
    if any(change.undone for change in found):
        lines.append(f"Redo it with: nightdesk redo {run.id}")
    return "\n".join(lines)


def _report(session: Session, result: Restoration, summary: str) -> int:
    session.show(result, lambda _: summary)
    for file in result.left_alone:
        console.remark(f"Left alone: {file_name(file.path)}: {file.reason}")
    return 1 if result.left_alone else 0
