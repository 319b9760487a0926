"""The default model that a job was made with, so that a later change of the default doesn't move it unasked."""

from msgspec.structs import replace

from nightdesk.jobs.entry import JobState
from nightdesk.protocol.job_keys import Job, Kind


def with_snapshot(state: JobState, job: Job | None, default_model: tuple[str, str] | None) -> JobState:
    """A job takes the default when it is made or given a new pin, or else the first one that is set."""
    if job is None or job.kind is not Kind.AGENT:
        return state
    repinned = job.model != state.pinned_model and (state.snapshot is None or job.model != state.snapshot[1])
    snapshot = default_model if repinned or state.snapshot is None else state.snapshot
    return replace(state, snapshot=snapshot, pinned_model=job.model)
