"""The agent's tools. Their docstrings are sent with every request, so they are short."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic_ai import Tool
from pydantic_ai.exceptions import ToolFailed

from nightdesk.agent import daemon_tools
from nightdesk.agent.file_tools import Exit, FileTools
from nightdesk.agent.messages import Task
from nightdesk.protocol.problems import Problem
from nightdesk.sandbox.bin import notepad_file
from nightdesk.sandbox.caps import overrun
from nightdesk.sandbox.choice import system_sandbox
from nightdesk.sandbox.reach import Reach
from nightdesk.system.capture import Capture, Redactor, collect
from nightdesk.system.processes import shell_command
from nightdesk.system.text import decode

_ENDS_IN_A_SEARCH = re.compile(r"(^|[|;&\n])\s*(git\s+)?([ef]?grep|rg|pgrep)\s([^|;&\n'\"]|'[^']*'|\"[^\"]*\")*$")
_HEAD_BYTES, _TAIL_BYTES = 24_000, 8_000
_schemas: dict[str, Any] = {}
"""A worker that starts ahead of its run works these out meanwhile."""


class GaveUp(Exception):
    pass


def bounded(text: str, redactor: Redactor) -> str:
    shortened = Capture(_HEAD_BYTES, _TAIL_BYTES)
    shortened.add(redactor.text(text).encode())
    return shortened.text()


def _tool(function: Any) -> Tool[Any]:
    schema = _schemas.get(function.__name__)
    # One at a time, in the model's order: a write and the command that needs it often come together.
    tool = Tool(function, sequential=True, strict=False, function_schema=schema and replace(schema, function=function))
    _schemas[function.__name__] = tool.function_schema
    return tool


class Toolbox:
    def __init__(self, task: Task, redactor: Redactor) -> None:
        self._task = task
        self._redactor = redactor
        self._sandbox = system_sandbox()
        seen = dict(task.resume.files_seen) if task.resume else {}
        self.files = FileTools(self._confined, redactor, Path(task.file_locks), seen)
        self.reach: Reach | None = None
        """What the daemon granted to the call that is running."""

    def tools(self) -> list[Tool[Any]]:
        functions = [getattr(daemon_tools, name, None) or getattr(self, name, None) for name in self._task.tools]
        return [_tool(function) for function in functions if function]

    def bounded(self, text: str) -> str:
        return bounded(text, self._redactor)

    def read_file(self, path: str, line: int = 1) -> str:
        """Read a text file, from a line on."""
        return self.files.read(path, line)

    def write_file(self, path: str, content: str) -> str:
        """Create or replace a text file."""
        return self.files.write(path, content)

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace text that occurs exactly once in a file."""
        return self.files.edit(path, old, new)

    def list_files(self, path: str = ".") -> str:
        """List a folder and its subfolders."""
        return self.bounded(self.files.list_folder(path))

    def shell(self, command: str) -> str:
        """Run a shell command in the folder. Temporary files last between calls only in $TMPDIR."""
        stdout = Capture(_HEAD_BYTES, _TAIL_BYTES, self._redactor)
        code, err = self._confined(shell_command(command), b"", stdout)
        text = "\n".join(filter(None, (decode(stdout.data()), err and f"stderr: {err}")))
        if code == 1 and not text and _ENDS_IN_A_SEARCH.search(command.strip()):
            return "(no match)"
        if code:
            raise ToolFailed(f"Exit code {code}\n{text}")
        return text or "(no output)"

    async def fetch(self, url: str) -> str:
        """Get a web page as text."""
        from nightdesk.agent.fetch import fetch

        return self.bounded(await fetch(url, self._task.hosts, public=not self._task.hosts))

    def notepad(self, action: Literal["get", "set", "delete", "list"], key: str = "", value: str = "") -> str:
        """Keys and values that this job keeps from run to run."""
        try:
            return notepad_file.use(self._task.notepad, action, key, self._redactor.text(value)) or "Done."
        except notepad_file.NotepadError as error:
            raise ToolFailed(str(error)) from None

    def fail(self, reason: str) -> str:
        """End the run as failed, if the task can't be done."""
        raise GaveUp(reason)

    def _confined(self, command: Sequence[str], stdin: bytes, stdout: Capture) -> Exit:
        assert self.reach
        stderr = Capture(2_000, 6_000, self._redactor)
        try:
            process = self._sandbox.start(command, self.reach, self._task.env, stdin)
        except (OSError, ValueError) as error:
            raise Problem(str(error)) from None
        code = collect(process, stdout, stderr)
        return Exit(code, overrun(process) or decode(stderr.data()).strip())
