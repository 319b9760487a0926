"""What can be asked of the service. A request's class name is its JSON-RPC method."""

import enum
from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, TypeVar, get_args

import msgspec

from nightdesk.agent.protocol import Step
from nightdesk.api.views import (
    AgendaDay,
    Backup,
    Chunk,
    DaemonStatus,
    DraftCheck,
    Explanation,
    JobDetail,
    JobInfo,
    Output,
    Owner,
    Preferences,
    Preview,
    Reading,
    Template,
)
from nightdesk.jobs.fields import Typed
from nightdesk.runs.records import Action, Finding, InboxFilter, InboxItem, Incident, IncidentState, Run

Answer = TypeVar("Answer")


class Needs(enum.Enum):
    """What serving a request takes, when no daemon is there to do it."""

    NOTHING = enum.auto()
    LOCK = enum.auto()
    DAEMON = enum.auto()


class Request(msgspec.Struct, Generic[Answer], frozen=True, forbid_unknown_fields=True):
    needs: ClassVar[Needs] = Needs.NOTHING

    @classmethod
    def answer_type(cls) -> Any:
        return get_args(vars(cls)["__orig_bases__"][0])[0]


class Write(Request[Answer], frozen=True):
    needs = Needs.LOCK


class Live(Request[Answer], frozen=True):
    needs = Needs.DAEMON


# The connection. Hello and Stop keep their form in every version, so that any client can restart any daemon.


class Hello(Live[str], frozen=True):
    """Answered with the daemon's version."""

    token: str
    version: str


class Stop(Live[None], frozen=True):
    wait_for_runs: bool = False


class Subscribe(Live[None], frozen=True):
    """From now on the connection carries `Changed` notifications."""

    app: bool = False


class GetStatus(Request[DaemonStatus], frozen=True):
    pass


class SetOwner(Live[None], frozen=True):
    owner: Owner


class Attend(Live[None], frozen=True):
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


# Jobs. `job` is an id, a name or profile/id.


class ListJobs(Request[list[JobInfo]], frozen=True):
    profile: str | None = None
    uids: set[int] | None = None


class ShowJob(Request[JobDetail], frozen=True):
    job: str
    profile: str | None = None


class CreateJob(Write[JobDetail], frozen=True):
    settings: dict[str, Typed]
    text: str = ""
    profile: str | None = None


class EditJob(Write[JobDetail], frozen=True):
    job: str
    settings: dict[str, Typed]
    text: str | None = None
    profile: str | None = None
    revision: str | None = None
    """If given, the edit is refused when the file has changed since."""


class PauseJob(Write[JobDetail], frozen=True):
    job: str
    profile: str | None = None
    duration: str | None = None


class ResumeJob(Write[JobDetail], frozen=True):
    job: str
    profile: str | None = None


class PauseAll(Write[DaemonStatus], frozen=True):
    duration: str | None = None
    until: datetime | None = None


class ResumeAll(Write[DaemonStatus], frozen=True):
    pass


class RemoveJob(Write[JobDetail], frozen=True):
    job: str
    profile: str | None = None


class RestoreJob(Write[JobDetail], frozen=True):
    job: str
    profile: str | None = None
    uid: int | None = None
    """Which of several with that id. The latest, if left out."""


class TrustScript(Write[JobDetail], frozen=True):
    job: str
    profile: str | None = None


class PreviewSchedule(Request[Preview], frozen=True):
    schedule: str
    timezone: str | None = None
    start: str | None = None
    count: int = 5


class ReadReminder(Request[Reading], frozen=True):
    line: str


class InterpretSchedule(Write[Reading], frozen=True):
    schedule: str
    timezone: str | None = None
    profile: str | None = None


class DuplicateJob(Write[JobDetail], frozen=True):
    """The copy has the job's own files, and starts paused."""

    job: str
    profile: str | None = None


class GetAgenda(Request[list[AgendaDay]], frozen=True):
    pass


class ListTemplates(Request[list[Template]], frozen=True):
    pass


class Draft(msgspec.Struct, frozen=True):
    settings: dict[str, Typed]
    text: str
    job: str | None = None
    """The saved job that it would replace."""
    profile: str | None = None


class CheckDraft(Request[DraftCheck], frozen=True):
    draft: Draft


class TryDraft(Live[Run], frozen=True):
    draft: Draft


# Runs. `target` is a job, or a run's id.


class RunJob(Live[Run], frozen=True):
    job: str
    profile: str | None = None
    force: bool = False


class AwaitRun(Live[Run], frozen=True):
    run: int


class GetRun(Request[Run], frozen=True):
    run: int


class CancelRun(Request[Run], frozen=True):
    target: str | int
    profile: str | None = None


class ListRuns(Request[list[Run]], frozen=True):
    job: str | None = None
    profile: str | None = None
    limit: int = 20


class FindRun(Request[Run], frozen=True):
    """A job stands for its latest run with output, or with `active` for the one going on."""

    target: str
    profile: str | None = None
    active: bool = False


class GetOutput(Request[Output], frozen=True):
    run: int


class GetDifference(Request[str | None], frozen=True):
    """A unified diff from the job's previous output. None if there is none."""

    run: int


class FollowOutput(Request[Chunk], frozen=True):
    """Waits until a run that is going on has printed more than `offset` bytes."""

    run: int
    offset: int


class GetTranscript(Request[list[Step]], frozen=True):
    run: int


# Health.


class Diagnose(Request[list[Finding]], frozen=True):
    profile: str | None = None


class ExplainTime(Request[Explanation], frozen=True):
    job: str
    time: str
    profile: str | None = None


class ListIncidents(Request[list[Incident]], frozen=True):
    state: IncidentState | None = None
    profile: str | None = None
    limit: int = 200


class AcknowledgeIncident(Write[Incident], frozen=True):
    incident: int


class WriteBackup(Write[Backup], frozen=True):
    path: str
    """In full: a file, or a folder to put one in."""


# The inbox.


class ListInbox(Request[list[InboxItem]], frozen=True):
    job: str | None = None
    profile: str | None = None
    filter: InboxFilter = InboxFilter()


class GetItem(Request[InboxItem], frozen=True):
    item: int


class MarkInbox(Write[None], frozen=True):
    items: list[int] | None
    """None marks all."""
    read: bool = True


class SnoozeItem(Write[InboxItem], frozen=True):
    item: int
    until: str | None = None
    """A length of time or a one-shot schedule. Ten minutes if left out."""


class FinishItem(Write[InboxItem], frozen=True):
    item: int


# Approvals and plans.


class ListActions(Request[list[Action]], frozen=True):
    """Those that are open, or all of one run."""

    run: int | None = None
    refused: bool = False
    profile: str | None = None


class DecideAction(Write[Action], frozen=True):
    action: int
    answer: Literal["once", "always", "deny"]
