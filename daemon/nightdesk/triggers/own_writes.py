"""A file that changed during a run may be the job's own work or somebody's drop. No system says which.

So it gets one more run. What changes during that run only waits for the next, or a job could set itself off for ever.
"""

from nightdesk.runs.events import MOST_GATHERED, Events
from nightdesk.runs.records import Event, EventState, Run, Trigger
from nightdesk.schedules.durations import Millis
from nightdesk.schedules.zones import to_millis

NOTE = "this job's own run may have done it"
_FILE_CLOCK_LAG = 20


class RecentRuns:
    def __init__(self, events: Events, job: int, newest_first: list[Run]) -> None:
        self._events, self._job, self._runs = events, job, newest_first
        self._verdicts: dict[int, tuple[bool, set[str]]] = {}

    def going_on_at(self, moment: Millis) -> list[Run]:
        return [
            run
            for run in self._runs
            if run.started_at
            and run.finished_at
            and to_millis(run.started_at) - _FILE_CLOCK_LAG <= moment <= to_millis(run.finished_at)
        ]

    def earns_another_run(self, run: Run, path: str) -> bool:
        """Not if the file also changed in the run before: then it is a log or a report, written each time."""
        if run.id not in self._verdicts:
            taken = self._events.of_run(run.id)
            doubtful = {event.data["path"] for event in taken if _is_doubtful(event)}
            self._verdicts[run.id] = self._had_outside_cause(run, taken), doubtful
        had_outside_cause, doubtful = self._verdicts[run.id]
        return had_outside_cause and path not in doubtful

    def _had_outside_cause(self, run: Run, taken: list[Event]) -> bool:
        if run.trigger is not Trigger.WATCH:
            return True
        return not all(map(_is_doubtful, taken or self._arrived_for(run)))

    def _arrived_for(self, run: Run) -> list[Event]:
        """A run that failed has given its events back, so they are told by their time."""
        before = next((earlier for earlier in self._runs if earlier.id < run.id), None)
        return [
            event
            for event in self._events.newest(MOST_GATHERED, self._job, None)
            if event.state is not EventState.FILTERED
            and event.created_at <= run.scheduled_at
            and (before is None or event.created_at > before.scheduled_at)
        ]


def _is_doubtful(event: Event) -> bool:
    return event.source is Trigger.WATCH and event.data.get("note") == NOTE
