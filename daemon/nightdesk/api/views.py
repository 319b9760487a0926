"""What the service answers with. The CLI's --json prints these as they are."""

import enum
from datetime import datetime

import msgspec

from nightdesk.jobs.fields import Typed
from nightdesk.jobs.job import Kind
from nightdesk.profiles.settings import Mode
from nightdesk.runs.records import Status


class Owner(enum.StrEnum):
    APP = "app"
    INDEPENDENT = "independent"


class DaemonStatus(msgspec.Struct, frozen=True):
    running: bool
    pid: int | None
    owner: Owner | None
    version: str
    home: str
    log: str
    jobs: int
    active_runs: int
    unread: int
    paused: bool
    paused_until: datetime | None
    next_run_at: datetime | None
    sandbox_problem: str | None
    problems: list[str]


class State(enum.StrEnum):
    SCHEDULED = "scheduled"
    RUNNING = "running"
    PAUSED = "paused"
    MANUAL = "manual"
    FINISHED = "finished"
    BLOCKED = "blocked"
    BROKEN = "broken"


class JobInfo(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    profile: str
    kind: Kind
    schedule: str | None
    enabled: bool
    next_run_at: datetime | None
    last_status: Status | None
    model: str | None
    error: str | None
    path: str
    uid: int
    state: State
    schedule_words: str
    paused_until: datetime | None
    sandbox: bool
    active_run: int | None
    recent: list[Status]
    """The last few outcomes, newest first."""

    @property
    def reference(self) -> str:
        return f"{self.profile}/{self.id}"


class JobDetail(JobInfo, frozen=True, kw_only=True):
    text: str
    settings: dict[str, Typed]
    """The keys that differ from their defaults."""
    access: str
    output_folder: str
    revision: str
    """Differs once the file has changed."""
    warning: str | None


class Preview(msgspec.Struct, frozen=True):
    description: str
    times: list[datetime]


class Output(msgspec.Struct, frozen=True):
    run: int
    text: str


class Chunk(msgspec.Struct, frozen=True):
    data: bytes
    """Empty once the run has ended."""


class ProviderInfo(msgspec.Struct, frozen=True):
    name: str
    protocol: str
    base_url: str
    key: str
    """Where its key is: keyring, environment, missing, or none if it needs none."""
    key_env: str | None


class ProviderTest(msgspec.Struct, frozen=True):
    name: str
    model: str
    reply: str
    seconds: float


class ProfileInfo(msgspec.Struct, frozen=True):
    name: str
    provider: str | None
    model: str | None
    mode: Mode
    workspace: str
    path: str
