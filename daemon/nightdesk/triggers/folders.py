"""The folder source: when to look at each job's watched folders. The system's events say no more than that."""

import errno
import logging
import os
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from nightdesk.events.sources import Sources
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Problem, from_os_error
from nightdesk.protocol.runs import Trigger
from nightdesk.runs.active_run import AnyRun
from nightdesk.runs.queue import RunQueue
from nightdesk.schedules.durations import MINUTE, SECOND, Millis
from nightdesk.system.alarm import system_alarm
from nightdesk.system.clock import now
from nightdesk.system.paths import Home
from nightdesk.system.stalls import PATIENCE_SECONDS
from nightdesk.system.ticker import Ticker
from nightdesk.triggers.folder_news import FolderLook, FolderNews
from nightdesk.triggers.folder_scan import Seen, scan
from nightdesk.triggers.folder_signals import FolderSignals
from nightdesk.triggers.folder_watch import Watch
from nightdesk.triggers.mount_points import identities
from nightdesk.workspace.access import watched_folders

log = logging.getLogger(__name__)

_RETRY = 10 * SECOND
# A network share signals nothing, and nor does a drive that is mounted over the folder.
_LOOK_ANYWAY = 10 * MINUTE
_REMEMBERED_RUNS = 20


class Folders:
    def __init__(self, home: Home, queue: RunQueue, sources: Sources, news: FolderNews) -> None:
        self._home, self._sources, self._news = home, sources, news
        self._watches: dict[Entry, Watch] = {}
        self._ended: list[Watch] = []
        self._signals = FolderSignals()
        self._ticker = Ticker("folder watcher", self._tick, system_alarm())
        self._ticker.start()
        queue.released.connect(self._note_writes)

    def stop(self) -> None:
        self._ticker.stop()
        for watch in list(self._watches.values()):
            watch.has_ended = True
        self._signals.stop()

    def follow(self, entry: Entry) -> None:
        job = entry.job if entry.job and entry.job.watch and entry.job.enabled else None
        if (old := self._watches.get(entry)) and old.job is not job:
            old.has_ended = True
            self._ended.append(self._watches.pop(entry))
        if job and entry not in self._watches:
            self._watches[entry] = Watch(entry, job, self._ticker.wake, writes=old.writes if old else {})
        if job or old:
            self._ticker.wake()

    def _note_writes(self, run: AnyRun) -> None:
        if isinstance(run.subject, Entry) and (watch := self._watches.get(run.subject)):
            watch.writes = dict([*watch.writes.items(), (run.id, run.writes)][-_REMEMBERED_RUNS:])
            watch.look_at(now())
            self._ticker.wake()

    def _tick(self) -> Millis | None:
        for ended in [watch for watch in self._ended if not watch.is_looking]:
            self._ended.remove(ended)
            self._signals.listen(ended.signal, [])
        watches = list(self._watches.values())
        for watch in watches:
            if watch.due <= now() and not watch.is_looking:
                watch.due, watch.is_looking = now() + _LOOK_ANYWAY, True
                # A folder that never answers keeps its own thread waiting, and no other job's.
                looking = threading.Thread(target=self._look_and_wake, args=(watch,), daemon=True)
                looking.start()
                looking.join(PATIENCE_SECONDS)
        return min((watch.due for watch in watches if not watch.is_looking), default=None)

    def _look_and_wake(self, watch: Watch) -> None:
        try:
            self._look_or_rest(watch)
        except Exception as error:
            expected = isinstance(error, OSError | sqlite3.DatabaseError)
            log.error(
                "The folders of %s will be looked at again: %s", watch.entry.reference, error, exc_info=not expected
            )
            watch.due = now() + _RETRY
        watch.is_looking = False
        self._ticker.wake()

    def _look_or_rest(self, watch: Watch) -> None:
        try:
            self._news.take_in(watch, self._look(watch))
        except (Problem, OSError) as error:
            self._signals.listen(watch.signal, [])
            why = from_os_error(error, "watch the folder") if isinstance(error, OSError) else error
            self._sources.unreadable(watch.entry, Trigger.WATCH, str(why))
            rests_until = self._sources.get(watch.entry.uid, Trigger.WATCH).reading.rests_until
            if not all(os.path.exists(os.path.expanduser(folder)) for folder in watch.job.watch):
                rests_until = min(rests_until, now() + MINUTE)  # looking for a drive costs next to nothing
            watch.due = max(now() + _RETRY, rests_until)

    def _listen(self, watch: Watch, folders: list[Path]) -> None:
        try:
            if self._signals.listen(watch.signal, folders):
                watch.look_at(now())  # for what happened since the scan
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EMFILE):
                raise
            watch.look_at(now() + _RETRY)  # the system has no watches left

    def _look(self, watch: Watch) -> FolderLook:
        entry, job, moment = watch.entry, watch.job, now()
        folders = watched_folders(job, entry.profile, self._home)
        identity_of = identities(folders)
        found = scan(folders, job.watch_patterns)  # first, as it refuses a folder that is too large to watch
        self._listen(watch, folders)
        subject = msgspec.json.encode((job.watch, job.watch_patterns)).decode()
        subject_before = self._sources.get(entry.uid, Trigger.WATCH).subject
        if subject == subject_before:
            return FolderLook(moment, subject, found, identity_of, None, 0)
        covered = self._covered(entry, job, subject_before)
        newly_watched = {path: seen for path, seen in found.items() if path not in covered}
        return FolderLook(
            moment, subject, found, identity_of, newly_watched, entry.path.stat().st_mtime_ns // 1_000_000
        )

    def _covered(self, entry: Entry, job: Job, subject: str) -> dict[str, Seen]:
        """The files that it watched before an edit. Those that it has yet to report stay new."""
        with suppress(Problem, OSError, msgspec.DecodeError):
            watch, patterns = msgspec.json.decode(subject, type=tuple[tuple[str, ...], tuple[str, ...]])
            return scan(watched_folders(msgspec.structs.replace(job, watch=watch), entry.profile, self._home), patterns)
        return {}
