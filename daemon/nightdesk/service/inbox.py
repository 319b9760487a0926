"""Reading, marking and snoozing the inbox."""

from nightdesk.inbox.announcer import SNOOZE
from nightdesk.jobs.entry import zone_of
from nightdesk.protocol.inbox import FinishItem, GetItem, InboxItem, ListInbox, MarkInbox, SnoozeItem
from nightdesk.protocol.problems import Problem
from nightdesk.schedules.parse import parse_future
from nightdesk.schedules.schedule import Calendar
from nightdesk.service.state import Service, handles
from nightdesk.system.clock import now


@handles
def list_inbox(service: Service, request: ListInbox) -> list[InboxItem]:
    job = service.find(request.job, request.profile).uid if request.job else None
    profile = service.profile_filter(request.profile)
    return service.desk.inbox.items(request.filter, job, profile)


@handles
def get_item(service: Service, request: GetItem) -> InboxItem:
    return service.desk.inbox.get(request.item)


@handles
def mark_inbox(service: Service, request: MarkInbox) -> None:
    service.desk.inbox.mark(request.items, read=request.read)


@handles
def snooze_item(service: Service, request: SnoozeItem) -> InboxItem:
    schedule = parse_future(request.until or SNOOZE, zone_of(None), moment := now())
    if isinstance(schedule, Calendar):
        raise Problem("A snooze can't repeat.", 'Write it like "1h" or "tomorrow at 9am".')
    return service.desk.inbox.settle(request.item, schedule.next_after(moment))


@handles
def finish_item(service: Service, request: FinishItem) -> InboxItem:
    return service.desk.inbox.settle(request.item, None)
