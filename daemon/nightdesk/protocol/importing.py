"""Importing the jobs of other schedulers."""

import enum
from datetime import datetime

import msgspec

from nightdesk.protocol.job_keys import Kind
from nightdesk.protocol.request import Request, Write


class Fate(enum.StrEnum):
    NEW = "new"
    IMPORTED = "imported"
    PRESENT = "present"
    """From an earlier import."""
    LEFT_OUT = "left_out"


class ImportedJob(msgspec.Struct, frozen=True):
    id: str | None
    name: str
    source: str
    status: Fate
    notes: list[str]
    """What doesn't carry over, and what it will need."""
    kind: Kind | None = None
    schedule: str | None = None
    next_run_at: datetime | None = None
    """Once it is enabled."""
    enabled: bool = False


class FindSchedulers(Request[dict[str, str]], frozen=True):
    """The path of each that is in a usual place, with its name."""


class PreviewImport(Request[list[ImportedJob]], frozen=True):
    path: str
    """In full, or "crontab:" for the user's own."""
    enable: bool = False
    sandbox: bool = True
    """False takes it off a crontab's lines."""
    profile: str | None = None


class ImportJobs(Write[list[ImportedJob]], frozen=True):
    what: PreviewImport
