"""A job proposes a change to the memory. A chat makes it, and asks first once it has read outside text."""

from nightdesk.memory.entries import checked
from nightdesk.memory.files import MemoryFiles
from nightdesk.memory.records import Change, Edit
from nightdesk.protocol.chat import Message, MessageKind
from nightdesk.protocol.memory import MemoryAction
from nightdesk.tools.chat_side import Done, Question
from nightdesk.tools.chat_tool import question_about, remember
from nightdesk.tools.tool import Arguments, Tool, ToolCall, ToolRun


class MemoryArguments(Arguments, frozen=True):
    action: MemoryAction
    text: str
    old: str = ""


class MemoryTool(Tool[MemoryArguments]):
    """Remember a lasting fact, or note a passing one. To replace, give words of the old entry."""

    name, arguments = "memory", MemoryArguments
    brings_outside_text = False

    def question(self, call: ToolCall[MemoryArguments], run: ToolRun) -> Question | None:
        if run.chat and run.chat.has_read_untrusted():
            return question_about(_edit(call.arguments, run), ", after reading text from outside this chat")
        return None

    def declined(self, call: ToolCall[MemoryArguments], run: ToolRun) -> None:
        if run.chat:  # or a dream would pick it up again
            run.chat.post(Message(MessageKind.UNDONE, f"Denied, so not remembered: {call.arguments.text}"))

    def act(self, call: ToolCall[MemoryArguments], run: ToolRun) -> str | Done:
        edit = _edit(call.arguments, run)
        if run.chat:
            return remember(edit, run)
        if edit.after == edit.before:
            return "That is remembered already."
        if not run.is_test:
            run.kit.proposals.add(run.subject.profile.name, run.subject.uid, run.id, _change(call.arguments))
        return "Proposed. It is remembered only once it has been reviewed."


def _change(given: MemoryArguments) -> Change:
    return checked(given.action, given.text, given.old)


def _edit(given: MemoryArguments, run: ToolRun) -> Edit:
    return MemoryFiles(run.subject.profile.folder).preview(_change(given))


TOOL = MemoryTool()
