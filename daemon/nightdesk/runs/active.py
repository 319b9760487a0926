"""A run from its claim to its end: how to stop it, follow it and wait for it."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nightdesk.history.outcome import Outcome
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.runs import Trigger
from nightdesk.system.cancellation import wait_for
from nightdesk.system.clock import now
from nightdesk.system.paths import Home
from nightdesk.tools.actions import Hold
from nightdesk.workspace.guarded_files import Guard


class ActiveRun:
    def __init__(
        self, run_id: int, entry: Entry, trigger: Trigger, late: bool, draft: Job | None = None, *, force: bool = False
    ) -> None:
        self.id = run_id
        self.entry = entry
        self.trigger = trigger
        self.late = late
        self.claimed_at = now()
        self.draft = draft
        """What a test run runs, in place of the job's file."""
        self.kind = draft.kind if draft else entry.state.kind
        self.lane: str = Trigger.CHAT if trigger is Trigger.CHAT else self.kind
        """Somebody is waiting for a chat, so it doesn't queue behind jobs."""
        self.force = force
        """It runs whatever its monitor says."""
        self.seen: tuple[str, str] | None = None
        """The digest and text of its monitor's output, which count as seen only if it completes."""
        self.wrote: set[Path] | None = set() if self.kind is not Kind.SCRIPT else None
        """The files that it changed. None once a script, the shell or an MCP server could have changed any."""
        self.guard = Guard(Home(entry.profile.folder.root.parents[1]), run_id)
        self.hold: Hold | None = None
        """Where it stopped to wait for the user."""
        self.waiting = False
        self.started = False
        self.waits = 0
        """How often it has had to wait."""
        self.stopped: Outcome | None = None
        """Why it was ended from outside."""
        self._kill: Callable[[], None] | None = None
        self._condition = threading.Condition()
        self._live = bytearray()
        self._ended = False

    def stop(self, why: Outcome) -> None:
        with self._condition:
            self.stopped = self.stopped or why
            if self._kill:
                self._kill()

    @contextmanager
    def stoppable(self, kill: Callable[[], None]) -> Iterator[None]:
        with self._condition:
            self._kill = kill
            if self.stopped:
                kill()
        try:
            yield
        finally:
            with self._condition:
                self._kill = None

    def show(self, data: bytes) -> None:
        with self._condition:
            self._live += data
            self._condition.notify_all()

    def follow(self, offset: int, limit: int) -> bytes:
        """Waits for output past `offset`. Empty once the run has ended and all was read."""
        with self._condition:
            wait_for(self._condition, lambda: self._ended or len(self._live) > offset)
            return bytes(self._live[offset : offset + limit])

    def wait_for_more(self, offset: int) -> None:
        with self._condition:
            wait_for(self._condition, lambda: self._ended or self.waiting or len(self._live) > offset)

    def since_last(self, mark: bytes) -> tuple[bytes, int]:
        """The output after the last mark, and the length of all of it."""
        with self._condition:
            return bytes(self._live[self._live.rfind(mark) + 1 :]), len(self._live)

    def end(self) -> None:
        with self._condition:
            self._ended = True
            self._condition.notify_all()

    def begin_waiting(self) -> int:
        with self._condition:
            self.waits += 1
            self.waiting = True
            self._condition.notify_all()
            return self.waits - 1

    def wait_until_ended_or_held(self) -> None:
        with self._condition:
            wait_for(self._condition, lambda: self._ended or self.waiting)

    def wait(self, seconds: float | None = None) -> bool:
        with self._condition:
            return self._condition.wait_for(lambda: self._ended, seconds)


def worker_purpose(entry: Entry) -> Hashable:
    """What a worker that starts ahead is kept for. A profile's chats share one."""
    return entry.profile if entry.is_chat else entry.uid
