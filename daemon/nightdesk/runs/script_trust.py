"""Keeps one run from planting code for a job that has more reach.

A job with secrets, the network or no sandbox runs its script only as the user last saw it, wherever
another run could have changed that file.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from nightdesk.errors import UserError
from nightdesk.jobs.entry import Entry, JobState
from nightdesk.jobs.job import Job
from nightdesk.jobs.scripts import find_script
from nightdesk.sandbox.places import inside, real


class ScriptChanged(UserError):
    def __init__(self, entry: Entry, script: Path) -> None:
        super().__init__(
            f"{script} has changed, in a folder that jobs can write to, and this job has more than the usual access.",
            f"Read it, then accept it on the job's page or with: nightdesk trust {entry.reference}",
            field="script",
        )


def is_privileged(job: Job) -> bool:
    return bool(job.script and (job.secrets or job.network or not job.sandbox))


def first_sight(entry: Entry) -> JobState:
    """Naming a script in the job is the user's word that it may run as it is."""
    assert entry.job
    seen = entry.state.seen_script
    if is_privileged(entry.job) and (seen is None or seen[0] != entry.job.script):
        with suppress(UserError, OSError):  # preflight reports a missing script
            return accepted(entry)
    return entry.state


def accepted(entry: Entry) -> JobState:
    if entry.job is None or entry.job.script is None:
        raise UserError(f'"{entry.name}" has no script file to accept.', "Nothing needs doing.")
    script = find_script(entry.job.script, entry.folder, entry.profile)
    return replace(entry.state, seen_script=(entry.job.script, _digest(script)))


def changed_script(entry: Entry) -> Path | None:
    with suppress(UserError, OSError):
        if entry.job and entry.job.script and is_privileged(entry.job) and accepted(entry) != entry.state:
            return find_script(entry.job.script, entry.folder, entry.profile)
    return None


def check(entry: Entry, script: Path, exposed: Sequence[Path]) -> None:
    assert entry.job
    on_the_way = [real(path) for path in (script, *script.parents)]
    at_risk = any(inside(path, folder) for path in on_the_way for folder in exposed)
    if at_risk and entry.state.seen_script != (entry.job.script, _digest(script)):
        raise ScriptChanged(entry, script)


def _digest(script: Path) -> str:
    with script.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
