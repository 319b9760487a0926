"""Hands a sub-task to a fresh conversation, whose calls are ruled on like any others."""

from nightdesk.agent.messages import HandOver, Ruling
from nightdesk.tools.tool import Arguments, Tool, ToolCall, ToolRun


class DelegateArguments(Arguments, frozen=True):
    task: str


class DelegateTool(Tool[DelegateArguments]):
    """Hand a sub-task to a fresh agent with the same tools. It sees only this text."""

    name, arguments = "delegate", DelegateArguments
    brings_outside_text = False

    def is_offered(self, run: ToolRun) -> bool:
        return run.job.delegate

    def act(self, call: ToolCall[DelegateArguments], run: ToolRun) -> Ruling:
        return HandOver(call.arguments.task)


TOOL = DelegateTool()
