"""In a chat, changes a job."""

from nightdesk.tools.chat_side import Done, JobChange, Question
from nightdesk.tools.chat_tool import JobKeys, JobTool, typed_keys
from nightdesk.tools.tool import Arguments, ToolCall, ToolRun


class UpdateJobArguments(Arguments, frozen=True):
    job: str
    text: str | None = None
    settings: JobKeys | None = None


class UpdateJobTool(JobTool[UpdateJobArguments]):
    """Change a job's text, or keys like name and schedule."""

    name, arguments = "update_job", UpdateJobArguments

    def question(self, call: ToolCall[UpdateJobArguments], run: ToolRun) -> Question | None:
        return self.jobs(run).question(run.subject.profile, _change(call.arguments))

    def act(self, call: ToolCall[UpdateJobArguments], run: ToolRun) -> Done:
        return self.jobs(run).change(run.subject.profile, _change(call.arguments))


def _change(given: UpdateJobArguments) -> JobChange:
    return JobChange(given.job, typed_keys(given.settings), given.text or None)


TOOL = UpdateJobTool()
