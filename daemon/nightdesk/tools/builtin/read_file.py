"""Reads a text file, a page at a time."""

from nightdesk.profiles.policy import READ
from nightdesk.tools.changing_tool import as_it_is
from nightdesk.tools.path_tool import PathArguments, PathTool
from nightdesk.tools.tool import ToolCall, ToolRun
from nightdesk.workspace.text_files import page


class ReadFileArguments(PathArguments, frozen=True):
    line: int = 1


class ReadFileTool(PathTool[ReadFileArguments]):
    """Read a text file, from a line on."""

    name, arguments = "read_file", ReadFileArguments
    category = READ

    def act(self, call: ToolCall[ReadFileArguments], run: ToolRun) -> str:
        if call.path and call.path in run.staged:
            planned_file = as_it_is(call.path)[1].after(run.staged[call.path][1])
            return page(run.redactor.text(planned_file.text), call.arguments.line)
        files, path = self.files(call, run)
        return files.read(path, call.arguments.line)


TOOL = ReadFileTool()
