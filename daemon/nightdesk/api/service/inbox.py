"""Reading and marking the inbox."""

from nightdesk.api.requests import ListInbox, MarkInbox, TakeNotices
from nightdesk.api.service.state import Service, handles
from nightdesk.runs.records import InboxItem


@handles
def list_inbox(service: Service, request: ListInbox) -> list[InboxItem]:
    job = service.find(request.job, request.profile).uid if request.job else None
    profile = request.profile and service.desk.settings.profile(request.profile).name
    return service.desk.inbox.items(request.limit, unread=request.unread, job=job, profile=profile)


@handles
def mark_inbox(service: Service, request: MarkInbox) -> None:
    service.desk.inbox.mark(request.items, read=request.read)


@handles
def take_notices(service: Service, request: TakeNotices) -> list[InboxItem]:
    return service.desk.inbox.take_unannounced()
