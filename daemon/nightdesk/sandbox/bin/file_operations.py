"""The file tools' other half, which runs standalone inside the sandbox. Arguments come as JSON on stdin."""

import errno
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress

PAGE_CHARACTERS = 24_000
MAX_LISTED = 400
MAX_EDITED_BYTES = 10_000_000
_NOT_ENTERED = {"node_modules", "__pycache__"}


class Refused(Exception):
    pass


def read(path: str, line: int) -> str:
    lines: list[str] = []
    size, number = 0, 1
    with open(_ordinary(path), encoding="utf-8-sig", errors="replace") as file:
        while text := file.readline(PAGE_CHARACTERS):
            if "\0" in text:
                raise Refused("This is not a UTF-8 text file.")
            if number >= line:
                size += len(text)
                if size > PAGE_CHARACTERS:
                    advice = f"read on from line {number}" if number > line else "this line is too long; use the shell"
                    return "".join(lines) + f"\n[Shortened: {advice}.]"
                lines.append(text)
            number += text.endswith("\n")
    return "".join(lines) or "(empty)"


def write(path: str, content: str) -> str:
    """The old file stays whole if the run is ended halfway."""
    target, data = os.path.realpath(path), content.encode()
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if os.path.exists(target) and not os.access(_ordinary(target), os.W_OK):
        raise Refused("This file is read-only.")
    partial = f"{target}.{os.urandom(4).hex()}.partial"
    try:
        with open(partial, "xb") as file:
            file.write(data)
        with suppress(FileNotFoundError):
            os.chmod(partial, os.stat(target).st_mode)
        os.replace(partial, target)
    except OSError as error:
        with suppress(OSError):
            os.unlink(partial)
        if error.errno not in (errno.EROFS, errno.EBUSY):
            raise
        # A file that was granted on its own is a mount, which can only be written in place.
        with open(target, "wb") as file:
            file.write(data)
    return f"Wrote {len(data)} bytes."


def edit(path: str, old: str, new: str) -> str:
    if os.path.getsize(_ordinary(path)) > MAX_EDITED_BYTES:
        raise Refused("This file is too large to edit; use the shell.")
    with open(path, encoding="utf-8", newline="") as file:
        return write(path, edited(file.read(), old, new))


def edited(text: str, old: str, new: str) -> str:
    if "\r\n" in text and "\r" not in old + new:
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    if not old or text.count(old) != 1:
        raise Refused(f"The text occurs {text.count(old)} times, not once.")
    return text.replace(old, new)


def list_folder(path: str) -> str:
    """Breadth first, so that a cut list still shows the top levels."""
    names: list[str] = []
    folders = [""]
    for folder in folders:
        try:
            entries = sorted(os.scandir(os.path.join(path, folder)), key=lambda entry: entry.name)
        except PermissionError:
            if not folder:
                raise
            continue
        for entry in entries:
            if len(names) == MAX_LISTED:
                return "\n".join(sorted(names)) + "\n[Shortened: list a subfolder to see more.]"
            names.append(folder + entry.name + "/" * entry.is_dir())
            if entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name not in _NOT_ENTERED:
                folders.append(names[-1])
    return "\n".join(sorted(names)) or "(empty)"


def _ordinary(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Refused("This is not an ordinary file.")
    return path


def main(operation: str) -> str | None:
    operations: dict[str, Callable[..., str]] = {
        "read": read,
        "write": write,
        "edit": edit,
        "list": list_folder,
    }
    arguments = json.loads(sys.stdin.buffer.read())
    path = arguments["path"] = os.path.expanduser(arguments["path"])
    try:
        sys.stdout.buffer.write(operations[operation](**arguments).encode(errors="replace"))
    except OSError as error:
        outside = {
            errno.ENOENT: ", or not one that this job may see",
            errno.EROFS: ": this job may not write there",
        }
        return f"{path}: {error.strerror}{outside.get(error.errno or 0, '')}."
    except (Refused, ValueError) as error:
        return f"{path}: {error}"
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
