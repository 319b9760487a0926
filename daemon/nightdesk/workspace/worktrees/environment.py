"""Finds what a project's tests need and git doesn't hold: its virtual environments, packages and built modules."""

import os
from contextlib import suppress
from pathlib import Path

from nightdesk.sandbox.places import inside, real, user_home
from nightdesk.workspace.worktrees.repository import Repository

_PACKAGE_FOLDERS = ("node_modules", "vendor")
_BUILT_MODULES = (".so", ".pyd", "_version.py")


def find_environment(repository: Repository) -> list[Path]:
    """Not all that is ignored: a read-only build folder would break the build, and .env holds secrets."""
    ignored = repository.git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [path for path in (repository.top / name for name in ignored) if _is_environment(path)]


def _is_environment(path: Path) -> bool:
    if path.name in _PACKAGE_FOLDERS or path.name.endswith((".egg-info", *_BUILT_MODULES)):
        return True
    return os.path.isfile(path / "pyvenv.cfg") or os.path.isdir(path / "conda-meta")


def base_python(venv: Path) -> list[Path]:
    """The installation that a virtual environment links to, such as one of uv's or pyenv's."""
    for line in _lines(venv / "pyvenv.cfg"):
        key, _, value = line.partition("=")
        programs = Path(value.strip())
        if key.strip() != "home" or not programs.is_absolute():
            continue
        # Another job could have written that line, so it counts only if Python is really there.
        prefix = real(programs.parent)
        parts = [programs, programs.parent / "lib"]
        is_python = programs.name == "bin" and any(prefix.glob("lib/python3*/os.py"))
        if is_python and not inside(user_home(), prefix) and all(real(part).parent == prefix for part in parts):
            return parts
    return []


def editable_folders(venv: Path, top: Path) -> list[Path]:
    """The folders of the repository that an editable install puts on Python's path."""
    listings = [*venv.glob("lib/python*/site-packages/*.pth"), *venv.glob("Lib/site-packages/*.pth")]
    named = [real(line) for listing in listings for line in _lines(listing) if os.path.isabs(line)]
    return [folder for folder in named if inside(folder, top)]


def _lines(path: Path) -> list[str]:
    with suppress(OSError):
        if path.is_file():
            return path.read_text("utf-8", errors="replace").replace("\0", "").splitlines()
    return []
