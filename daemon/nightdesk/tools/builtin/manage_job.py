"""In a chat, pauses, resumes, runs, removes or shows a job."""

from typing import Literal

from nightdesk.tools.chat_side import Done
from nightdesk.tools.chat_tool import JobTool
from nightdesk.tools.tool import Arguments, ToolCall, ToolRun


class ManageJobArguments(Arguments, frozen=True):
    action: Literal["pause", "resume", "run", "remove", "show", "result"]
    job: str


class ManageJobTool(JobTool[ManageJobArguments]):
    """Act on a job. show gives its definition, and result its latest result or error."""

    name, arguments = "manage_job", ManageJobArguments

    def act(self, call: ToolCall[ManageJobArguments], run: ToolRun) -> Done:
        return self.jobs(run).manage(run.subject.profile, call.arguments.job, call.arguments.action)


TOOL = ManageJobTool()
