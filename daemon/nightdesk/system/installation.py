"""Where this Nightdesk is installed, and whether another has been put in its place."""

import os
import sys
from pathlib import Path

import nightdesk
from nightdesk.system.files import fingerprint

UPGRADING = "/run/nightdesk-upgrading"
"""The Linux packages' scripts make this file while they replace the bundle."""
_AT_START = fingerprint(Path(nightdesk.__file__))
_ONCE_REPLACED = (
    'n=0; while [ -e "$0" ] && [ $((n += 1)) -lt 1800 ]; do sleep 1; done; [ -x "$1" ] || exit 0; exec "$@"'
)


def bundle_folder() -> Path | None:
    """None when it runs from a wheel or a checkout."""
    if not hasattr(sys, "_MEIPASS"):
        return None
    folder = Path(os.path.realpath(sys.executable)).parent
    return folder.parent if sys.platform == "darwin" else folder


def was_replaced() -> bool:
    return fingerprint(Path(nightdesk.__file__)) != _AT_START


def once_replaced(command: list[str]) -> list[str]:
    """Wraps the command in a shell that waits for an upgrade to finish. After an uninstall it runs nothing."""
    return command if sys.platform == "win32" else ["/bin/sh", "-c", _ONCE_REPLACED, UPGRADING, *command]
