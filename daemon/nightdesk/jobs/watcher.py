"""Notices saved job files through the operating system's events."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from nightdesk.system.paths import DREAM_ID, JOB_FILE, Home

log = logging.getLogger(__name__)

# An editor's save is several events: wait for them all, so that half a file isn't read.
_SETTLE_SECONDS = 0.1
CHANGES: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent,
    events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent,
    events.FileClosedEvent if sys.platform == "linux" else events.FileModifiedEvent,
    events.EventsLostEvent,
]  # fmt: skip

Touched = set[tuple[str, str]] | None
"""The (profile, id) of each job that may have changed, or None for any."""


class JobWatcher(events.FileSystemEventHandler):
    def __init__(self, home: Home, on_change: Callable[[Touched], None]) -> None:
        self._home = home
        self._on_change = on_change
        self._observer = Observer()
        self._lock = threading.Lock()
        self._touched: Touched = set()
        self._timer: threading.Timer | None = None
        self._stopped = False

    def start(self) -> None:
        self._observer.start()
        self._watch()

    def stop(self) -> None:
        self._stopped = True
        self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        lost = isinstance(event, events.EventsLostEvent)
        for path in filter(None, (event.src_path, event.dest_path)):
            match () if lost else Path(os.fsdecode(path)).relative_to(self._home.profiles).parts:
                case (profile, "cron", "jobs", job_id) | (profile, "cron", "jobs", job_id, "CRON.md"):
                    if job_id[0] not in "_.":
                        self._note({(profile, job_id)})
                case () | (_,) | (_, "cron") | (_, "cron", "jobs"):
                    self._note(None)
                case (profile, "profile.toml" | "SOUL.md" | "MEMORY.md"):
                    self._note({(profile, DREAM_ID)})

    def _note(self, touched: Touched) -> None:
        with self._lock:
            self._touched = None if touched is None or self._touched is None else self._touched | touched
            if self._timer is None:
                self._timer = threading.Timer(_SETTLE_SECONDS, self._report)
                self._timer.daemon = True
                self._timer.start()

    def _report(self) -> None:
        with self._lock:
            touched, self._touched, self._timer = self._touched, set(), None
        if self._stopped:
            return
        if touched is None:
            self._watch()
        self._on_change(touched)

    def _watch(self) -> None:
        """Each level on its own: a recursive watch on a profile would take in its whole workspace."""
        self._observer.unschedule_all()
        folders = {self._home.profiles: False}
        for profile in map(self._home.profile, self._home.profile_names()):
            folders |= {profile.root: False, profile.cron: False, profile.jobs: True}
        if sys.platform == "win32":
            # There a watch holds its folder open, so the profile couldn't be moved, and a recursive one costs no more.
            linked = {folder: deep for folder, deep in folders.items() if folder.resolve() != folder}
            folders = linked | {self._home.profiles: True}
        for folder, deep in folders.items():
            try:
                folder.stat()  # on Windows, watchdog would meet a missing folder in a thread of its own
                self._observer.schedule(self, str(folder), recursive=deep, event_filter=CHANGES, follow_symlink=True)
            except FileNotFoundError:
                continue  # its parent's watch reports its return
            except OSError as error:
                log.warning("Can't watch %s, so a saved %s is noticed only when used: %s", folder, JOB_FILE, error)
