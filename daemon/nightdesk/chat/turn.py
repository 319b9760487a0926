"""One turn's way into its chat, for its steps and its tools."""

from nightdesk.agent import prompt
from nightdesk.chat.chats import Chats, ChatSubject
from nightdesk.protocol.chat import Message, MessageKind
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Step
from nightdesk.runs.active_run import ActiveRun
from nightdesk.store.database import Database
from nightdesk.tools.chat_side import JobManager, Undo

MESSAGE_MARK = b"\0"
"""In a turn's live output: what came before it is a stored message by now."""
MOST_JOB_CHANGES = 10
_SHOWN_CHARACTERS = 2_000
_KINDS = {"reply": MessageKind.BOT, "call": MessageKind.CALL, "result": MessageKind.RESULT, "retry": MessageKind.NOTE}


class ChatTurn:
    def __init__(self, database: Database, chats: Chats, jobs: JobManager, run: ActiveRun[ChatSubject]) -> None:
        self._database, self._chats, self._jobs, self._run = database, chats, jobs, run
        self._chat = run.subject.uid

    @property
    def jobs(self) -> JobManager:
        if len([message for message in self._chats.last_turn(self._chat) if message.job]) >= MOST_JOB_CHANGES:
            raise Problem(f"One reply may change at most {MOST_JOB_CHANGES} jobs.")
        return self._jobs

    def has_read_untrusted(self) -> bool:
        return self._chats.has_read_untrusted(self._chat)

    def note_untrusted(self) -> None:
        self._chats.note_untrusted(self._chat)

    def post(self, message: Message, undo: Undo | None = None) -> None:
        with self._database.without_writing():  # a follower sees the message or its live form, never both
            self._chats.add(self._chat, message, undo)
            self._run.show(MESSAGE_MARK)

    def post_step(self, step: Step) -> None:
        kind = _KINDS.get(step.kind)
        is_a_delegates_reply = kind is MessageKind.BOT and step.tool  # it comes again as its call's result
        if kind and not is_a_delegates_reply:
            text = step.text if kind is MessageKind.BOT else prompt.shortened(step.text, _SHOWN_CHARACTERS)
            self.post(Message(kind, text, step.tool or "", step.failed))
