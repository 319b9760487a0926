"""The PATH that the user has in a terminal. A program that the desktop starts lacks nvm, Homebrew and the like."""

import os
import subprocess
from contextlib import suppress
from tempfile import TemporaryFile

from nightdesk.system.processes import kill_group, spawn

_TIMEOUT_SECONDS = 5
# Another shell prints it, since fish and csh spell a variable their own way.
_PRINT_PATH = """/bin/sh -c 'printf "\\nNIGHTDESK_PATH=%s\\n" "$PATH"'"""


def user_path(also: str = "") -> str:
    folders = os.pathsep.join((_of_the_login_shell(), also, os.environ.get("PATH", ""))).split(os.pathsep)
    return os.pathsep.join(dict.fromkeys(filter(None, folders)))


def _of_the_login_shell() -> str:
    # Into a file: a program that the profile starts would hold a pipe open.
    with suppress(KeyError, OSError, IndexError), TemporaryFile() as printed:
        shell = spawn(
            [os.environ["SHELL"], "-i", "-l", "-c", _PRINT_PATH],
            env=os.environ,
            stdout=printed,
            stderr=subprocess.DEVNULL,
        )
        with shell, suppress(subprocess.TimeoutExpired):
            try:
                shell.wait(_TIMEOUT_SECONDS)
            finally:
                kill_group(shell)
        printed.seek(0)
        return os.fsdecode(printed.read(1_000_000).split(b"\nNIGHTDESK_PATH=")[1].partition(b"\n")[0])
    return ""
