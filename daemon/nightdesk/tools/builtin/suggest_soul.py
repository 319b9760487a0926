"""In a chat, suggests a new SOUL.md."""

from nightdesk.memory.files import MemoryFiles
from nightdesk.memory.records import Edit
from nightdesk.protocol.memory import SOUL
from nightdesk.system.invisible import visible
from nightdesk.tools.chat_side import Done, Question
from nightdesk.tools.chat_tool import question_about, remember
from nightdesk.tools.tool import Arguments, Tool, ToolCall, ToolRun


class SuggestSoulArguments(Arguments, frozen=True):
    text: str


class SuggestSoulTool(Tool[SuggestSoulArguments]):
    """Suggest a whole new text for your soul. The user decides."""

    name, arguments = "suggest_soul", SuggestSoulArguments
    brings_outside_text = False

    def is_offered(self, run: ToolRun) -> bool:
        return run.chat is not None

    def question(self, call: ToolCall[SuggestSoulArguments], run: ToolRun) -> Question | None:
        return question_about(_edit(call.arguments.text, run))

    def act(self, call: ToolCall[SuggestSoulArguments], run: ToolRun) -> Done:
        return remember(_edit(call.arguments.text, run), run)


def _edit(text: str, run: ToolRun) -> Edit:
    return Edit(SOUL, MemoryFiles(run.subject.profile.folder).read(SOUL), visible(text.strip()) + "\n")


TOOL = SuggestSoulTool()
