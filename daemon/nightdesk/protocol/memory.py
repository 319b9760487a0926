"""A profile's memory, proposals and dreams. `name` is SOUL.md, MEMORY.md or notes/<day>.md."""

import enum
from datetime import datetime
from typing import Literal

import msgspec

from nightdesk.protocol.request import Live, Request, Write
from nightdesk.protocol.runs import Run

MemoryAction = Literal["add", "replace", "remove", "note"]


SOUL, MEMORY = "SOUL.md", "MEMORY.md"


class ProposalState(enum.StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Proposal(msgspec.Struct, frozen=True):
    id: int
    job: str
    profile: str
    run: int
    state: ProposalState
    action: MemoryAction
    text: str
    old: str
    created_at: datetime


class Judgement(msgspec.Struct, frozen=True):
    proposal: Proposal
    kept: bool
    reason: str


class MemoryFile(msgspec.Struct, frozen=True):
    name: str
    path: str
    text: str
    limit: int
    notes: list[str]
    """The names of all the notes, newest first."""


class ProposalInfo(Proposal, frozen=True):
    difference: str
    problem: str | None
    """Why it doesn't fit the memory as that is now."""


class DreamInfo(msgspec.Struct, frozen=True):
    run: Run
    summary: str = ""
    before: str = ""
    after: str = ""
    difference: str = ""
    judgements: list[Judgement] = []
    applied: bool = False
    restored: bool = False


class ReadMemory(Request[MemoryFile], frozen=True):
    name: str
    profile: str | None = None


class WriteMemory(Write[MemoryFile], frozen=True):
    """Refused unless the file still holds `before`."""

    name: str
    before: str
    text: str
    profile: str | None = None


class ListProposals(Request[list[ProposalInfo]], frozen=True):
    profile: str | None = None


class SettleProposal(Write[Proposal], frozen=True):
    proposal: int
    accept: bool
    text: str | None = None
    """In place of the proposal's own."""
    profile: str | None = None


class DreamNow(Live[Run], frozen=True):
    profile: str | None = None


class ListDreams(Request[list[DreamInfo]], frozen=True):
    profile: str | None = None
    limit: int = 20


class RestoreDream(Write[None], frozen=True):
    run: int
    profile: str | None = None
