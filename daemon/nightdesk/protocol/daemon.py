"""The daemon as a whole: the connection, its status and its settings.

Hello and Stop keep their form in every version, so that any client can restart any daemon.
"""

import enum
from datetime import datetime

import msgspec

from nightdesk.protocol.request import Live, Request, Write

# These two belong to the contract, but `system` needs them too and may not import this package.
from nightdesk.system.notifications import Notice as Notice
from nightdesk.system.paths import DEFAULT_PROFILE as DEFAULT_PROFILE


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
    config: str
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


class Preferences(msgspec.Struct, frozen=True):
    start_at_login: bool
    daemon_at_login: bool
    keep_running: bool
    quiet_hours: str | None
    keep_days: int
    keep_runs: int
    scripts_at_once: int
    agents_at_once: int
    undo_days: int
    undo_megabytes: int


class Changed(msgspec.Struct, omit_defaults=True):
    jobs: set[int] = set()
    """The uids of jobs whose definition, state or runs changed."""
    inbox: bool = False
    events: bool = False
    status: bool = False
    """Settings, Pause all or the daemon's owner."""
    notices: list[Notice] = []
    """For the app to show."""


class Hello(Live[str], frozen=True):
    """Answered with the daemon's version."""

    token: str
    version: str


class Stop(Live[None], frozen=True):
    wait_for_runs: bool = False


class Subscribe(Live[None], frozen=True):
    """Answered at once. Until it is cancelled, the connection also carries `Changed` notifications."""

    app: bool = False


class GetStatus(Request[DaemonStatus], frozen=True):
    pass


class SetOwner(Live[None], frozen=True):
    owner: Owner


class ReportWindow(Live[None], frozen=True):
    """The window is open, on this profile and perhaps this job, or it has closed."""

    window_open: bool
    profile: str | None = None
    job: str | None = None


class ReadLog(Request[str], frozen=True):
    """The end of the daemon's log."""


class GetPreferences(Request[Preferences], frozen=True):
    pass


class EditPreferences(Write[Preferences], frozen=True):
    """None leaves a setting as it is."""

    start_at_login: bool | None = None
    daemon_at_login: bool | None = None
    keep_running: bool | None = None
    quiet_hours: str | None = None
    keep_days: int | None = None
    keep_runs: int | None = None
    scripts_at_once: int | None = None
    agents_at_once: int | None = None
    undo_days: int | None = None
    undo_megabytes: int | None = None


class PauseAll(Write[DaemonStatus], frozen=True):
    duration: str | None = None
    until: datetime | None = None


class ResumeAll(Write[DaemonStatus], frozen=True):
    pass
