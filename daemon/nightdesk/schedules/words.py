"""Names and phrases for descriptions. They are English whatever the locale, like the parser."""

from collections.abc import Collection, Sequence
from datetime import date
from itertools import pairwise

from nightdesk.schedules.durations import DAY, HOUR, MINUTE, SECOND, Millis, describe_duration

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", -1: "last"}


def listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def every(length: Millis) -> str:
    words = describe_duration(length)
    return f"every {words.removeprefix('1 ') if words.count(' ') == 1 else words}"


def clock_time(time: Millis) -> str:
    seconds = time % MINUTE // SECOND
    return f"{time // HOUR:02}:{time % HOUR // MINUTE:02}" + (f":{seconds:02}" if seconds else "")


def long_date(day: date) -> str:
    return f"{WEEKDAYS[day.weekday()]} {day.day} {MONTHS[day.month - 1]} {day.year}"


def weekday_names(weekdays: Collection[int]) -> str:
    if set(weekdays) == {0, 1, 2, 3, 4}:
        return "weekday"
    return listed([WEEKDAYS[day] for day in sorted(weekdays)])


def times_of_day(times: Sequence[Millis]) -> str:
    steps = {later - earlier for earlier, later in pairwise(times)}
    if len(times) > 3 and len(steps) == 1:
        step = steps.pop()
        if step * len(times) == DAY and times[0] == 0:
            if step == HOUR:
                return f"{every(step)} on the hour"
            if step > HOUR:
                return f"{every(step)} from 00:00"
            return every(step)
        if step == HOUR and len(times) == 24:
            return f"every hour at {clock_time(times[0])[2:]}"
        return f"{every(step)} from {clock_time(times[0])} to {clock_time(times[-1])}"
    hours = sorted({time // HOUR for time in times})
    minutes = sorted({time % HOUR for time in times})
    if len(times) <= 6 or len(minutes) == 1 or len(hours) * len(minutes) != len(times):
        return f"at {listed([clock_time(time) for time in times])}"
    which = "every hour" if len(hours) == 24 else f"the hours {listed([f'{hour:02}' for hour in hours])}"
    return f"at {listed([clock_time(minute)[2:] for minute in minutes])} of {which}"
