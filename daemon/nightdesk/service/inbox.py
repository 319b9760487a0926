"""Reading, marking and snoozing the inbox."""

from nightdesk.inbox.announcer import SNOOZE
from nightdesk.inbox.items import Inbox
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import zone_of
from nightdesk.profiles.settings import Settings
from nightdesk.protocol.inbox import FinishItem, GetItem, InboxItem, ListInbox, MarkInbox, SnoozeItem
from nightdesk.protocol.problems import Problem
from nightdesk.schedules.parse import parse_future
from nightdesk.schedules.schedule import Calendar
from nightdesk.service.handlers import handles
from nightdesk.system.clock import now


@handles
def list_inbox(request: ListInbox, settings: Settings, catalog: Catalog, inbox: Inbox) -> list[InboxItem]:
    job = catalog.find(request.job, request.profile).uid if request.job else None
    profile = settings.profile_filter(request.profile)
    return inbox.items(request.filter, job, profile)


@handles
def get_item(request: GetItem, inbox: Inbox) -> InboxItem:
    return inbox.get(request.item)


@handles
def mark_inbox(request: MarkInbox, inbox: Inbox) -> None:
    inbox.mark(request.items, read=request.read)


@handles
def snooze_item(request: SnoozeItem, inbox: Inbox) -> InboxItem:
    schedule = parse_future(request.until or SNOOZE, zone_of(None), moment := now())
    if isinstance(schedule, Calendar):
        raise Problem("A snooze can't repeat.", 'Write it like "1h" or "tomorrow at 9am".')
    return inbox.settle(request.item, schedule.next_after(moment))


@handles
def finish_item(request: FinishItem, inbox: Inbox) -> InboxItem:
    return inbox.settle(request.item, None)
