"""The folder source. The system's events only say when to look: what is new is told by a stored list of the files."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from nightdesk.events.sources import TRIPS_AT, Breaker
from nightdesk.events.stored import MOST_WAITING
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.events import EventState
from nightdesk.protocol.job_keys import Job, Kind
from nightdesk.protocol.problems import Problem, from_os_error
from nightdesk.protocol.runs import Status, Trigger
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.runner import Runner
from nightdesk.sandbox.places import inside, real
from nightdesk.schedules.durations import MINUTE, SECOND, Millis, parse_duration
from nightdesk.system.alarm import system_alarm
from nightdesk.system.clock import now
from nightdesk.system.ticker import Ticker
from nightdesk.triggers.folder_scan import Seen, is_gone, scan
from nightdesk.triggers.folder_signals import FolderSignals
from nightdesk.triggers.known_files import KnownFiles
from nightdesk.triggers.mount_points import MountPoints, identities
from nightdesk.triggers.own_writes import NOTE, RecentRuns
from nightdesk.workspace.access import access_of, watched_folders

_GATHER, _RETRY = 100, 10 * SECOND
# A network share signals nothing, and nor does a drive that is mounted over the folder.
_LOOK_ANYWAY = 10 * MINUTE


@dataclass(eq=False)
class _Watch:
    job: Job
    wake: Callable[[], None]
    due: Millis = 0
    unsettled: dict[str, tuple[Seen, Millis]] = field(default_factory=dict)
    wrote: dict[int, set[Path] | None] = field(default_factory=dict)
    """Of its latest runs."""

    def signal(self) -> None:
        # While files settle a look is coming, and a long copy must not cause ten a second.
        if not self.unsettled and self.due > now() + _GATHER:
            self.look_at(now() + _GATHER)
            self.wake()

    def look_at(self, when: Millis) -> None:
        self.due = min(when, self.due)


class Folders:
    def __init__(self, desk: Desk, runner: Runner) -> None:
        self._desk, self._runner = desk, runner
        self._watches: dict[Entry, _Watch] = {}
        self._ended: list[_Watch] = []
        self._signals = FolderSignals()
        self._ticker = Ticker("folder watcher", self._tick, system_alarm())
        self._ticker.start()
        runner.on_ended.append(self._note_writes)

    def stop(self) -> None:
        self._ticker.stop()
        self._signals.stop()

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
            self._signals.listen(self._ended.pop().signal, [])
        watches = list(self._watches.items())
        for entry, watch in watches:
            if watch.due <= now():
                watch.due = now() + _LOOK_ANYWAY
                try:
                    self._look_or_rest(entry, watch)
                except BaseException:
                    watch.due = now()
                    raise
        return min((watch.due for _, watch in watches), default=None)

    def _look_or_rest(self, entry: Entry, watch: _Watch) -> None:
        try:
            self._look(entry, watch)
        except (Problem, OSError) as error:
            self._signals.listen(watch.signal, [])
            why = from_os_error(error, "watch the folder") if isinstance(error, OSError) else error
            self._desk.sources.unreadable(entry, Trigger.WATCH, str(why))
            rests_until = self._desk.sources.get(entry.uid, Trigger.WATCH).reading.rests_until
            if not all(os.path.exists(os.path.expanduser(folder)) for folder in watch.job.watch):
                rests_until = min(rests_until, now() + MINUTE)  # looking for a drive costs next to nothing
            watch.due = max(now() + _RETRY, rests_until)

    def _listen(self, watch: _Watch, folders: list[Path]) -> None:
        try:
            if self._signals.listen(watch.signal, folders):
                watch.look_at(now())  # for what happened since the scan
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EMFILE):
                raise
            watch.look_at(now() + _RETRY)  # the system has no watches left

    def _look(self, entry: Entry, watch: _Watch) -> None:
        desk, job, moment = self._desk, watch.job, now()
        folders = watched_folders(job, entry.profile, desk.home)
        identity_of = identities(folders)
        found = scan(folders, job.watch_patterns)  # first, as it refuses a folder that is too large to watch
        self._listen(watch, folders)
        subject = msgspec.json.encode((job.watch, job.watch_patterns)).decode()
        before = desk.sources.get(entry.uid, Trigger.WATCH)
        covered = self._covered(entry, job, before.subject) if before.subject != subject else None
        with desk.database.transaction():
            if self._ticker.stopped or self._watches.get(entry) is not watch:
                return
            known = KnownFiles(desk.database, entry.uid)
            mount_points = MountPoints(desk.database, entry.uid, identity_of)
            if covered is not None:
                asked_at = entry.path.stat().st_mtime_ns // 1_000_000
                _begin(known, {path: seen for path, seen in found.items() if path not in covered}, asked_at)
                mount_points.note_empty(found, asked_at)
            for path, seen in mount_points.take_old_files(found).items():
                known.remember(path, seen.stamp)
            desk.sources.change(entry.uid, Trigger.WATCH, subject=subject, reading=Breaker(), looked_at=moment)
            if before.reading.failures >= TRIPS_AT and not entry.state.alerted:
                desk.inbox.withdraw_alerts(entry.uid)
            known.note_returns(found)
            for path in filter(is_gone, known.stamps.keys() - found.keys()):
                known.note_gone(path, moment)
            changed = {path: seen for path, seen in found.items() if known.stamps.get(path) != seen.stamp}
            settled = _settled(watch, changed, moment)
            # What a run changes is known only once it has ended, which brings us back here.
            if settled and not self._runner.of_job(entry.uid):
                self._report(entry, watch, settled, known)
                known.forget_long_gone(moment)  # only now: a folder where nothing happens may be a mount point

    def _covered(self, entry: Entry, job: Job, subject: str) -> dict[str, Seen]:
        """The files that it watched before an edit. Those that it has yet to report stay new."""
        with suppress(Problem, OSError, msgspec.DecodeError):
            watch, patterns = msgspec.json.decode(subject, type=tuple[tuple[str, ...], tuple[str, ...]])
            return scan(
                watched_folders(msgspec.structs.replace(job, watch=watch), entry.profile, self._desk.home), patterns
            )
        return {}

    def _report(self, entry: Entry, watch: _Watch, settled: dict[str, Seen], known: KnownFiles) -> None:
        desk, job = self._desk, watch.job
        writable = [] if job.kind is Kind.REMINDER else access_of(job, entry.folder, entry.profile).paths(writable=True)
        # One that was cut short is on record until the next start, which would take in all the time between.
        runs = [run for run in desk.ledger.newest(20, job=entry.uid) if run.status is not Status.UNKNOWN]
        recent = RecentRuns(desk.events, entry.uid, runs)
        room = MOST_WAITING - desk.events.waiting(entry.uid)
        for path, seen in sorted(settled.items())[: max(0, room)]:
            within_reach = not job.sandbox or any(inside(real(path), real(folder)) for folder in writable)
            during = recent.going_on_at(seen.changed_at) if within_reach else []
            if not any(real(path) in (watch.wrote.get(run.id) or ()) for run in during):
                data = {
                    "path": os.fsencode(path).decode(errors="replace"),
                    "change": "changed" if path in known.stamps else "new",
                }
                suspects = [run for run in during if watch.wrote.get(run.id) is None]
                if suspects:
                    data["note"] = NOTE
                starts_a_run = all(recent.earns_another_run(run, data["path"]) for run in suspects)
                desk.events.add(entry, Trigger.WATCH, data, state=None if starts_a_run else EventState.GATHERED)
            known.remember(path, seen.stamp)
            del watch.unsettled[path]
        if len(settled) > room:
            watch.look_at(now() + MINUTE)


def _begin(known: KnownFiles, found: dict[str, Seen], asked_at: Millis) -> None:
    """What was there before the job asked for it is not new."""
    for path, seen in found.items():
        if seen.changed_at <= asked_at:
            known.remember(path, seen.stamp)


def _settled(watch: _Watch, changed: dict[str, Seen], moment: Millis) -> dict[str, Seen]:
    """Those that have looked the same for long enough. It arranges to look at the others again."""
    before, settle = watch.unsettled, parse_duration(watch.job.watch_settle)
    watch.unsettled = {
        path: before[path] if before.get(path, (None,))[0] == seen else (seen, moment) for path, seen in changed.items()
    }
    if waits := [since + settle for _, since in watch.unsettled.values() if since + settle > moment]:
        watch.look_at(max(min(waits), moment + settle // 2))
    return {path: seen for path, (seen, since) in watch.unsettled.items() if since + settle <= moment}
