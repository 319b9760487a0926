"""Decides when the daemon ends: on request, on a signal, or with the app that owns it."""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from nightdesk.protocol.daemon import Owner

GRACE_SECONDS = 3
FROM_LOGIN = "NIGHTDESK_FROM_LOGIN"
"""Set in a daemon that its login entry started, and that is restarted after a crash."""
_APP_MUST_ATTACH_SECONDS = 20


class Lifetime:
    def __init__(self, owner: Owner) -> None:
        self.owner = owner
        self.damaged = self.stopping = self.upgrading = self.folder_replaced = False
        self._apps = 0
        self._lock = threading.Lock()
        # Unlike an Event, safe to use from a signal handler.
        self._stops: SimpleQueue[float | None] = SimpleQueue()
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)

    def obey_signals(self) -> None:
        # Any thread may get a signal, but only the main one runs its handler, and must be woken for that.
        signal.set_wakeup_fd(self._bell.fileno(), warn_on_full_buffer=False)
        for number in (signal.SIGTERM, signal.SIGINT, getattr(signal, "SIGHUP", signal.SIGTERM)):
            signal.signal(number, lambda *_: self.stop())
        if sys.platform != "win32":
            signal.signal(signal.SIGUSR1, lambda *_: self.stop_for_upgrade())

    @property
    def has_app(self) -> bool:
        return self._apps > 0

    @property
    def is_supervised(self) -> bool:
        return FROM_LOGIN in os.environ

    def stop(self, *, wait_for_runs: bool = False) -> None:
        self.stopping = True
        self._stops.put(None if wait_for_runs else GRACE_SECONDS)
        with suppress(BlockingIOError):
            self._bell.send(b".")

    def stop_for_repair(self) -> None:
        """The database is damaged. The daemon starts again, and so goes back to a backup."""
        self.damaged = True
        self.stop()

    def stop_for_new_folder(self) -> None:
        """Another data folder, such as a restored copy, has taken the place of ours. The daemon starts again on it."""
        if not self.stopping:
            self.folder_replaced = True
            self.stop()

    def stop_for_upgrade(self) -> None:
        """Running jobs finish, and then the daemon that is installed by then starts."""
        if not self.stopping:
            self.upgrading = True
            self.stop(wait_for_runs=True)

    def wait(self) -> float | None:
        """Returns how many seconds running jobs may still take. None is no limit."""
        while self._stops.empty():
            self._ear.recv(1)
        return self._stops.get()

    def expect_app(self) -> None:
        """The app may be killed between starting the daemon and attaching to it."""
        if self.owner is Owner.APP:
            timer = threading.Timer(_APP_MUST_ATTACH_SECONDS, self._stop_if_abandoned)
            timer.daemon = True
            timer.start()

    def app_attached(self) -> None:
        with self._lock:
            self._apps += 1

    def app_left(self) -> None:
        with self._lock:
            self._apps -= 1
        self._stop_if_abandoned()

    def _stop_if_abandoned(self) -> None:
        if self.owner is Owner.APP and not self.has_app:
            self.stop()
