"""Requests about events and the webhook, and about importing jobs."""

import enum
from datetime import datetime

import msgspec

from nightdesk.api.requests import Request, Write
from nightdesk.jobs.job import Kind
from nightdesk.runs.records import Event, Trigger


class WebhookInfo(msgspec.Struct, frozen=True):
    enabled: bool
    url: str
    token: str | None = None
    """Only in the answer that made it."""
    problem: str | None = None


class SourceInfo(msgspec.Struct, frozen=True):
    job: str
    profile: str
    source: Trigger
    description: str
    problem: str | None
    paused: bool
    looked_at: datetime | None
    rests_until: datetime | None
    waiting: int
    """Of all the job's sources."""


class GetWebhook(Request[WebhookInfo], frozen=True):
    pass


class EnableWebhook(Write[WebhookInfo], frozen=True):
    """Always with a new token. Port 0 is any free one."""

    port: int | None = None
    address: str | None = None


class DisableWebhook(Write[WebhookInfo], frozen=True):
    pass


class ListSources(Request[list[SourceInfo]], frozen=True):
    profile: str | None = None


class ListEvents(Request[list[Event]], frozen=True):
    job: str | None = None
    profile: str | None = None
    limit: int = 20


class ReplayEvent(Write[Event], frozen=True):
    event: int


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
