"""Lists a folder."""

from nightdesk.profiles.policy import READ
from nightdesk.tools.path_tool import PathArguments, PathTool
from nightdesk.tools.tool import ToolCall, ToolRun


class ListFilesArguments(PathArguments, frozen=True):
    path: str = "."


class ListFilesTool(PathTool[ListFilesArguments]):
    """List a folder and its subfolders."""

    name, arguments = "list_files", ListFilesArguments
    category = READ

    def act(self, call: ToolCall[ListFilesArguments], run: ToolRun) -> str:
        files, path = self.files(call, run)
        return files.list_folder(path)


TOOL = ListFilesTool()
