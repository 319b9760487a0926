"""What will run in the coming days."""

from datetime import datetime, time, timedelta
from itertools import islice

from nightdesk.jobs import due
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.jobs import AgendaDay, AgendaSlot, GetAgenda
from nightdesk.runs.timetable import Timetable
from nightdesk.schedules.durations import Millis
from nightdesk.schedules.zones import fixed_instant, to_datetime
from nightdesk.service.handlers import handles
from nightdesk.system.clock import local_time, local_zone, now

DAYS = 7
_MOST_LISTED_SINGLY = 3
_MOST_A_DAY = 60


@handles
def get_agenda(request: GetAgenda, catalog: Catalog, timetable: Timetable) -> list[AgendaDay]:
    """A job that runs often stands once a day, with a count."""
    zone, moment = local_zone(), now()
    today = datetime.combine(to_datetime(moment, zone).date(), time())
    ends = [fixed_instant(today + timedelta(days=ahead + 1), zone) - 1 for ahead in range(DAYS)]
    days: list[list[tuple[Millis, int, Entry]]] = [[] for _ in ends]
    entries = catalog.entries()
    for entry in entries:
        times, first = due.timetable(entry, active_only=True), due.next_slot(entry, timetable.all_paused_until)
        if not (entry.job and times and first):
            continue
        after, left = max(moment, first - 1), due.runs_left(entry.state) or due.FOREVER
        for slots, end in zip(days, ends, strict=True):
            if left and after < end and (span := times.between(after, end)):
                count = min(span.size, left)
                singly = [(at, 1, entry) for at in islice(times.times_after(after), min(count, _MOST_LISTED_SINGLY))]
                slots += singly if len(singly) == count else [(span.first, count, entry)]
                after, left = end, left - count
    return [_day(today + timedelta(days=ahead), slots) for ahead, slots in enumerate(days)]


def _day(day: datetime, slots: list[tuple[Millis, int, Entry]]) -> AgendaDay:
    shown = [
        AgendaSlot(entry.uid, entry.reference, entry.name, entry.state.kind, local_time(at), count)
        for at, count, entry in sorted(slots, key=lambda slot: slot[0])[:_MOST_A_DAY]
    ]
    return AgendaDay(day.date(), shown, len(slots) - len(shown))
