"""What is on record about runs and their results."""

import enum
from datetime import date, datetime

import msgspec

from nightdesk.errors import UserError


class Status(enum.StrEnum):
    CLAIMED = "claimed"
    RUNNING = "running"
    WAITING = "waiting"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"


class Reason(enum.StrEnum):
    MISSED = "missed"
    OVERLAP = "overlap"
    INACTIVE = "inactive"
    UNCHANGED = "unchanged"
    BLOCKED_CONFIG = "blocked_config"
    MODEL_DRIFT = "model_drift"
    BUDGET = "budget"

    @property
    def needs_the_user(self) -> bool:
        return self in (Reason.BLOCKED_CONFIG, Reason.MODEL_DRIFT, Reason.BUDGET)


class Skip(UserError):
    """An obstacle that has a reason of its own in the ledger."""

    def __init__(self, reason: Reason, cause: str, remedy: str, *, field: str | None = None) -> None:
        super().__init__(cause, remedy, field=field)
        self.reason = reason


class Trigger(enum.StrEnum):
    SCHEDULE = "schedule"
    MANUAL = "manual"
    TEST = "test"
    CHAT = "chat"
    WEBHOOK = "webhook"
    WATCH = "watch"
    FEED = "feed"
    AFTER = "after"


class Run(msgspec.Struct, frozen=True):
    id: int
    job: str
    profile: str
    status: Status
    reason: Reason | None
    count: int
    """How many due times this row stands for: repeats of one skip are folded."""
    late: bool
    trigger: Trigger
    scheduled_at: datetime
    last_scheduled_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    silent: bool
    error: str | None
    note: str | None
    """What to know when reading the result, such as a tool that failed."""
    output_path: str | None
    model: str | None
    retries: int
    """Model requests that were sent again after a passing fault."""
    turns: int | None
    tokens: int | None
    cost: float | None
    """US dollars. None if no model was called or its price is unknown."""
    estimated: bool
    """The tokens and the cost take in a request for which no figure came from the provider."""


class Totals(msgspec.Struct, frozen=True):
    runs: int
    tokens: int
    cost: float
    unpriced_tokens: int
    """Tokens of models whose price is unknown, which `cost` leaves out."""


class Outcome(msgspec.Struct, frozen=True):
    status: Status
    text: str = ""
    error: str | None = None
    note: str | None = None
    silent: bool = False
    reason: Reason | None = None
    interrupted: bool = False
    """Cancelled, but not by the user."""
    may_be_repeated: bool = False
    """It met a passing fault before it had changed anything."""


def joined(*notes: str | None) -> str | None:
    return "\n".join(filter(None, notes)) or None


class ItemKind(enum.StrEnum):
    RESULT = "result"
    REMINDER = "reminder"
    FAILURE = "failure"
    ALERT = "alert"
    NOTICE = "notice"


class InboxItem(msgspec.Struct, frozen=True):
    id: int
    job: str | None
    profile: str | None
    run: int | None
    kind: ItemKind
    title: str
    summary: str
    created_at: datetime
    read: bool
    done: bool
    snoozed_until: datetime | None
    note: str | None
    """Its run's."""


class InboxFilter(msgspec.Struct, frozen=True):
    search: str = ""
    kinds: tuple[ItemKind, ...] = ()
    unread: bool = False
    limit: int = 50


class IncidentState(enum.StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    RECOVERED = "recovered"


class Incident(msgspec.Struct, frozen=True):
    id: int
    job: str
    profile: str
    state: IncidentState
    error: str
    count: int
    run: int
    acknowledged: bool
    first_at: datetime
    last_at: datetime
    recovered_at: datetime | None


class Finding(msgspec.Struct, frozen=True):
    id: str
    """The kind of problem."""
    job: str | None
    profile: str | None
    problem: str
    remedy: str


class DaySpend(msgspec.Struct, frozen=True):
    id: str
    day: date
    job: str
    profile: str
    tokens: int
    cost: float | None
    """None if no token had a known price."""
    unpriced_tokens: int
    estimated: bool


def dollars(amount: float) -> str:
    if amount >= 0.1 or not amount:
        return f"${amount:,.2f}"
    return f"${amount:.4f}" if amount >= 0.0001 else "<$0.0001"


class ActionState(enum.StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DECLINED = "declined"
    """Approved and declined ones become done and denied when their run has gone on."""
    DONE = "done"
    DENIED = "denied"
    REFUSED = "refused"
    GRANTED = "granted"
    STAGED = "staged"
    REPORTED = "reported"
    WITHDRAWN = "withdrawn"


class Action(msgspec.Struct, frozen=True):
    id: int
    job: str
    profile: str
    run: int
    state: ActionState
    tool: str
    action: str
    detail: str
    """The exact command, diff or arguments."""
    offer: str | None
    """What "always" would grant to the job."""
    created_at: datetime


SOURCES = (Trigger.WEBHOOK, Trigger.WATCH, Trigger.FEED, Trigger.AFTER)


class EventState(enum.StrEnum):
    PENDING = "pending"
    GATHERED = "gathered"
    """It goes along with the job's next run, but starts none."""
    RETURNED = "returned"
    """Its run did not complete. It goes along with the job's next run, however that starts."""
    TAKEN = "taken"
    FILTERED = "filtered"
    SET_ASIDE = "set_aside"
    """Its job was paused or overrun, or it may have run before the database was restored."""


class Event(msgspec.Struct, frozen=True):
    id: int
    job: str
    profile: str
    source: Trigger
    state: EventState
    run: int | None
    data: dict[str, str]
    created_at: datetime

    @property
    def summary(self) -> str:
        return " ".join(
            " ".join(value[:300] for key, value in self.data.items() if key not in ("id", "run", "change")).split()
        )[:300]
