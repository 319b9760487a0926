"""Tells when something has happened in a folder, also when the folder itself was moved or made anew."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from nightdesk.jobs.watcher import CHANGES
from nightdesk.sandbox.places import real

Listener = Callable[[], None]
_OF_FOLDERS: list[type[events.FileSystemEvent]] = [events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent]


class _Folder(events.FileSystemEventHandler):
    def __init__(self, path: Path, listeners: set[Listener]) -> None:
        self._path, self._listeners = path, listeners
        self._inode: int | None = path.stat().st_ino
        self.observer = Observer()
        self.observer.start()
        try:
            self.observer.schedule(self, str(path), recursive=True, event_filter=CHANGES)
        except OSError:
            self.observer.stop()
            raise
        with suppress(OSError):  # only the folder above hears of a move
            self.observer.schedule(self, str(path.parent), event_filter=_OF_FOLDERS)

    def was_replaced(self) -> bool:
        return self._path.stat().st_ino != self._inode

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        if self._path in paths:
            self._inode = None  # a new folder may get the old one's
        if isinstance(event, events.EventsLostEvent) or any(path.is_relative_to(self._path) for path in paths):
            for listener in list(self._listeners):
                listener()


class FolderSignals:
    """Those who listen to one folder share a watch. The disk is asked with no lock held, as it may never answer."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._folders: dict[Path, _Folder] = {}
        self._listeners: dict[Path, set[Listener]] = {}

    def listen(self, listener: Listener, folders: list[Path]) -> bool:
        """To these folders, and no longer to any other. Returns whether it may have missed something so far."""
        wanted = {real(folder) for folder in folders}
        with self._lock:
            for path in self._listeners.keys() - wanted:
                self._listeners[path].discard(listener)
                if not self._listeners[path]:
                    del self._listeners[path]
                    self._close(path)
            listeners = {path: self._listeners.setdefault(path, set()) for path in wanted}
            missed = any(listener not in others for others in listeners.values())
            for others in listeners.values():
                others.add(listener)
        for path in wanted:
            watched = self._folders.get(path)
            if watched is None or watched.was_replaced():
                fresh, missed = _Folder(path, listeners[path]), True
                with self._lock:
                    self._close(path)
                    self._folders[path] = fresh
        return missed

    def stop(self) -> None:
        with self._lock:
            for path in list(self._folders):
                self._close(path)

    def _close(self, path: Path) -> None:
        if folder := self._folders.pop(path, None):
            folder.observer.stop()
