"""Replaces one piece of a text file."""

from nightdesk.protocol.approvals import ActionState
from nightdesk.tools.actions import Effect
from nightdesk.tools.changing_tool import ChangingTool
from nightdesk.tools.path_tool import OUT_OF_REACH, PathArguments
from nightdesk.tools.tool import NotAllowed, ToolCall, ToolRun
from nightdesk.workspace.file_access import FileAccess


class EditFileArguments(PathArguments, frozen=True):
    old: str
    new: str


class EditFileTool(ChangingTool[EditFileArguments]):
    """Replace text that occurs exactly once in a file."""

    name, arguments = "edit_file", EditFileArguments

    def effect(self, call: ToolCall[EditFileArguments], run: ToolRun, state: ActionState) -> Effect:
        # Whether the edit fits would tell the model what is in a file that it may not read.
        if state is ActionState.STAGED and call.offer and "write" in call.offer.additions:
            raise NotAllowed(OUT_OF_REACH)
        return super().effect(call, run, state)

    def change(self, files: FileAccess, path: str, arguments: EditFileArguments) -> str:
        return files.edit(path, arguments.old, arguments.new)


TOOL = EditFileTool()
