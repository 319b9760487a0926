"""In a chat, lists the profile's jobs."""

from nightdesk.tools.chat_side import Done
from nightdesk.tools.chat_tool import JobTool
from nightdesk.tools.tool import Arguments, ToolCall, ToolRun


class ListJobsArguments(Arguments, frozen=True):
    pass


class ListJobsTool(JobTool[ListJobsArguments]):
    """List the jobs, with their ids."""

    name, arguments = "list_jobs", ListJobsArguments

    def act(self, call: ToolCall[ListJobsArguments], run: ToolRun) -> Done:
        return self.jobs(run).listing(run.subject.profile)


TOOL = ListJobsTool()
