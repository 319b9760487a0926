"""The kind of run that is one turn of a chat: the user's message, and all that the bot does in answer."""

import re
from dataclasses import dataclass

from nightdesk.agent.messages import Turn
from nightdesk.chat.chats import Chats, ChatSubject
from nightdesk.chat.context import STOPPED, context
from nightdesk.chat.settings import chat_settings
from nightdesk.chat.turn import MESSAGE_MARK, ChatTurn
from nightdesk.history.ledger import Ledger
from nightdesk.history.outcome import Outcome
from nightdesk.models.connection import ChosenModels
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.chat import Message, MessageKind
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.runs import Run, Status
from nightdesk.protocol.wording import files_changed
from nightdesk.runs import briefing
from nightdesk.runs.active_run import ActiveRun
from nightdesk.runs.conversations import Conversations, Talk
from nightdesk.runs.equipment import Outfitter
from nightdesk.runs.needs import Needs
from nightdesk.runs.preflight import Preflight
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.tools.chat_side import JobManager
from nightdesk.tools.rulings import Rulings

_MOST_MESSAGES = 400
_ASKS_FOR_A_JOB = re.compile(
    r"(?i)\b(remind|schedule|every|daily|weekly|weekdays?|tomorrow|at \d\d?|in \d+ ?(min|hour|day|week)\w*)\b"
)


@dataclass(frozen=True, repr=False)
class ChatPlan:
    settings: Job
    needs: Needs
    models: ChosenModels
    tools: Rulings
    turns: list[Turn]

    @property
    def model(self) -> str:
        return self.models.first.choice.name


class ChatRuns:
    def __init__(
        self,
        database: Database,
        changes: Changes,
        chats: Chats,
        ledger: Ledger,
        preflight: Preflight,
        outfitter: Outfitter,
        conversations: Conversations,
        jobs: JobManager,
    ) -> None:
        self._database, self._changes, self._chats, self._ledger = database, changes, chats, ledger
        self._preflight, self._outfitter, self._conversations, self._jobs = preflight, outfitter, conversations, jobs

    def definition(self, run: ActiveRun[ChatSubject]) -> Job:
        return chat_settings(run.subject.profile)

    def plan(self, run: ActiveRun[ChatSubject], job: Job) -> ChatPlan:
        needs = self._preflight.needs(run, job, run.subject.profile.folder.scripts)
        models = self._conversations.prepare(run, job)
        equipment = self._outfitter.equip(run, job, needs, self._turn(run))
        turns = context(self._chats.latest(run.subject.uid, _MOST_MESSAGES))
        if equipment.no_sandbox and len(turns) == 1:  # a chat is told once
            run.notes.append(f"The agent had no file or shell tools. {equipment.no_sandbox}")
        return ChatPlan(job, needs, models, equipment.rulings, turns)

    def execute(self, run: ActiveRun[ChatSubject], plan: ChatPlan) -> Outcome:
        *history, (_, message) = plan.turns
        instructions = briefing.instructions(plan.tools.run, plan.needs, [] if history else run.notes)
        on_step = self._turn(run).post_step
        talk = Talk(plan.settings, plan.models, instructions, message, plan.tools, tuple(history), on_step=on_step)
        return self._conversations.hold(run, talk)

    def keep(self, run: ActiveRun[ChatSubject], outcome: Outcome) -> Outcome:
        return outcome

    def deliver(self, run: ActiveRun[ChatSubject], outcome: Outcome) -> None:
        """Into the chat, and never into the inbox."""
        self._changes.publish(Changed(inbox=True))
        if outcome.status is Status.WAITING:
            return
        post, notes = self._turn(run).post, [outcome.note]
        if unfinished := run.since_last(MESSAGE_MARK)[0].decode(errors="replace").strip():
            post(Message(MessageKind.BOT, unfinished))
        if outcome.status is Status.CANCELLED:
            notes = [STOPPED]
        elif outcome.status is Status.UNKNOWN:
            post(Message(MessageKind.ERROR, "Nightdesk ended unexpectedly during this reply."))
        elif outcome.error:
            post(Message(MessageKind.ERROR, outcome.error, remedies=outcome.remedies))
        if changed := self._ledger.get(run.id).changed_files:
            post(Message(MessageKind.CHANGES, files_changed(changed), run=run.id))
        if run.has_started and _no_job_came_of_it(self._chats.last_turn(run.subject.uid)):
            notes.append("No job was made or changed.")
        if any(notes):
            post(Message(MessageKind.NOTE, " ".join(filter(None, notes))))

    def subject_of(self, run: Run, profile: Profile) -> ChatSubject:
        return ChatSubject(self._ledger.job_of(run.id), profile)

    def _turn(self, run: ActiveRun[ChatSubject]) -> ChatTurn:
        return ChatTurn(self._database, self._chats, self._jobs, run)


def _no_job_came_of_it(turn: list[Message]) -> bool:
    """Models say that they have scheduled something when they haven't."""
    tried = any(message.title in ("schedule_job", "update_job") for message in turn)
    return bool(tried or _ASKS_FOR_A_JOB.search(turn[0].text)) and not any(message.job for message in turn)
