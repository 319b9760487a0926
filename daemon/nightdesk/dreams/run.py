"""Executes a profile's dream: one model request with no tools, whose checked answer becomes the memory."""

from collections.abc import Iterator

from nightdesk.agent import prompt
from nightdesk.agent.messages import Finished
from nightdesk.dreams import answer
from nightdesk.history.outcome import Outcome
from nightdesk.jobs.entry import Entry
from nightdesk.memory.files import MemoryFiles
from nightdesk.protocol.memory import MEMORY
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Status
from nightdesk.runs.agent_run import AgentRun
from nightdesk.runs.desk import Desk
from nightdesk.schedules.words import long_date
from nightdesk.system.clock import local_time, now

NOTES_CHARACTERS, TALK_CHARACTERS, MESSAGE_CHARACTERS, MOST_PROPOSALS = 12_000, 24_000, 2_000, 30


def gather(desk: Desk, entry: Entry) -> answer.Material:
    """What doesn't fit waits for the next dream."""
    files, dreamt = MemoryFiles(entry.profile.folder), desk.dreams.dreamt(entry.uid)
    talk, last = "", dreamt.message
    for message in desk.chats.spoken(entry.profile.name, last, 1000):
        if len(talk) < TALK_CHARACTERS:
            talk, last = f"{talk}{message.kind}: {message.text[:MESSAGE_CHARACTERS]!r}\n", message.id
    proposals = [] if entry.profile.file.read().review_proposals else desk.proposals.pending(entry.profile.name)
    notes = files.recent_notes(NOTES_CHARACTERS)
    return answer.Material(files.read(MEMORY), notes, talk, proposals[:MOST_PROPOSALS], last, dreamt)


class DreamRun(AgentRun):
    def _tools(self) -> Iterator[str]:
        return iter(())

    def _wording(self, gate_data: dict[str, str]) -> tuple[str, str]:
        self._material = gather(self._desk, self._run.entry)
        text = f"Today is {long_date(local_time(now()))}."
        for title, data in self._material.sections().items():
            text = prompt.with_data(text, title, data) if data else text
        return answer.INSTRUCTIONS, text

    def _outcome(self, finished: Finished) -> Outcome:
        if self._run.stopped or finished.error is not None:
            return self._run.stopped or super()._outcome(finished)
        try:
            dream = answer.read_answer(finished.text, self._material, local_time(now()))
            self._desk.dreams.apply(MemoryFiles(self._run.entry.profile.folder), self._run.id, dream)
        except Problem as error:
            return Outcome(Status.FAILED, error=str(error), note=finished.note)
        return Outcome(Status.COMPLETED, f"{dream.summary}\n", note=finished.note)
