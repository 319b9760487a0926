"""The order in which claimed runs start."""

import time
from collections import deque

from nightdesk.runs.active_run import AnyRun


class Lane:
    """Runs of one kind. Those on time go first; late ones start `pace` seconds apart, so a wake is no stampede."""

    def __init__(self, pace: float) -> None:
        self.working: set[AnyRun] = set()
        self._pace = pace
        self._on_time: deque[AnyRun] = deque()
        self._late: deque[AnyRun] = deque()
        self._next_late = 0.0

    def __len__(self) -> int:
        return len(self._on_time) + len(self._late)

    def add(self, run: AnyRun) -> None:
        (self._late if run.late else self._on_time).append(run)

    def discard(self, run: AnyRun) -> None:
        if run in self.working:
            self.working.remove(run)
            return
        for queue in (self._on_time, self._late):
            if run in queue:
                queue.remove(run)

    def take(self) -> AnyRun | None:
        if self._on_time:
            return self._on_time.popleft()
        if self._late and not self.held_for():
            self._next_late = time.monotonic() + self._pace
            return self._late.popleft()
        return None

    def held_for(self) -> float:
        """Seconds until the next late run may start."""
        return max(0, self._next_late - time.monotonic()) if self._late else 0
