"""The folder source. The system's events only say when to look: what is new is told by a stored list of the files."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from nightdesk.errors import UserError, from_os_error
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.job import Job, Kind
from nightdesk.jobs.watcher import CHANGES
from nightdesk.runs.access import access_of, watched_folders
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.events import MOST_WAITING
from nightdesk.runs.records import EventState, Trigger
from nightdesk.runs.runner import Runner
from nightdesk.runs.sources import Breaker
from nightdesk.sandbox.places import inside, real
from nightdesk.schedules.durations import MINUTE, SECOND, Millis, parse_duration
from nightdesk.schedules.zones import to_millis
from nightdesk.system.alarm import system_alarm
from nightdesk.system.clock import now
from nightdesk.system.ticker import Ticker
from nightdesk.triggers.folder_scan import Seen, scan

_GATHER, _RETRY, _FILE_CLOCK_LAG = 100, 10 * SECOND, 20


@dataclass(eq=False)
class _Watch(events.FileSystemEventHandler):
    job: Job
    wake: Callable[[], None]
    due: Millis | None = 0
    unsettled: dict[str, tuple[Seen, Millis]] = field(default_factory=dict)
    observed: dict[tuple[Path, int], ObservedWatch] = field(default_factory=dict)
    wrote: dict[int, set[Path] | None] = field(default_factory=dict)
    """Of its latest runs."""

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if self.due is None:
            self.look_at(now() + _GATHER)
            self.wake()

    def look_at(self, when: Millis) -> None:
        self.due = min(when, when if self.due is None else self.due)


class Folders:
    def __init__(self, desk: Desk, runner: Runner) -> None:
        self._desk, self._runner = desk, runner
        self._watches: dict[Entry, _Watch] = {}
        self._ended: list[_Watch] = []
        self._observer = Observer()
        self._observer.start()
        self._ticker = Ticker("folder watcher", self._tick, system_alarm())
        self._ticker.start()
        runner.on_ended.append(self._note_writes)

    def stop(self) -> None:
        self._ticker.stop()
        self._observer.stop()

    def follow(self, entry: Entry) -> None:
        job = entry.job if entry.job and entry.job.watch and entry.job.enabled else None
        if (old := self._watches.get(entry)) and old.job is not job:
            self._ended.append(self._watches.pop(entry))
        if job and entry not in self._watches:
            self._watches[entry] = _Watch(job, self._ticker.wake, wrote=old.wrote if old else {})
        if job or old:
            self._ticker.wake()

    def _note_writes(self, run: ActiveRun) -> None:
        if watch := self._watches.get(run.entry):
            watch.wrote = dict([*watch.wrote.items(), (run.id, run.wrote)][-20:])
            watch.look_at(now())
            self._ticker.wake()

    def _tick(self) -> Millis | None:
        while self._ended:
            self._observe(self._ended.pop(), [])
        watches = list(self._watches.items())
        for entry, watch in watches:
            if watch.due is not None and watch.due <= now():
                watch.due = None
                try:
                    self._look(entry, watch)
                except (UserError, OSError) as error:
                    self._observe(watch, [])
                    why = from_os_error(error, "watch the folder") if isinstance(error, OSError) else error
                    self._desk.sources.unreadable(entry, Trigger.WATCH, str(why))
                    watch.due = max(
                        now() + _RETRY, self._desk.sources.get(entry.uid, Trigger.WATCH).reading.rests_until
                    )
                except BaseException:
                    watch.due = now()
                    raise
        return min((watch.due for _, watch in watches if watch.due is not None), default=None)

    def _observe(self, watch: _Watch, folders: list[Path]) -> None:
        """By inode too: a folder that was made anew is another. Jobs that watch one folder share a watch."""
        wanted = [(folder, folder.stat().st_ino) for folder in folders]
        for key in watch.observed.keys() - wanted:
            observed = watch.observed.pop(key)
            self._observer.remove_handler_for_watch(watch, observed)
            if not any(observed in other.observed.values() for other in (*list(self._watches.values()), *self._ended)):
                self._observer.unschedule(observed)
        for key in wanted - watch.observed.keys():
            watch.observed[key] = self._observer.schedule(
                watch, str(real(key[0])), recursive=True, event_filter=CHANGES
            )
            watch.look_at(now())  # for what happened between the scan and this

    def _look(self, entry: Entry, watch: _Watch) -> None:
        desk, job, moment = self._desk, watch.job, now()
        folders = watched_folders(job, entry.profile, desk.home)
        found, subject = scan(folders, job.watch_patterns), repr((job.watch, job.watch_patterns))
        self._observe(watch, folders)
        with desk.database.transaction():
            if self._ticker.stopped or self._watches.get(entry) is not watch:
                return
            if desk.sources.get(entry.uid, Trigger.WATCH).subject != subject:
                self._begin(entry, found)
            desk.sources.change(entry.uid, Trigger.WATCH, subject=subject, reading=Breaker(), looked_at=moment)
            known = {
                os.fsdecode(path): stamp
                for path, stamp in desk.database.read(
                    "SELECT path, stamp FROM watched_files WHERE job = ?", (entry.uid,)
                )
            }
            for path in known.keys() - found.keys():
                desk.database.write(
                    "DELETE FROM watched_files WHERE job = ? AND path = ?", (entry.uid, os.fsencode(path))
                )
            settled = _settled(
                watch, {path: seen for path, seen in found.items() if known.get(path) != seen.stamp}, moment
            )
            # What a run changes is known only once it has ended, which brings us back here.
            if settled and not self._runner.of_job(entry.uid):
                self._report(entry, watch, settled, known)

    def _begin(self, entry: Entry, found: dict[str, Seen]) -> None:
        """What was there before the job asked for it is not new."""
        asked_at = entry.path.stat().st_mtime_ns // 1_000_000
        self._desk.database.write("DELETE FROM watched_files WHERE job = ?", (entry.uid,))
        for path, seen in found.items():
            if seen.changed_at <= asked_at:
                self._remember(entry, path, seen)

    def _report(self, entry: Entry, watch: _Watch, settled: dict[str, Seen], known: dict[str, str]) -> None:
        desk, job = self._desk, watch.job
        writable = [] if job.kind is Kind.REMINDER else access_of(job, entry.folder, entry.profile).paths(writable=True)
        runs = [run for run in desk.ledger.newest(20, job=entry.uid) if run.started_at and run.finished_at]
        room = MOST_WAITING - desk.events.waiting(entry.uid)
        for path, seen in sorted(settled.items())[: max(0, room)]:
            within_reach = not job.sandbox or any(inside(real(path), real(folder)) for folder in writable)
            during = [
                watch.wrote.get(run.id)
                for run in runs
                if within_reach
                and run.started_at
                and run.finished_at
                and to_millis(run.started_at) - _FILE_CLOCK_LAG <= seen.changed_at <= to_millis(run.finished_at)
            ]
            if not any(real(path) in wrote for wrote in during if wrote):
                data = {
                    "path": os.fsencode(path).decode(errors="replace"),
                    "change": "changed" if path in known else "new",
                }
                unsure = None in during
                data |= {"note": "this job's own run may have done it"} if unsure else {}
                desk.events.add(entry, Trigger.WATCH, data, state=EventState.GATHERED if unsure else None)
            self._remember(entry, path, seen)
        if len(settled) > room:
            watch.look_at(now() + MINUTE)

    def _remember(self, entry: Entry, path: str, seen: Seen) -> None:
        self._desk.database.write(
            "INSERT OR REPLACE INTO watched_files VALUES (?, ?, ?)", (entry.uid, os.fsencode(path), seen.stamp)
        )


def _settled(watch: _Watch, changed: dict[str, Seen], moment: Millis) -> dict[str, Seen]:
    """Those that have looked the same for long enough. It arranges to look at the others again."""
    before, settle = watch.unsettled, parse_duration(watch.job.watch_settle)
    watch.unsettled = {
        path: before[path] if before.get(path, (None,))[0] == seen else (seen, moment) for path, seen in changed.items()
    }
    if waits := [since + settle for _, since in watch.unsettled.values() if since + settle > moment]:
        watch.look_at(max(min(waits), moment + settle // 2))
    return {path: seen for path, (seen, since) in watch.unsettled.items() if since + settle <= moment}
