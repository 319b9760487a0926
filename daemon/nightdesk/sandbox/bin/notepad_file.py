"""A run's only channel to its notepad: one file, which the daemon reads back when the run ends.

Its first line is the notepad as the run found it. Each further line is a change, [key, value or null].
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress

MAX_KEY_CHARACTERS, MAX_VALUE_BYTES, MAX_TOTAL_BYTES = 128, 16 * 1024, 64 * 1024
MAX_FILE_BYTES = 4_000_000
USAGE = "usage: nightdesk notepad [JOB] get KEY | set KEY VALUE | delete KEY | list"
_ARGUMENTS = {"get": 1, "set": 2, "delete": 1, "list": 0}


class NotepadError(Exception):
    pass


def change(notes: dict[str, str], key: str, value: str | None) -> None:
    """An oversized write changes nothing."""
    if value is None:
        notes.pop(key, None)
        return
    if not 0 < len(key) <= MAX_KEY_CHARACTERS or not key.isprintable():
        raise NotepadError(f"A key is one line of 1 to {MAX_KEY_CHARACTERS} characters.")
    try:
        if len(value.encode()) > MAX_VALUE_BYTES:
            raise NotepadError("A value is at most 16 KB. Store less.")
    except UnicodeEncodeError:
        raise NotepadError("The value is not UTF-8 text.") from None
    if sum(len(f"{name}{text}".encode()) for name, text in (notes | {key: value}).items()) > MAX_TOTAL_BYTES:
        raise NotepadError("The notepad holds 64 KB in all. Delete a key first.")
    notes[key] = value


def changes(lines: list[bytes]) -> Iterator[tuple[str, str | None]]:
    """The run can write anything into the file, so what isn't a change is passed over."""
    for line in lines:
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case [str() as key, str() | None as value]:
                    yield key, value


def use(path: str, action: str, key: str = "", value: str = "") -> str:
    with open(path, "r+b") as file:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        first, *rest = file.read(MAX_FILE_BYTES).splitlines()
        notes: dict[str, str] = json.loads(first)
        for earlier in changes(rest):
            with suppress(NotepadError):
                change(notes, *earlier)
        if action == "list":
            return json.dumps(notes, ensure_ascii=False)
        if action != "set" and key not in notes:
            raise NotepadError(f'The notepad has no key "{key}".')
        if action == "get":
            return notes[key]
        new = value if action == "set" else None
        change(notes, key, new)
        line = json.dumps([key, new]).encode() + b"\n"
        if file.tell() + len(line) > MAX_FILE_BYTES:
            raise NotepadError("This run has written too much to its notepad.")
        file.write(line)
    return ""


def main(words: list[str]) -> str | None:
    if words[:1] != ["notepad"]:
        return f"Inside a job, nightdesk offers only the job's notepad.\n{USAGE}"
    words = words[1:]
    if words and _ARGUMENTS.get(words[0]) != len(words) - 1:
        if words[0] not in (os.environ["NIGHTDESK_JOB"], os.environ["NIGHTDESK_JOB"].rpartition("/")[2]):
            return f"A job can use only its own notepad.\n{USAGE}"
        words = words[1:]
    if not words or _ARGUMENTS.get(words[0]) != len(words) - 1:
        return USAGE
    if words[2:] == ["-"]:
        words[2] = sys.stdin.read(MAX_VALUE_BYTES + 1)
    try:
        if answer := use(os.environ["NIGHTDESK_NOTEPAD"], *words):
            sys.stdout.buffer.write(answer.encode() + b"\n")
    except NotepadError as error:
        return str(error)
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
