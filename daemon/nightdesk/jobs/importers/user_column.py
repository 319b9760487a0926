"""A system crontab names a user before each command. Outside /etc, only its content tells it from a user's own."""

import os
import re
import shutil
import sys
from collections.abc import Sequence

_USER_AND_COMMAND = re.compile(r"([a-z_][a-z0-9_-]*)\s+([^\s&|;<>%#-]\S*).*")
_HEADING = re.compile(r"^\s*#.*\buser(-?name)?\s+command\b", re.MULTILINE | re.IGNORECASE)
_SHELL_WORDS = """. : [ case cd command echo eval exec exit export false for if printf read set source test time trap
true ulimit umask unset until while"""


def has_user_column(text: str, commands: Sequence[str]) -> bool:
    """People also paste a system crontab's heading, or one of its lines, into their own. So every line must fit."""
    if not all(_may_start_with_user(command) for command in commands):
        return False
    return bool(_HEADING.search(text)) or any(map(starts_with_user, commands))


def starts_with_user(command: str) -> bool:
    name = _word_before_a_command(command)
    return name is not None and _is_account(name) and not _is_program(name)


def _may_start_with_user(command: str) -> bool:
    """The account may be another computer's, or share its name with a program, as `mail` and `postgres` do."""
    name = _word_before_a_command(command)
    return name is not None and (_is_account(name) or not _is_program(name))


def unknown_first_word(command: str) -> str | None:
    found = _USER_AND_COMMAND.fullmatch(command)
    return found[1] if found and not _is_program(found[1]) else None


def _word_before_a_command(command: str) -> str | None:
    """In `backup /home` the second word is no command, though many systems have an account `backup`."""
    if (found := _USER_AND_COMMAND.fullmatch(command)) is None:
        return None
    name, following = found[1], found[2]
    is_path_or_shell = bool(re.search(r"[/=({]", following)) and not os.path.isdir(os.path.expanduser(following))
    return name if name == "root" or is_path_or_shell or _is_program(following) else None


def _is_program(name: str) -> bool:
    return name != "root" and (name in _SHELL_WORDS.split() or shutil.which(name) is not None)


def _is_account(name: str) -> bool:
    if sys.platform == "win32":
        return name == "root"
    import pwd

    try:
        pwd.getpwnam(name)
    except KeyError:
        return False
    return True
