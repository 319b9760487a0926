"""What is kept in memory about one job's watched folders, between two looks."""

from collections.abc import Callable
from dataclasses import dataclass, field

from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Job
from nightdesk.schedules.durations import Millis, parse_duration
from nightdesk.system.clock import now
from nightdesk.triggers.folder_scan import Seen
from nightdesk.workspace.writes import Writes

_GATHER = 100


@dataclass(eq=False)
class Watch:
    entry: Entry
    job: Job
    wake: Callable[[], None]
    due: Millis = 0
    is_looking: bool = False
    has_ended: bool = False
    unsettled: dict[str, tuple[Seen, Millis]] = field(default_factory=dict)
    writes: dict[int, Writes] = field(default_factory=dict)
    """Of its latest runs."""

    def signal(self) -> None:
        # While files settle a look is coming, and a long copy must not cause ten a second.
        if not self.unsettled and self.due > now() + _GATHER:
            self.look_at(now() + _GATHER)
            self.wake()

    def look_at(self, when: Millis) -> None:
        self.due = min(when, self.due)

    def settled(self, changed: dict[str, Seen], moment: Millis) -> dict[str, Seen]:
        """Those that have looked the same for long enough. It arranges to look at the others again."""
        before, settle = self.unsettled, parse_duration(self.job.watch_settle)
        self.unsettled = {
            path: before[path] if before.get(path, (None,))[0] == seen else (seen, moment)
            for path, seen in changed.items()
        }
        if waits := [since + settle for _, since in self.unsettled.values() if since + settle > moment]:
            self.look_at(max(min(waits), moment + settle // 2))
        return {path: seen for path, (seen, since) in self.unsettled.items() if since + settle <= moment}
