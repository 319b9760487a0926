"""Sets aside files that appear during one of the model's calls, and that tools or later runs would obey.

The sandbox keeps such files read-only, but it can't guard one that doesn't exist yet.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nightdesk.inbox.items import Inbox
from nightdesk.protocol.inbox import ItemKind
from nightdesk.sandbox.grants import guarded_names, guarded_tops
from nightdesk.store.room import once_there_is_room
from nightdesk.system.heartbeat import beating, last_alive
from nightdesk.system.paths import Home
from nightdesk.system.stalls import unless_stalled


class Guards:
    """While a call goes on, what was absent before it is listed on disk, so that a crash doesn't lose that."""

    def __init__(self, home: Home, inbox: Inbox) -> None:
        self._home, self._inbox = home, inbox

    @contextmanager
    def during_call(self, run: int, job_name: str, writable: Iterable[Path], notes: list[str]) -> Iterator[None]:
        """If anything is set aside, the inbox says so, and so do the run's `notes`."""
        tops = [top for folder in writable for top in guarded_tops(folder)]
        guarded = (f"{top}/{name}" for top in tops for name in (".git", *guarded_names(top)))
        absent = [path for path in guarded if not os.path.lexists(path)]
        if not absent:
            yield
            return
        listing = self._listing(run)
        listing.write_text(json.dumps(absent))
        try:
            with beating(listing):
                yield
        finally:
            notes += self._set_aside(run, job_name, [path for path in absent if os.path.lexists(path)])

    def recover(self, run: int, job_name: str) -> None:
        """The call ended with the last daemon. What came after its last heartbeat is the user's."""
        listing = self._listing(run)
        with suppress(OSError, ValueError):
            ended, absent = last_alive(listing) or 0, json.loads(listing.read_text())
            appeared = unless_stalled(listing, lambda: list(filter(os.path.lexists, absent)))
            self._set_aside(run, job_name, [path for path in appeared if os.lstat(path).st_ctime <= ended])

    def _listing(self, run: int) -> Path:
        return self._home.scratch / f"absent-{run}"

    def _set_aside(self, run: int, job_name: str, paths: list[str]) -> list[str]:
        lines = []
        for path in map(Path, paths):
            if path.name == ".git" and path.is_dir() and not path.is_symlink():
                continue  # a new repository may stay, without its hooks and config
            # If the call put a link on the way, it is the link that goes, not what it leads to.
            link = next((parent for parent in reversed(path.parents) if parent.is_symlink()), None)
            if os.path.lexists(path):
                lines.append(_rename(link or path, run))
        self._listing(run).unlink(missing_ok=True)
        if not lines:
            return []
        report = "\n".join(["These appeared during one of its calls, and tools or later runs would obey them:", *lines])
        once_there_is_room(lambda: self._inbox.add(ItemKind.NOTICE, f"Files of {job_name} were set aside", report))
        return [report]


def _rename(path: Path, run: int) -> str:
    """Returns what to tell the user."""
    name = f"{path.name}.from-run-{run}-{os.urandom(2).hex()}"
    shown = os.fsencode(path).decode(errors="replace")
    with suppress(OSError):
        path.parent.chmod(path.parent.stat().st_mode | 0o700)
    try:
        path.rename(path.with_name(name))
    except OSError as error:
        return f"{shown} could NOT be renamed ({error.strerror}). Look at it before you use it."
    return f"{shown} was renamed to {name}."
