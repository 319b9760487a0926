"""Reads and changes the job's notepad."""

from typing import Literal

from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Problem
from nightdesk.sandbox.bin import notepad_file
from nightdesk.tools.actions import Effect
from nightdesk.tools.tool import Arguments, Tool, ToolCall, Toolkit, ToolRun


class NotepadArguments(Arguments, frozen=True):
    action: Literal["get", "set", "delete", "list"]
    key: str = ""
    value: str = ""


class NotepadTool(Tool[NotepadArguments]):
    """Keys and values that this job keeps from run to run."""

    name, arguments = "notepad", NotepadArguments

    def is_offered(self, run: ToolRun) -> bool:
        return run.chat is None

    def is_staged_in_a_dry_run(self, call: ToolCall[NotepadArguments]) -> bool:
        return call.arguments.action in ("set", "delete")

    def act(self, call: ToolCall[NotepadArguments], run: ToolRun) -> str:
        given, channel = call.arguments, str(run.kit.notepads.channel(run.id))
        try:
            return notepad_file.use(channel, given.action, given.key, given.value) or "Done."
        except notepad_file.NotepadError as error:
            raise Problem(str(error)) from None

    def apply(self, effect: Effect, entry: Entry, job: Job, kit: Toolkit) -> None:
        given = self.parse(effect.arguments)
        kit.notepads.write(entry.uid, given.key, given.value if given.action == "set" else None)


TOOL = NotepadTool()
