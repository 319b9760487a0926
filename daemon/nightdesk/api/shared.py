"""The daemon's own types and tables that clients use too. The app imports them from here."""

from nightdesk.jobs.fields import FIELDS, Field, Typed, as_typed, convert
from nightdesk.jobs.job import Form, Group, Kind
from nightdesk.memory.records import MEMORY, SOUL
from nightdesk.profiles.providers import LOCAL_SERVERS, PRESETS
from nightdesk.profiles.settings import McpServer
from nightdesk.runs.chat_records import Chat, Message, Said
from nightdesk.runs.records import (
    Action,
    ActionState,
    Event,
    Finding,
    InboxFilter,
    InboxItem,
    Incident,
    IncidentState,
    ItemKind,
    Reason,
    Run,
    Status,
    dollars,
)
from nightdesk.schedules.words import WEEKDAYS, ordinal
from nightdesk.store.changes import Changed
from nightdesk.system.desktop import has_display
from nightdesk.system.installation import was_replaced
from nightdesk.system.notifications import Choice, Notice, Notifier
from nightdesk.system.paths import DEFAULT_PROFILE, DREAM_ID, Home
from nightdesk.system.processes import app_command, become, split_command

__all__ = [
    "DEFAULT_PROFILE",
    "DREAM_ID",
    "FIELDS",
    "LOCAL_SERVERS",
    "MEMORY",
    "PRESETS",
    "SOUL",
    "WEEKDAYS",
    "Action",
    "ActionState",
    "Changed",
    "Chat",
    "Choice",
    "Event",
    "Field",
    "Finding",
    "Form",
    "Group",
    "Home",
    "InboxFilter",
    "InboxItem",
    "Incident",
    "IncidentState",
    "ItemKind",
    "Kind",
    "McpServer",
    "Message",
    "Notice",
    "Notifier",
    "Reason",
    "Run",
    "Said",
    "Status",
    "Typed",
    "app_command",
    "as_typed",
    "become",
    "convert",
    "dollars",
    "has_display",
    "ordinal",
    "split_command",
    "was_replaced",
]  # fmt: skip
