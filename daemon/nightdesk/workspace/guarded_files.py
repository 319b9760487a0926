"""Sets aside files that appear during one of the model's calls, and that tools or later runs would obey.

The sandbox keeps such files read-only, but it can't guard one that doesn't exist yet.
"""

import json
import os
import threading
from contextlib import suppress
from pathlib import Path

from nightdesk.sandbox.grants import guarded_tops
from nightdesk.sandbox.places import OBEYED
from nightdesk.system.paths import Home

_HEARTBEAT_SECONDS = 0.25


class Guard:
    """For one run. While a call goes on, what was absent before it is listed on disk, so a crash doesn't lose that."""

    def __init__(self, home: Home, run: int) -> None:
        self._run, self._list = run, home.scratch / f"absent-{run}"
        self._absent: list[str] = []
        self._call_ended = threading.Event()
        self._reports: list[str] = []

    def begin(self, writable: list[Path]) -> None:
        tops = [top for folder in writable for top in guarded_tops(folder)]
        guarded = (f"{top}/{name}" for top in tops for name in (".git", *OBEYED))
        if absent := [path for path in guarded if not os.path.lexists(path)]:
            self._list.write_text(json.dumps(absent))
            self._absent, self._call_ended = absent, threading.Event()
            threading.Thread(target=self._beat, args=(self._call_ended,), daemon=True).start()

    def end(self) -> None:
        """Does nothing if no call is going on."""
        if absent := self._absent:
            self._absent = []
            self._call_ended.set()
            self._set_aside([path for path in absent if os.path.lexists(path)])

    def recover(self) -> None:
        """The call ended with the last daemon. What came after its last heartbeat is the user's."""
        with suppress(OSError, ValueError):
            ended = self._list.stat().st_mtime + 2 * _HEARTBEAT_SECONDS
            appeared = filter(os.path.lexists, json.loads(self._list.read_text()))
            self._set_aside([path for path in appeared if os.lstat(path).st_ctime <= ended])

    def take_report(self) -> str | None:
        """For the user, if anything was set aside."""
        reports, self._reports = self._reports, []
        if not reports:
            return None
        return "\n".join(["These appeared during one of its calls, and tools or later runs would obey them:", *reports])

    def _beat(self, call_ended: threading.Event) -> None:
        while not call_ended.wait(_HEARTBEAT_SECONDS):
            with suppress(OSError):
                os.utime(self._list)

    def _set_aside(self, paths: list[str]) -> None:
        for path in map(Path, paths):
            if path.name == ".git" and path.is_dir() and not path.is_symlink():
                continue  # a new repository may stay, without its hooks and config
            # If the call put a link on the way, it is the link that goes, not what it leads to.
            link = next((parent for parent in reversed(path.parents) if parent.is_symlink()), None)
            if os.path.lexists(path):
                self._rename(link or path)
        self._list.unlink(missing_ok=True)

    def _rename(self, path: Path) -> None:
        name = f"{path.name}.from-run-{self._run}-{os.urandom(2).hex()}"
        shown = os.fsencode(path).decode(errors="replace")
        with suppress(OSError):
            path.parent.chmod(path.parent.stat().st_mode | 0o700)
        try:
            path.rename(path.with_name(name))
            self._reports.append(f"{shown} was renamed to {name}.")
        except OSError as error:
            self._reports.append(f"{shown} could NOT be renamed ({error.strerror}). Look at it before you use it.")
