"""Sets aside files that a run made and that tools or later runs would obey.

The sandbox keeps such files read-only, but it can't guard one that doesn't exist yet.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from nightdesk.sandbox.grants import guarded_tops
from nightdesk.sandbox.places import OBEYED, real
from nightdesk.system.paths import Home


def note_absent(home: Home, run: int, writable: list[Path]) -> None:
    """On disk, so that it is still known after a crash."""
    folders = [top for folder in writable for top in guarded_tops(real(folder))]
    absent = [
        path for folder in folders for name in (".git", *OBEYED) if not os.path.lexists(path := f"{folder}/{name}")
    ]
    if absent:
        _list(home, run).write_text(json.dumps(absent))


def set_aside(home: Home, run: int) -> str | None:
    """Returns a note for the user, if there was any."""
    try:
        absent = json.loads(_list(home, run).read_text())
    except (OSError, ValueError):
        return None
    found = []
    for path in filter(os.path.lexists, absent):
        if os.path.basename(path) == ".git" and os.path.isdir(path) and not os.path.islink(path):
            continue  # a new repository may stay, without its hooks and config
        # If the run put a link on the way, it is the link that goes, not what it leads to.
        path = str(next((parent for parent in reversed(Path(path).parents) if parent.is_symlink()), path))
        with suppress(OSError):
            os.chmod(os.path.dirname(path), os.stat(os.path.dirname(path)).st_mode | 0o700)
        try:
            os.rename(path, f"{path}.from-run-{run}-{os.urandom(2).hex()}")
            found.append(path)
        except OSError as error:
            found.append(f"NOT {path} ({error.strerror})")
    _list(home, run).unlink(missing_ok=True)
    return (
        f"Tools or later runs would obey what appeared during this run, so it was renamed: {', '.join(found)}."
        if found
        else None
    )


def _list(home: Home, run: int) -> Path:
    return home.scratch / f"absent-{run}"
