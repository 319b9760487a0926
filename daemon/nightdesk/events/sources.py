"""The health of each job's event sources, and the breaker that rests a failing one."""

import msgspec
from msgspec.structs import replace

from nightdesk.inbox.items import Inbox
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.runs import Trigger
from nightdesk.schedules.durations import HOUR, MINUTE, Millis
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.system.clock import now

TRIPS_AT, FIRST_REST, LONGEST_REST = 3, MINUTE, HOUR
SOURCE_WORDS = {Trigger.WEBHOOK: "webhook", Trigger.WATCH: "folder", Trigger.FEED: "feed", Trigger.AFTER: "chain"}


class Breaker(msgspec.Struct, frozen=True, omit_defaults=True):
    failures: int = 0
    error: str | None = None
    rests_until: Millis = 0

    def failed(self, error: str, *, at_once: bool = False) -> "Breaker":
        failures = max(self.failures + 1, TRIPS_AT) if at_once else self.failures + 1
        rest = min(FIRST_REST * 2 ** min(failures - TRIPS_AT, 20), LONGEST_REST) if failures >= TRIPS_AT else 0
        return Breaker(failures, error[:500], now() + rest if rest else 0)


class SourceState(msgspec.Struct, frozen=True, omit_defaults=True):
    reading: Breaker = Breaker()
    """The feed or folder can't be read."""
    running: Breaker = Breaker()
    """The runs that it starts fail, so its events wait."""
    subject: str = ""
    """What the rest is about. Another feed or folder starts afresh."""
    looked_at: Millis = 0
    headers: dict[str, str] = {}
    seen: list[str] | None = None


class Sources:
    def __init__(self, database: Database, changes: Changes, inbox: Inbox) -> None:
        self._database, self._changes, self._inbox = database, changes, inbox

    def get(self, job: int, source: Trigger) -> SourceState:
        rows = self._database.read("SELECT state FROM sources WHERE job = ? AND source = ?", (job, source))
        return msgspec.json.decode(rows[0][0], type=SourceState) if rows else SourceState()

    def change(self, job: int, source: Trigger, **changes: object) -> None:
        with self._database.transaction(durable=False):
            before = self.get(job, source)
            if (after := replace(before, **changes)) != before:
                self._database.write(
                    "INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", (job, source, msgspec.json.encode(after))
                )
                self._changes.publish(Changed(events=True))

    def unreadable(self, entry: Entry, source: Trigger, error: str) -> None:
        with self._database.transaction():
            breaker = self.get(entry.uid, source).reading.failed(error)
            self.change(entry.uid, source, reading=breaker, looked_at=now())
            if breaker.failures == TRIPS_AT:
                title = f"{entry.name} can't read its {SOURCE_WORDS[source]}"
                self._inbox.add(ItemKind.ALERT, title, f"{error} It is tried less often until it works.", entry.uid)

    def run_ended(self, job: int, source: Trigger, error: str | None, *, rest: bool) -> None:
        breaker = self.get(job, source).running
        self.change(job, source, running=breaker.failed(error, at_once=rest) if error else Breaker())

    def wake(self, job: int) -> None:
        """The user has done something about it, so it is tried again at once."""
        for (name,) in self._database.read("SELECT source FROM sources WHERE job = ?", (job,)):
            state = self.get(job, source := Trigger(name))
            looked_at = 0 if state.reading.failures else state.looked_at
            self.change(
                job, source, running=Breaker(), reading=replace(state.reading, rests_until=0), looked_at=looked_at
            )
