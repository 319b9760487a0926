"""Keeps the computer from idle sleep while jobs run. Closing the lid still suspends it."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from nightdesk.system.processes import module_command, session_environment, spawn

# Most runs are over long before the computer could fall asleep, and need no process for it.
AFTER_SECONDS = 3


class StayAwake:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._timer: threading.Timer | None = None
        self._child: subprocess.Popen[bytes] | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._holders += 1
            if self._holders == 1:
                self._timer = threading.Timer(AFTER_SECONDS, self._inhibit)
                self._timer.daemon = True
                self._timer.start()
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._release()

    def _inhibit(self) -> None:
        with self._lock, suppress(OSError):
            if self._holders and self._child is None:
                quiet = subprocess.DEVNULL
                self._child = spawn(
                    module_command(__name__),
                    env=session_environment(),
                    stdin=subprocess.PIPE,
                    stdout=quiet,
                    stderr=quiet,
                )

    def _release(self) -> None:
        assert self._timer
        self._timer.cancel()
        if child := self._child:
            self._child = None
            threading.Thread(target=child.communicate, daemon=True).start()


if __name__ == "__main__":
    from wakepy import keep

    with keep.running(on_fail="error"):
        sys.stdin.buffer.read()  # until released, or the daemon has gone
