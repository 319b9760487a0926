"""What is on record about memory."""

import msgspec

from nightdesk.protocol.memory import Judgement, MemoryAction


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
