"""Debian trees for trying the installers. They need root, and are kept in the user's cache."""

import os
import subprocess
from pathlib import Path

PROJECT = Path(__file__).parent.parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nightdesk-trials")
PICTURES = PROJECT / "build" / "pictures"


def tree(name, release, *packages):
    if not (folder := CACHE / name).exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        include = [f"--include={','.join(packages)}"] if packages else []
        subprocess.run(["debootstrap", "--variant=minbase", *include, release, f"{folder}.part"], check=True)
        os.rename(f"{folder}.part", folder)
    return folder


def inside(folder, *shared):
    """Not chroot, in which no sandbox could be made."""
    binds = [word for path in ("/proc", "/tmp/.X11-unix", *shared) for word in ("--bind", str(path), str(path))]
    return ["bwrap", "--cap-add", "ALL", "--bind", str(folder), "/", "--dev-bind", "/dev", "/dev", *binds]


def photograph(session, name):
    PICTURES.mkdir(parents=True, exist_ok=True)
    session.run("import", "-window", "root", str(PICTURES / name))
    return PICTURES / name
