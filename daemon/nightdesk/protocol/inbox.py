"""The inbox."""

import enum
from datetime import datetime

import msgspec

from nightdesk.protocol.problems import Remedies
from nightdesk.protocol.request import Request, Write
from nightdesk.protocol.runs import Role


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
    role: Role | None
    remedies: Remedies


class InboxFilter(msgspec.Struct, frozen=True):
    search: str = ""
    kinds: tuple[ItemKind, ...] = ()
    unread: bool = False
    limit: int = 50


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
