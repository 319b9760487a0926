"""Rules on a chat's tool calls. The user is there, so it also has tools for jobs, memory and the soul."""

from pathlib import Path
from typing import NamedTuple, Protocol

from nightdesk.agent.messages import Intent, Ruling
from nightdesk.chat.undo import Undo
from nightdesk.memory.entries import checked
from nightdesk.memory.files import MemoryFiles
from nightdesk.memory.records import Edit
from nightdesk.profiles.policy import JOB_TOOLS, Verdict
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.chat import Message, MessageKind
from nightdesk.protocol.job_keys import Mode
from nightdesk.protocol.memory import SOUL
from nightdesk.protocol.problems import Problem
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan
from nightdesk.system.difference import difference
from nightdesk.system.invisible import visible
from nightdesk.tools.rulings import Call, Warden

MESSAGE_MARK = b"\0"
"""In a chat's live output: what came before it is a stored message by now."""
MOST_JOB_CHANGES = 10
_BRING_NO_OUTSIDE_TEXT = ("memory", "suggest_soul", "write_file", "edit_file", "delegate", *JOB_TOOLS)


class Question(NamedTuple):
    words: str
    detail: str


class Done(NamedTuple):
    for_the_model: str
    card: Message | None = None
    undo: Undo | None = None
    untrusted: bool = False


class JobTools(Protocol):
    def question(self, profile: Profile, intent: Intent) -> Question | None:
        """What the user must approve first, if anything. Refuses what no model may do."""

    def carry_out(self, profile: Profile, intent: Intent) -> Done: ...


def post(desk: Desk, run: ActiveRun, message: Message, undo: Undo | None = None) -> None:
    with desk.lock:
        desk.chats.add(run.entry.uid, message, undo)
        run.show(MESSAGE_MARK)


class ChatWarden(Warden):
    def __init__(self, desk: Desk, plan: Plan, run: ActiveRun, scratch: Path, jobs: JobTools | None) -> None:
        super().__init__(desk, plan, run, scratch)
        self._jobs, self._files = jobs, MemoryFiles(run.entry.profile.folder)

    def _examine(self, intent: Intent) -> Call:
        call = super()._examine(intent)
        if call.verdict is Verdict.ASK and self._access.policy.mode is Mode.BYPASS:
            call.verdict = Verdict.ALLOW
        # No mode and no earlier "always" answers these.
        if call.verdict is not Verdict.DENY and (question := self._question(intent)):
            call.verdict, call.grant, (call.words, call.detail) = Verdict.ASK, None, question
        return call

    def _question(self, intent: Intent) -> Question | None:
        if intent.tool in JOB_TOOLS:
            return self._job_tools().question(self._run.entry.profile, intent)
        untrusted = intent.tool == "memory" and self._desk.chats.has_read_untrusted(self._run.entry.uid)
        if untrusted or intent.tool == "suggest_soul":
            edit = self._edit(intent)
            words = f"Change {edit.name}"
            if untrusted:
                words += ", after reading text from outside this chat"
            return Question(words, difference(edit.before, edit.after)) if edit.after != edit.before else None
        return None

    def _decided(self, call: Call) -> Ruling | None:
        ruling = super()._decided(call)
        if ruling and ruling.kind == "refuse" and call.intent.tool == "memory":  # or a dream would pick it up again
            post(
                self._desk,
                self._run,
                Message(MessageKind.UNDONE, f"Denied, so not remembered: {call.intent.arguments['text']}"),
            )
        return ruling

    def _let_through(self, call: Call) -> Ruling:
        intent = call.intent
        if intent.tool in JOB_TOOLS:
            if (
                sum(bool(message.job) for message in self._desk.chats.last_turn(self._run.entry.uid))
                >= MOST_JOB_CHANGES
            ):
                raise Problem(f"One reply may change at most {MOST_JOB_CHANGES} jobs.")
            done = self._job_tools().carry_out(self._run.entry.profile, intent)
        elif intent.tool in ("memory", "suggest_soul"):
            done = self._remember(self._edit(intent))
        else:
            done = None
        if intent.tool not in _BRING_NO_OUTSIDE_TEXT or (done and done.untrusted):
            self._desk.chats.note_untrusted(self._run.entry.uid)
        if done and done.card:
            post(self._desk, self._run, done.card, done.undo)
        return Ruling("say", done.for_the_model) if done else super()._let_through(call)

    def _edit(self, intent: Intent) -> Edit:
        if intent.tool == "memory":
            return self._files.preview(checked(**intent.arguments))
        return Edit(SOUL, self._files.read(SOUL), visible(intent.arguments["text"].strip()) + "\n")

    def _remember(self, edit: Edit) -> Done:
        if edit.after == edit.before:
            return Done("It says that already.")
        with self._desk.lock:
            self._files.write(edit)
        card = Message(MessageKind.MEMORY, difference(edit.before, edit.after), f"Changed {edit.name}")
        return Done("Saved.", card, Undo(edit))

    def _job_tools(self) -> JobTools:
        if self._jobs is None or not self._run.entry.profile.file.read().scheduling:
            raise Problem("Scheduling is switched off for this profile.")
        return self._jobs
