"""Keeps one run from planting code for a job that has more reach.

A job with secrets, the network or no sandbox runs its scripts only as the user last saw them, wherever
another run could have changed those files.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from nightdesk.jobs.entry import Entry, JobState
from nightdesk.jobs.scripts import script_files
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Fix, Problem, Remedy
from nightdesk.sandbox.grants import Exposed
from nightdesk.sandbox.places import inside, real

GUARDED = "A job could have written this script, so it can't change git's hooks and config, AGENTS.md and their kin."


def is_privileged(job: Job | None) -> bool:
    return bool(job and (job.secrets or job.network or not job.sandbox))


def first_sight(entry: Entry) -> JobState:
    """Naming a script in the job is the user's word that it may run as it is. One that is missing has not been seen."""
    if not (entry.job and is_privileged(entry.job)):
        return entry.state
    seen = dict.fromkeys(filter(None, (entry.job.script, entry.job.monitor_script)), "missing")
    with suppress(Problem, OSError):  # preflight reports it
        seen |= {name: _digest(path) for name, path in _named(entry).items()}
    return replace(entry.state, seen_scripts={name: entry.state.seen_scripts.get(name, seen[name]) for name in seen})


def accepted(entry: Entry) -> JobState:
    if not (scripts := _named(entry)):
        raise Problem(f'"{entry.name}" has no script file to accept.', "Nothing needs doing.")
    return replace(entry.state, seen_scripts={name: _digest(path) for name, path in scripts.items()})


def changed_script(entry: Entry) -> Path | None:
    with suppress(Problem, OSError):
        for name, path in _named(entry).items():
            if entry.state.seen_scripts.get(name) != _digest(path):
                return path
    return None


def unaccepted(entry: Entry, job: Job, scripts: Mapping[str, Path], exposed: Exposed) -> dict[str, Path]:
    """The scripts, by key, that a run could have written since the user last saw them."""
    return {
        key: script
        for key, script in scripts.items()
        if any(inside(real(path), folder) for folder in exposed() for path in (script, *script.parents))
        and entry.state.seen_scripts.get(getattr(job, key)) != _digest(script)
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


def _digest(script: Path) -> str:
    with script.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
