"""The user's desktop."""

import os
import subprocess
import sys

from nightdesk.system.processes import spawn


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def open_path(path: str) -> bool:
    """Opens a file or folder in the program that the user has chosen for it."""
    if not has_display() or not os.path.exists(path):
        return False
    try:
        if sys.platform == "win32":
            os.startfile(path)
        else:
            opener = "open" if sys.platform == "darwin" else "xdg-open"
            spawn([opener, path], env=os.environ, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    except OSError:
        return False
    return True
