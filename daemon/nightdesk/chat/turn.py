"""Executes one turn of a chat: the user's message, and all that the bot does in answer."""

import re
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from nightdesk.agent import prompt
from nightdesk.agent.messages import Task
from nightdesk.chat.rulings import MESSAGE_MARK, ChatWarden, JobTools, post
from nightdesk.history.outcome import Outcome
from nightdesk.models.budgets import Budgets
from nightdesk.profiles.policy import JOB_TOOLS
from nightdesk.protocol.chat import Message, MessageKind
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.runs import Status, Step
from nightdesk.runs import briefing
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.agent_run import AgentRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan
from nightdesk.tools.rulings import Warden

CONTEXT_CHARACTERS, MESSAGE_CHARACTERS = 32_000, 16_000
_MOST_MESSAGES, _SHOWN_CHARACTERS = 400, 2_000
_KINDS = {"reply": MessageKind.BOT, "call": MessageKind.CALL, "result": MessageKind.RESULT, "retry": MessageKind.NOTE}
_ASKS_FOR_A_JOB = re.compile(
    r"(?i)\b(remind|schedule|every|daily|weekly|weekdays?|tomorrow|at \d\d?|in \d+ ?(min|hour|day|week)\w*)\b"
)
_STOPPED = "Stopped."
Turn = tuple[Literal["user", "bot"], str]


class ChatTurn(AgentRun):
    def __init__(self, desk: Desk, budgets: Budgets, plan: Plan, run: ActiveRun, jobs: JobTools | None) -> None:
        super().__init__(desk, budgets, plan, run)
        self._jobs = jobs
        self._turns = context(desk.chats.latest(run.entry.uid, _MOST_MESSAGES))

    def _own_tools(self) -> dict[str, bool]:
        return dict.fromkeys(JOB_TOOLS, self._run.entry.profile.file.read().scheduling) | {"suggest_soul": True}

    def _wording(self, gate_data: dict[str, str]) -> tuple[str, str]:
        notes = self._notes if len(self._turns) == 1 else []  # a chat is told once
        return briefing.instructions(self._plan, self._run.entry, notes), self._turns[-1][1]

    def _task(self, gate_data: dict[str, str]) -> Task:
        return replace(super()._task(gate_data), history=tuple(self._turns[:-1]), stream=True)

    def _make_warden(self, scratch: Path) -> Warden:
        return ChatWarden(self._desk, self._plan, self._run, scratch, self._jobs)

    def _note_step(self, step: Step) -> None:
        # A delegate's reply is its call's result.
        if (kind := _KINDS.get(step.kind)) and not (kind is MessageKind.BOT and step.tool):
            text = step.text if kind is MessageKind.BOT else prompt.shortened(step.text, _SHOWN_CHARACTERS)
            post(self._desk, self._run, Message(kind, text, step.tool or "", step.failed))


def context(messages: list[Message]) -> list[Turn]:
    """The latest that fits. Of earlier tool calls only the scheduler's facts stay."""
    turns: list[Turn] = []
    room = CONTEXT_CHARACTERS
    for message in reversed(messages):
        text = prompt.shortened(_for_the_model(message), MESSAGE_CHARACTERS + 1000)
        room -= len(text)
        if room < 0 and turns:
            break
        if text and turns and (turns[0][0] == "bot") == (message.kind is MessageKind.BOT):
            turns[0] = turns[0][0], f"{text}\n\n{turns[0][1]}"
        elif text:
            turns.insert(0, ("bot" if message.kind is MessageKind.BOT else "user", text))
    return turns[1:] if len(turns) > 1 and turns[0][0] == "bot" else turns


def _for_the_model(message: Message) -> str:
    if message.kind is MessageKind.DATA:
        return prompt.with_data("", message.title, message.text).strip()
    if message.job:
        return f'[Nightdesk: {message.title}. Its id is "{message.job.id}".]'
    if message.kind is MessageKind.UNDONE:
        return f"[Nightdesk: {message.text}]"
    if message.kind is MessageKind.ERROR or (message.kind, message.text) == (MessageKind.NOTE, _STOPPED):
        return "[Nightdesk: that request was stopped or failed. Don't carry it out unless asked again.]"
    return message.text if message.kind in (MessageKind.USER, MessageKind.BOT) else ""


def end_turn(desk: Desk, run: ActiveRun, outcome: Outcome) -> None:
    """A chat's outcome goes into the chat, and never into the inbox."""
    desk.changes.publish(Changed(inbox=True))
    if outcome.status is Status.WAITING:
        return
    if unfinished := run.since_last(MESSAGE_MARK)[0].decode(errors="replace").strip():
        post(desk, run, Message(MessageKind.BOT, unfinished))
    notes = [outcome.note]
    if outcome.status is Status.CANCELLED:
        notes = [_STOPPED]
    elif outcome.error:
        post(desk, run, Message(MessageKind.ERROR, outcome.error, remedies=outcome.remedies))
    # Models say that they have scheduled something when they haven't.
    turn = desk.chats.last_turn(run.entry.uid)
    tried = any(message.title in JOB_TOOLS[:2] for message in turn) or _ASKS_FOR_A_JOB.search(turn[0].text)
    if tried and run.started and not any(message.job for message in turn):
        notes.append("No job was made or changed.")
    if any(notes):
        post(desk, run, Message(MessageKind.NOTE, " ".join(filter(None, notes))))
