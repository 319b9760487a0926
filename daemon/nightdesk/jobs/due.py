"""When a job is due, from its schedule, its state and any pause. No I/O."""

from msgspec.structs import replace

from nightdesk.jobs.entry import Entry, JobState
from nightdesk.jobs.job import Job
from nightdesk.schedules.durations import Millis
from nightdesk.schedules.schedule import END_OF_TIME, Once, Schedule, Span

FOREVER = END_OF_TIME


def adopt(state: JobState, job: Job, schedule: Schedule | None, now: Millis, saved: Millis) -> JobState:
    """The state once `job` is the definition. `saved` is when its file was written."""
    once = isinstance(schedule, Once)
    if job.schedule != state.schedule:
        # A one-shot that was written in time still fires, though the daemon saw it only later.
        state = replace(state, anchor=now, cursor=min(now, saved) if once else now, finished=False)
    elif not once and (job.timezone != state.timezone or (job.enabled and not state.enabled)):
        state = replace(state, cursor=max(state.cursor, now))
    return replace(
        state, name=job.name, kind=job.kind, enabled=job.enabled, schedule=job.schedule, timezone=job.timezone
    )


def paused_until(entry: Entry, all_paused_until: Millis) -> Millis:
    return max(entry.state.paused_until, all_paused_until) if entry.state.enabled else FOREVER


def next_due(entry: Entry, all_paused_until: Millis, after: Millis = 0) -> Millis | None:
    """When the first due time that isn't accounted for should start. It may have passed."""
    resumes = paused_until(entry, all_paused_until)
    if entry.schedule is None or entry.stamp is None or entry.state.finished or resumes == FOREVER:
        return None
    slot = entry.schedule.next_after(max(after, _counted_from(entry, resumes)))
    return None if slot is None else max(slot, resumes)


def overdue(entry: Entry, all_paused_until: Millis, now: Millis) -> Span | None:
    resumes = paused_until(entry, all_paused_until)
    if entry.schedule is None or entry.state.finished or resumes > now:
        return None
    return entry.schedule.between(_counted_from(entry, resumes), now)


def accounted(entry: Entry, span: Span) -> JobState:
    assert entry.schedule
    return replace(entry.state, cursor=span.last, finished=entry.schedule.next_after(span.last) is None)


def _counted_from(entry: Entry, resumes: Millis) -> Millis:
    """Nothing recurring is due during a pause, but a one-shot waits for its end."""
    return entry.state.cursor if isinstance(entry.schedule, Once) else max(entry.state.cursor, resumes)
