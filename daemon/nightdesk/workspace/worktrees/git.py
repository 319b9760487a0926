"""Calls git outside the sandbox, so that it starts no other program, whatever a repository says."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO

from nightdesk.protocol.problems import Problem
from nightdesk.system.processes import kill_group, session_environment, spawn

LONGEST_SECONDS = 600
NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DEFAULT_REF_FORMAT": "files"}
_OLDEST = (2, 32)  # the first to read GIT_CONFIG_GLOBAL
_NO_PROGRAMS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "submodule.recurse": "false",
    "protocol.allow": "never",  # a partial clone would fetch what it lacks
    "gc.auto": "0",
}


class GitFailed(Problem):
    def __init__(self, complaint: bytes) -> None:
        words = complaint.decode(errors="replace").strip()[-1000:]
        super().__init__(f"Git failed: {words or 'it gave no reason'}", field="worktree")


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    """They override every config file."""

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).rstrip("\n")

    def names(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """For output that -z has separated."""
        return os.fsdecode(self.run(*arguments, stdin=stdin)).split("\0")[:-1]

    def answer(self, *arguments: str) -> str | None:
        """None where git says no."""
        try:
            return self.text(*arguments)
        except GitFailed:
            return None

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return self.answer("merge-base", "--is-ancestor", earlier, later) is not None

    def run(self, *arguments: str, stdin: bytes | IO[bytes] = b"") -> bytes:
        env = session_environment() | environment(self.settings) | dict(self.env)
        source = subprocess.PIPE if isinstance(stdin, bytes) else stdin.fileno()
        with spawn([program(), *arguments], env=env, cwd=self.folder, stdin=source) as process:
            try:
                output, complaint = process.communicate(stdin if isinstance(stdin, bytes) else None, LONGEST_SECONDS)
            except subprocess.TimeoutExpired:
                kill_group(process)
                raise GitFailed(b"it took too long.") from None
        if process.returncode:
            raise GitFailed(complaint)
        return output


def environment(settings: Mapping[str, str]) -> dict[str, str]:
    merged = _NO_PROGRAMS | dict(settings)
    env = {"GIT_CONFIG_COUNT": str(len(merged)), "GIT_LITERAL_PATHSPECS": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
    for number, (key, value) in enumerate(merged.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def program() -> str:
    found = shutil.which("git")
    if found is None:
        raise Problem("Working on a branch needs git, which is not installed.", "Install it.", field="worktree")
    _check_version(found)
    return found


@cache
def _check_version(git: str) -> None:
    with spawn([git, "version"], env=session_environment()) as process:
        words = process.communicate()[0].decode(errors="replace").removeprefix("git version ")
    version = tuple(int(part) for part in words.split(".")[:2] if part.isdigit())
    if version < _OLDEST:
        raise Problem("Working on a branch needs git 2.32 or later.", "Update it.", field="worktree")


def new_repository(folder: Path, object_format: str, settings: Mapping[str, str]) -> Git:
    """With none of the user's config, so no filter or merge driver that an attribute names is defined."""
    folder.mkdir(parents=True)
    git = Git(folder, NO_USER_CONFIG, settings)
    git.run("init", "-q", "--template=", f"--object-format={object_format}")
    for name in ("hooks", "info"):
        (folder / ".git" / name).mkdir()
    return git


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_bytes(b"".join(os.fsencode(line) + b"\n" for line in lines))
