"""Keeps one run from planting code for a job that has more reach.

A job with secrets, the network or no sandbox runs its scripts only as the user last saw them, wherever
another run could have changed those files.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from nightdesk.jobs.entry import Entry, JobState
from nightdesk.jobs.scripts import is_privileged, script_digest, script_files
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Fix, Problem, Remedy
from nightdesk.sandbox.grants import Exposed
from nightdesk.sandbox.places import inside, real


def accepted(entry: Entry) -> JobState:
    if not (scripts := _named(entry)):
        raise Problem(f'"{entry.name}" has no script file to accept.', "Nothing needs doing.")
    return replace(entry.state, seen_scripts={name: script_digest(path) for name, path in scripts.items()})


def changed_script(entry: Entry) -> Path | None:
    with suppress(Problem, OSError):
        for name, path in _named(entry).items():
            if entry.state.seen_scripts.get(name) != script_digest(path):
                return path
    return None


def unaccepted(entry: Entry, job: Job, scripts: Mapping[str, Path], exposed: Exposed) -> dict[str, Path]:
    """The scripts, by key, that a run could have written since the user last saw them."""
    return {
        key: script
        for key, script in scripts.items()
        if any(inside(real(path), folder) for folder in exposed() for path in (script, *script.parents))
        and entry.state.seen_scripts.get(getattr(job, key)) != script_digest(script)
    }


def check(entry: Entry, job: Job, unaccepted_scripts: Mapping[str, Path]) -> None:
    """`job` may be a draft. A script or an access that only the draft has is the user's own choice."""
    if not (is_privileged(job) and is_privileged(entry.job)):
        return
    for key, script in unaccepted_scripts.items():
        if getattr(job, key) == getattr(entry.job, key):
            raise Problem(
                f"{script} has changed, where jobs can write, and this job has more than the usual access.",
                "Read it, then accept it.",
                Remedy(Fix.ACCEPT_SCRIPT, entry.reference),
                field=key,
            )


def _named(entry: Entry) -> dict[str, Path]:
    files = script_files(entry.job, entry.folder, entry.profile) if entry.job else {}
    return {getattr(entry.job, key): path for key, path in files.items()}
