"""What is on record about a chat."""

import enum
from datetime import datetime

import msgspec

from nightdesk.memory.records import Edit


class Said(enum.StrEnum):
    USER = "user"
    BOT = "bot"
    DATA = "data"
    """A result that the user asks about."""
    CALL = "call"
    RESULT = "result"
    JOB = "job"
    MEMORY = "memory"
    UNDONE = "undone"
    NOTE = "note"
    ERROR = "error"


class JobCard(msgspec.Struct, frozen=True):
    """The scheduler's facts, never the model's words."""

    uid: int
    id: str
    schedule: str
    next_run_at: datetime | None
    results: str
    access: str


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Said
    text: str
    title: str = ""
    failed: bool = False
    job: JobCard | None = None
    id: int = 0
    can_undo: bool = False


class Undo(msgspec.Struct, frozen=True, omit_defaults=True):
    edit: Edit
    """Of a file of the memory, or with `job`, of its CRON.md. A job that is missing has an empty one."""
    job: int | None = None


class Chat(msgspec.Struct, frozen=True):
    id: int
    profile: str
    title: str
    updated_at: datetime
