"""What is on record about memory."""

import enum
from datetime import datetime
from typing import Literal

import msgspec

MemoryAction = Literal["add", "replace", "remove", "note"]
SOUL, MEMORY = "SOUL.md", "MEMORY.md"


class Change(msgspec.Struct, frozen=True):
    action: MemoryAction
    text: str
    old: str = ""
    """Words of the entry that `replace` replaces."""


class Edit(msgspec.Struct, frozen=True):
    name: str
    """SOUL.md, MEMORY.md or notes/<day>.md"""
    before: str
    after: str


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


class Dreamt(msgspec.Struct, frozen=True):
    """How far dreams have read."""

    message: int = 0
    notes: frozenset[int] = frozenset()
    """A checksum of each line."""


class Dream(msgspec.Struct, frozen=True):
    summary: str
    before: str
    after: str
    judgements: list[Judgement]
    reached: Dreamt
