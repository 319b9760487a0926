"""The data folder has one writer: whoever holds this lock."""

from filelock import FileLock, Timeout

from nightdesk.system.paths import Home


class OwnerLock:
    def __init__(self, home: Home) -> None:
        home.create()
        self._lock = FileLock(home.lock, thread_local=False)

    def acquire(self, seconds: float) -> bool:
        try:
            self._lock.acquire(timeout=seconds, poll_interval=0.01)
        except Timeout:
            return False
        return True

    def release(self) -> None:
        self._lock.release()
