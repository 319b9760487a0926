"""Sets aside files that a run made and that tools or later runs would obey.

The sandbox keeps such files read-only, but it can't guard one that doesn't exist yet.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from nightdesk.sandbox.places import OBEYED, real
from nightdesk.system.paths import Home


def note_absent(home: Home, run: int, writable: list[Path]) -> None:
    """On disk, so that it is still known after a crash."""
    folders = [str(real(folder)) for folder in writable if folder.is_dir()]
    absent = [path for folder in folders for name in OBEYED if not os.path.lexists(path := f"{folder}/{name}")]
    if absent:
        _list(home, run).write_text(json.dumps(absent))


def set_aside(home: Home, run: int) -> str | None:
    """Returns a note for the user, if there was any."""
    moved = []
    with suppress(OSError, ValueError):
        for path in filter(os.path.lexists, json.loads(_list(home, run).read_text())):
            # If the run made .git a link, it is the link that goes, not what it leads to.
            path = os.path.dirname(path) if os.path.islink(os.path.dirname(path)) else path
            with suppress(OSError):
                os.chmod(os.path.dirname(path), os.stat(os.path.dirname(path)).st_mode | 0o700)
            os.rename(path, f"{path}.from-run-{run}-{os.urandom(2).hex()}")
            moved.append(path)
        _list(home, run).unlink()
    return (
        f"Tools or later runs would obey what appeared during this run, so it was renamed: {', '.join(moved)}."
        if moved
        else None
    )


def _list(home: Home, run: int) -> Path:
    return home.scratch / f"absent-{run}"
