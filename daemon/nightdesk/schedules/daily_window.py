"""A stretch of each day, like 22:00-07:00."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from functools import lru_cache

from nightdesk.protocol.problems import Problem
from nightdesk.schedules.durations import DAY, Millis
from nightdesk.schedules.phrase_reader import read_phrase
from nightdesk.schedules.phrases import window_ends
from nightdesk.schedules.words import clock_time
from nightdesk.schedules.zones import fixed_instant, to_datetime


@dataclass(frozen=True)
class DailyWindow:
    start: Millis
    end: Millis
    """Exclusive. Above 24 hours if the window passes midnight."""

    @property
    def ends_of_day(self) -> tuple[Millis, Millis]:
        return self.start, self.end % DAY

    def __str__(self) -> str:
        return "-".join(map(clock_time, self.ends_of_day))

    def current_or_next(self, moment: Millis, zone: tzinfo) -> tuple[Millis, Millis]:
        """The start and end of the first window that ends after `moment`."""
        midnight = datetime.combine(to_datetime(moment, zone).date(), time()) - timedelta(days=1)
        while True:
            start, end = (fixed_instant(midnight + timedelta(milliseconds=at), zone) for at in (self.start, self.end))
            if end > max(moment, start):
                return start, end
            midnight += timedelta(days=1)


@lru_cache(maxsize=256)
def parse_window(text: str) -> DailyWindow:
    spelled = re.sub(r"\b24:00$", "00:00", " ".join(text[:100].split()))
    try:
        phrase = read_phrase(spelled)
        if phrase.window and phrase == type(phrase)(window=phrase.window):
            # In the form 10:00-07:00 both are on the 24-hour clock.
            plain = re.fullmatch(r"\d\d:\d\d ?- ?\d\d:\d\d", spelled)
            return DailyWindow(
                *window_ends(*(end._replace(certain=end.certain or bool(plain)) for end in phrase.window))
            )
    except Problem:
        pass
    raise Problem(f'"{text}" is not a clear stretch of the day.', 'Write it like "22:00-07:00" or "9am to 5pm".')
