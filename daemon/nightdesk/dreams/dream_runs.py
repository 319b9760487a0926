"""The kind of run that is a profile's dream: one request with no tools, whose checked answer becomes the memory."""

from dataclasses import dataclass

from nightdesk.agent import prompt
from nightdesk.chat.chats import Chats
from nightdesk.dreams.answer import INSTRUCTIONS, Material, read_answer
from nightdesk.dreams.log import Dreams
from nightdesk.history.outcome import Outcome
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.memory.files import MemoryFiles
from nightdesk.memory.proposals import Proposals
from nightdesk.models.connection import ChosenModels
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.memory import MEMORY
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Reason, Status
from nightdesk.runs.active_run import ActiveRun
from nightdesk.runs.conversations import Conversations, Talk
from nightdesk.runs.delivery import Delivery
from nightdesk.runs.job_runs import JobRuns
from nightdesk.schedules.words import long_date
from nightdesk.system.clock import local_time, now

NOTES_CHARACTERS, TALK_CHARACTERS, MESSAGE_CHARACTERS, MOST_PROPOSALS = 12_000, 24_000, 2_000, 30


@dataclass(frozen=True, repr=False)
class DreamPlan:
    settings: Job
    models: ChosenModels
    material: Material

    @property
    def model(self) -> str:
        return self.models.first.choice.name


class DreamRuns(JobRuns):
    def __init__(
        self,
        catalog: Catalog,
        delivery: Delivery,
        conversations: Conversations,
        dreams: Dreams,
        chats: Chats,
        proposals: Proposals,
    ) -> None:
        super().__init__(catalog, delivery)
        self._conversations, self._dreams, self._chats, self._proposals = conversations, dreams, chats, proposals

    def plan(self, run: ActiveRun[Entry], job: Job) -> DreamPlan | Outcome:
        material = self._gather(run.subject)
        if not material.is_new:
            return Outcome(Status.SKIPPED, reason=Reason.UNCHANGED)
        self._catalog.take_snapshots([run.subject])
        return DreamPlan(job, self._conversations.prepare(run, job, run.subject.state), material)

    def execute(self, run: ActiveRun[Entry], plan: DreamPlan) -> Outcome:
        text = f"Today is {long_date(local_time(now()))}."
        for title, data in plan.material.sections().items():
            text = prompt.with_data(text, title, data) if data else text
        reply = self._conversations.hold(run, Talk(plan.settings, plan.models, INSTRUCTIONS, text))
        if run.stopped or reply.status is not Status.COMPLETED:
            return run.stopped or reply
        try:
            dream = read_answer(reply.text, plan.material, local_time(now()))
            self._dreams.apply(MemoryFiles(run.subject.profile.folder), run.id, dream)
        except Problem as error:
            return Outcome(Status.FAILED, error=str(error), note=reply.note)
        return Outcome(Status.COMPLETED, f"{dream.summary}\n", note=reply.note)

    def _gather(self, entry: Entry) -> Material:
        """What doesn't fit waits for the next dream."""
        profile, dreamt = entry.profile, self._dreams.dreamt(entry.uid)
        talk, last = "", dreamt.message
        for message in self._chats.spoken(profile.name, last, 1000):
            if len(talk) < TALK_CHARACTERS:
                talk, last = f"{talk}{message.kind}: {message.text[:MESSAGE_CHARACTERS]!r}\n", message.id
        proposals = [] if profile.file.read().review_proposals else self._proposals.pending(profile.name)
        files = MemoryFiles(profile.folder)
        notes = files.recent_notes(NOTES_CHARACTERS)
        return Material(files.read(MEMORY), notes, talk, proposals[:MOST_PROPOSALS], last, dreamt)
