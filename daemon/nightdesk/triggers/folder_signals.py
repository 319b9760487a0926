"""Tells when something has happened in a folder, also when the folder itself was moved or made anew."""

import os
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
    """For one thread. Those who listen to one folder share a watch."""

    def __init__(self) -> None:
        self._folders: dict[Path, _Folder] = {}
        self._listeners: dict[Path, set[Listener]] = {}

    def listen(self, listener: Listener, folders: list[Path]) -> bool:
        """To these folders, and no longer to any other. Returns whether it may have missed something so far."""
        wanted, missed = {real(folder) for folder in folders}, False
        for path in self._listeners.keys() - wanted:
            self._listeners[path].discard(listener)
            if not self._listeners[path]:
                del self._listeners[path]
                self._close(path)
        for path in wanted:
            missed |= listener not in self._listeners.setdefault(path, set())
            self._listeners[path].add(listener)
            if path not in self._folders or self._folders[path].was_replaced():
                self._close(path)
                self._folders[path], missed = _Folder(path, self._listeners[path]), True
        return missed

    def stop(self) -> None:
        for path in list(self._folders):
            self._close(path)

    def _close(self, path: Path) -> None:
        if folder := self._folders.pop(path, None):
            folder.observer.stop()
