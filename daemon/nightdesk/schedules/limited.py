"""A schedule that ends, or that runs only in part of each day."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nightdesk.schedules.daily_window import DailyWindow
from nightdesk.schedules.durations import Millis
from nightdesk.schedules.schedule import END_OF_TIME, Schedule, Span
from nightdesk.schedules.words import clock_time, long_date
from nightdesk.schedules.zones import to_datetime

_MOST_EMPTY_WINDOWS = 800


@dataclass(frozen=True)
class Limited(Schedule):
    inner: Schedule
    ends: Millis
    window: DailyWindow | None

    def describe(self) -> str:
        parts = [self.inner.describe()]
        if self.window:
            parts.append(f"between {' and '.join(map(clock_time, self.window.ends_of_day))}")
        if self.ends != END_OF_TIME:
            parts.append(f"until {long_date(to_datetime(self.ends, self.zone))}")
        return ", ".join(parts)

    def _batches(self, after: Millis) -> Iterator[tuple[Millis, Sequence[Millis]]]:
        empty_windows = 0
        while (slot := self.inner.next_after(after)) and slot <= self.ends and empty_windows < _MOST_EMPTY_WINDOWS:
            start, end = self.window.current_or_next(slot, self.zone) if self.window else (slot, END_OF_TIME)
            if slot < start:
                after, empty_windows = start - 1, empty_windows + 1
                continue
            last = min(end - 1, self.ends)
            for base, offsets in self.inner._batches_after(after):
                size = bisect_right(offsets, last - base)
                yield base, offsets[:size]
                if size < len(offsets):
                    break
            after, empty_windows = last, 0


def limited(schedule: Schedule, ends: Millis | None, window: DailyWindow | None = None) -> Schedule:
    return Limited(schedule.zone, schedule, ends or END_OF_TIME, window) if ends or window else schedule


def stretches(schedule: Schedule, span: Span, window: DailyWindow | None) -> Iterator[tuple[Span, bool]]:
    """Cuts `span` at the window's edges. Each piece comes with whether it is inside."""
    if window is None:
        yield span, True
        return
    after = span.first - 1
    while (slot := schedule.next_after(after)) and slot <= span.last:
        start, end = window.current_or_next(slot, schedule.zone)
        after = min(span.last, (end if start <= slot else start) - 1)
        piece = schedule.between(slot - 1, after)
        assert piece
        yield piece, start <= slot
