"""What the service answers with. The CLI's --json prints these as they are."""

import enum
from datetime import date, datetime

import msgspec

from nightdesk.agent.protocol import Spent
from nightdesk.jobs.fields import Typed
from nightdesk.jobs.job import Kind
from nightdesk.profiles.settings import McpServer, Mode
from nightdesk.runs.records import DaySpend, Reason, Status, Totals


class Owner(enum.StrEnum):
    APP = "app"
    INDEPENDENT = "independent"


class DaemonStatus(msgspec.Struct, frozen=True):
    running: bool
    pid: int | None
    owner: Owner | None
    supervised: bool
    """Its login entry started it, and restarts it after a crash."""
    version: str
    home: str
    log: str
    jobs: int
    active_runs: int
    unread: int
    unread_problems: int
    approvals: int
    proposals: dict[str, int]
    """How many are pending, by profile."""
    stopping: bool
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
    LISTENING = "listening"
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
    last_reason: Reason | None = None
    model: str | None
    error: str | None
    path: str
    uid: int
    state: State
    schedule_words: str
    paused_until: datetime | None
    paused_alone: bool
    """Paused for a while on its own, not by Pause all."""
    drifted: bool
    monitored: bool
    manual_run: bool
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
    last_30_days: Totals
    changed_script: str | None
    """The path of a script that waits for the user to accept it."""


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
    jobs_model: str | None
    monthly_budget: float
    monthly_tokens: int
    allow_agent_scheduling: bool
    scheduling: bool
    dream_at: str
    dream_model: str | None
    review_proposals: bool
    problem: str | None
    """Why its profile.toml can't be used. The settings here are then the defaults."""
    drifted: list[str]
    """The jobs that are blocked because the default model has changed."""


class Usage(msgspec.Struct, frozen=True):
    days: list[DaySpend]
    cost: float
    """This month's, as are the three after it."""
    monthly_budget: float
    unpriced_tokens: int
    monthly_tokens: int


class SkillInfo(msgspec.Struct, frozen=True):
    name: str
    description: str


class Tools(msgspec.Struct, frozen=True):
    servers: dict[str, McpServer]
    skills: list[SkillInfo]
    skills_folder: str


class DraftCheck(msgspec.Struct):
    errors: dict[str, str] = {}
    """By key; "text" for the body, and "" for the job as a whole."""
    preview: Preview | None = None
    access: str = ""
    projection: str = ""
    warning: str | None = None


class Template(msgspec.Struct, frozen=True):
    id: str
    name: str
    description: str
    kind: Kind
    settings: dict[str, Typed]
    text: str


class AgendaSlot(msgspec.Struct, frozen=True):
    uid: int
    job: str
    name: str
    kind: Kind
    at: datetime
    count: int


class AgendaDay(msgspec.Struct, frozen=True):
    day: date
    slots: list[AgendaSlot]
    more: int


class LocalServer(msgspec.Struct, frozen=True):
    name: str
    base_url: str
    models: list[str]


class Preferences(msgspec.Struct, frozen=True):
    start_at_login: bool
    daemon_at_login: bool
    keep_running: bool
    quiet_hours: str | None
    keep_days: int
    keep_runs: int
    scripts_at_once: int
    agents_at_once: int


class Reading(msgspec.Struct, frozen=True):
    """What loose words were understood as."""

    schedule: str
    preview: Preview
    text: str = ""
    spent: Spent | None = None
    """Set if a model was asked."""


class Explanation(msgspec.Struct, frozen=True):
    at: datetime
    answer: str
    run: int | None


class BackupGap(msgspec.Struct, frozen=True):
    path: str
    reason: str


class Backup(msgspec.Struct, frozen=True):
    path: str
    bytes: int
    missing: list[BackupGap] = []
    """What the archive lacks, or may not hold whole."""
