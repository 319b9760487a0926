"""What will run in the coming days."""

from datetime import datetime, time, timedelta

from nightdesk.api.requests import GetAgenda
from nightdesk.api.service.state import Service, handles
from nightdesk.api.views import AgendaDay, AgendaSlot
from nightdesk.schedules.zones import fixed_instant, to_datetime
from nightdesk.system.clock import local_zone, now

DAYS = 7
_MOST_LISTED_SINGLY = 3
_MOST_A_DAY = 60


@handles
def get_agenda(service: Service, request: GetAgenda) -> list[AgendaDay]:
    """A job that runs often stands once a day, with a count."""
    desk, zone, moment = service.desk, local_zone(), now()
    with desk.lock:
        armed = [(entry, first) for entry in desk.catalog.entries() if entry.job and (first := desk.next_due(entry))]
    today = datetime.combine(to_datetime(moment, zone).date(), time())
    days = []
    for ahead in range(DAYS):
        start, end = (fixed_instant(today + timedelta(days=ahead + more), zone) - 1 for more in (0, 1))
        slots = []
        for entry, first in armed:
            after = max(start, moment, first - 1)
            if entry.schedule and after < end and (span := entry.schedule.between(after, end)):
                if span.size > _MOST_LISTED_SINGLY:
                    slots.append((span.first, span.size, entry))
                else:
                    slots += [
                        (at, 1, entry)
                        for at, _ in zip(entry.schedule.times_after(after), range(span.size), strict=False)
                    ]
        slots.sort(key=lambda slot: slot[0])
        shown = [
            AgendaSlot(entry.uid, entry.reference, entry.name, entry.state.kind, to_datetime(at, zone), count)
            for at, count, entry in slots[:_MOST_A_DAY]
        ]
        days.append(AgendaDay((today + timedelta(days=ahead)).date(), shown, len(slots) - len(shown)))
    return days
