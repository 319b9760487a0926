"""Ends a job's run as failed."""

from nightdesk.agent.messages import GiveUp, Ruling
from nightdesk.profiles.policy import Verdict
from nightdesk.tools.tool import Arguments, Tool, ToolCall, ToolRun


class FailArguments(Arguments, frozen=True):
    reason: str


class FailTool(Tool[FailArguments]):
    """End the run as failed, if the task can't be done."""

    name, arguments = "fail", FailArguments

    def is_offered(self, run: ToolRun) -> bool:
        return run.chat is None

    def verdict(self, run: ToolRun) -> Verdict:
        return Verdict.ALLOW  # no policy may leave a model without a way to say that it failed

    def act(self, call: ToolCall[FailArguments], run: ToolRun) -> Ruling:
        return GiveUp(call.arguments.reason)


TOOL = FailTool()
