"""Reads and writes the user's files through the sandbox, and never writes over a change that the model hasn't seen."""

import json
import zlib
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from nightdesk.agent.text_files import TextFile, page
from nightdesk.protocol.problems import Problem
from nightdesk.sandbox.bin.file_operations import CHANGED, MAX_READ_BYTES, MISSING, digest
from nightdesk.sandbox.places import own_code
from nightdesk.system.capture import Capture, Redactor
from nightdesk.system.processes import standalone_command
from nightdesk.system.text import without_cut_character

FILE_OPERATIONS = own_code() / "sandbox" / "bin" / "file_operations.py"
_LOCKS = 64


class Exit(NamedTuple):
    code: int
    stderr: str


RunConfined = Callable[[Sequence[str], bytes, Capture], Exit]
"""From a command, its stdin and where its stdout goes."""


class NoSuchFile(Problem):
    pass


class ChangedMeanwhile(Problem):
    def __init__(self) -> None:
        super().__init__("The file has changed since you read it, so nothing was written.", "Read it again.")


class FileTools:
    def __init__(self, run: RunConfined, redactor: Redactor, locks: Path, seen: dict[str, str | None]) -> None:
        """`seen` has the digest of each file as the model last read or wrote it, and None if it found none."""
        self._run, self._redactor, self._locks, self.seen = run, redactor, locks, seen

    def read(self, path: str, line: int) -> str:
        try:
            data = self._operation("read", path)
        except NoSuchFile:
            self.seen[path] = None
            raise
        too_large = len(data) > MAX_READ_BYTES
        file = TextFile.of(without_cut_character(data[:MAX_READ_BYTES]) if too_large else data)
        shown = page(self._redactor.text(file.text), line)
        # A later page shows nothing of a change to an earlier one.
        if line <= 1 or path not in self.seen:
            self.seen[path] = digest(data)
        return f"{shown}\n[Only the first 10 MB can be read. Use the shell for the rest.]" if too_large else shown

    def list_folder(self, path: str) -> str:
        return self._operation("list", path).decode()

    def write(self, path: str, content: str) -> str:
        with self._lock(path):
            data, file = None, TextFile()
            with suppress(NoSuchFile):
                data = self._operation("read", path)
            if self.seen.get(path, digest(data)) != digest(data):
                raise ChangedMeanwhile
            with suppress(Problem):  # what isn't text has no form to keep
                file = TextFile.of(data or b"")
            written = self._store(path, file.rewritten(content), data)
        self.seen[path] = digest(written)
        return f"Wrote {len(written)} bytes."

    def edit(self, path: str, old: str, new: str) -> str:
        """It applies to the file as that is now, so it keeps what others have changed."""
        with self._lock(path):
            data = self._operation("read", path)
            if len(data) > MAX_READ_BYTES:
                raise Problem("This file is too large to edit; use the shell.")
            written = self._store(path, TextFile.of(data).edited(old, new), data)
        if self.seen.get(path) == digest(data):
            self.seen[path] = digest(written)
        return f"Wrote {len(written)} bytes."

    def _store(self, path: str, file: TextFile, replaced: bytes | None) -> bytes:
        data = file.encode()
        self._operation("write", path, data=b64encode(data).decode(), expected=digest(replaced))
        return data

    def _lock(self, path: str) -> AbstractContextManager[object]:
        """Runs take turns at one file."""
        return FileLock(self._locks / f"file-{zlib.crc32(path.casefold().encode()) % _LOCKS}.lock")

    def _operation(self, name: str, path: str, **arguments: str | None) -> bytes:
        output = Capture(MAX_READ_BYTES + 1, 0)
        order = json.dumps({"path": path, **arguments}).encode()
        code, complaint = self._run(standalone_command(FILE_OPERATIONS, name), order, output)
        if code == CHANGED:
            raise ChangedMeanwhile
        if code:
            raise (NoSuchFile if code == MISSING else Problem)(complaint)
        return output.data()
