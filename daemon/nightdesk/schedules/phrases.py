"""Turns the parts of a phrase into a schedule. A phrase with two possible meanings is refused."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo

from nightdesk.protocol.problems import Problem
from nightdesk.schedules.days import DayRule, Period, Stride
from nightdesk.schedules.durations import DAY, HOUR, MINUTE, SECOND, WEEK, Millis
from nightdesk.schedules.phrase_reader import EXAMPLES, Date, Phrase, TimeOfDay, read_phrase
from nightdesk.schedules.schedule import Calendar, Interval, Once, Schedule
from nightdesk.schedules.words import MONTHS, WEEKDAYS, clock_time, long_date
from nightdesk.schedules.zones import fixed_instant, to_datetime

_HOURS_OF = {"morning": range(12), "afternoon": range(12, 19), "evening": range(16, 24)}


def parse_phrase(text: str, zone: tzinfo, anchor: Millis) -> Schedule:
    phrase = read_phrase(text)
    zone = phrase.zone or zone
    if phrase == Phrase(delay=phrase.delay, zone=phrase.zone) and phrase.delay:
        whole_seconds = (anchor + phrase.delay + SECOND - 1) // SECOND  # rounded up, so that it is never early
        return Once(zone, whole_seconds * SECOND)
    if phrase.step and phrase == Phrase(recurring=True, counted=True, step=phrase.step, zone=phrase.zone):
        return Interval(zone, phrase.step, anchor)
    if phrase.nth_weekdays and not phrase.step_in_months:
        raise Problem(f'"{text}" does not say of what.', 'Add "of every month", or write "every other …".')
    if phrase.recurring and (phrase.delay or phrase.days_ahead is not None or phrase.following):
        raise Problem(f'"{text}" is both one time and repeating.', EXAMPLES)
    if phrase.step and phrase.step % DAY:
        return _within_days(phrase, phrase.step, zone)
    if phrase.window or phrase.past_the_hour is not None:
        raise Problem(f'"{text}" does not say how often.', 'Write it like "every hour from 9am to 5pm".')
    if not phrase.times:
        raise Problem(f'"{text}" has no time of day.', f'Add one, like "{text} at 9am".')
    times = tuple(sorted({_in_part_of_day(given, phrase.part_of_day) for given in phrase.times}))
    if phrase.recurring:
        return _recurring(phrase, times, zone, anchor)
    if len(times) > 1:
        raise Problem(f'"{text}" has several times but doesn\'t repeat.', 'Add "every day", or make two jobs.')
    return _once(phrase, times[0], zone, anchor)


def _in_part_of_day(given: TimeOfDay, part: str | None) -> Millis:
    if part is None:
        return given.value
    hours = _HOURS_OF.get(part, (*range(18, 24), *range(6)))
    readings = [given.value] if given.certain else [given.value, (given.value + 12 * HOUR) % DAY]
    for reading in readings:
        if reading // HOUR in hours:
            return reading
    raise Problem(f"{clock_time(given.value)} is not in the {part}.", "Leave out one of the two.")


def _within_days(phrase: Phrase, step: Millis, zone: tzinfo) -> Calendar:
    """A step shorter than a day, tied to the clock: "every hour 8am to 6pm", "every 2 hours at :15"."""
    if phrase.times or phrase.part_of_day or phrase.step_in_months or phrase.date or phrase.monthdays:
        raise Problem("A step of hours or minutes can't have a date or a time of day.", EXAMPLES)
    if step % MINUTE or step > DAY or (not phrase.window and DAY % step):
        raise Problem(
            "This step is not in whole minutes, or doesn't fit a day evenly.",
            'Use the step alone, or give it a window, like "every 5 hours from 8am to 6pm".',
        )
    if phrase.past_the_hour is not None and step % HOUR:
        raise Problem("Minutes past the hour need a step in hours.", 'Write it like "every 2 hours at :15".')
    first, last = window_ends(*phrase.window) if phrase.window else (0, DAY - 1)
    if last >= DAY and phrase.weekdays:
        raise Problem("A window past midnight on named days is unclear.", "End it at 23:59, or use two jobs.")
    if phrase.past_the_hour is not None:
        first += (phrase.past_the_hour - first) % HOUR
    times = tuple(sorted({of_day % DAY for of_day in range(first, last + 1, step)}))
    if not times:
        raise Problem("No run falls inside this window.", "Make the window longer.")
    return Calendar(zone, DayRule(weekdays=frozenset(phrase.weekdays)), times, fixed=False)


def window_ends(start: TimeOfDay, end: TimeOfDay) -> tuple[Millis, Millis]:
    afternoon_start = start.value + 12 * HOUR < end.value and not start.certain
    if (end.value <= start.value and not end.certain) or (afternoon_start and end.value % (12 * HOUR)):
        raise Problem("The window could be morning or afternoon.", 'Write it like "9am to 5pm" or "09:00-17:00".')
    return start.value, end.value + (DAY if end.value <= start.value else 0)


def _recurring(phrase: Phrase, times: tuple[Millis, ...], zone: tzinfo, anchor: Millis) -> Calendar:
    days, period, every = _repeating_days(phrase)
    schedule = Calendar(zone, days, times)
    first = schedule.next_after(anchor)
    if every == 1 or first is None:
        return schedule
    return replace(schedule, days=replace(days, stride=Stride(period, every, to_datetime(first, zone).date())))


def _repeating_days(phrase: Phrase) -> tuple[DayRule, Period, int]:
    step, months = phrase.step, phrase.step_in_months
    monthly = phrase.monthdays or phrase.nth_weekdays
    if phrase.date:
        if not (phrase.date.year or step or monthly or phrase.weekdays) and months in (None, 12):
            _real_date(phrase.date, 2000)
            return DayRule(frozenset({phrase.date.month}), frozenset({phrase.date.day})), "day", 1
    elif months or monthly:
        if monthly and not (step or phrase.weekdays) and months != 12:
            dates, nths = frozenset(phrase.monthdays), frozenset(phrase.nth_weekdays)
            return (
                DayRule(monthdays=dates, nth_weekdays=nths, either=bool(dates and nths)),
                "month",
                months or 1,
            )
    elif phrase.weekdays:
        if step in (None, DAY) or (step and step % WEEK == 0):
            return DayRule(weekdays=frozenset(phrase.weekdays)), "week", max(1, (step or 0) // WEEK)
    elif step is None or step % WEEK:
        return DayRule(), "day", (step or DAY) // DAY
    raise Problem(
        "It is not clear on which days this repeats.",
        'Write it like "every Monday at 9am", "every month on the 1st at 9am" or "every year on May 4 at 9am".',
    )


def _once(phrase: Phrase, of_day: Millis, zone: tzinfo, anchor: Millis) -> Once:
    today = to_datetime(anchor, zone).date()
    named_days = [day for day in (phrase.date, phrase.days_ahead, phrase.delay, *phrase.monthdays) if day is not None]
    if len(named_days) > 1 or (phrase.delay or 0) % DAY:
        raise Problem("The schedule names two different moments.", EXAMPLES)
    if phrase.date and phrase.date.year:
        day = _real_date(phrase.date, phrase.date.year)
    elif phrase.days_ahead is not None or phrase.delay:
        day = today + timedelta(days=phrase.days_ahead or (phrase.delay or 0) // DAY)
    else:
        day = _coming_day(phrase, of_day, zone, anchor)
    if phrase.weekdays - {day.weekday()}:
        raise Problem(f"That day is {long_date(day)}.", "Correct the weekday or the date.")
    if phrase.following and day.isocalendar()[:2] == today.isocalendar()[:2]:
        if day != today:
            raise Problem(f'"Next {WEEKDAYS[day.weekday()]}" could be this week or next.', "Write the date.")
        day += timedelta(weeks=1)
    # "Tonight at 1" is in the small hours that follow today.
    if phrase.part_of_day == "night" and of_day < 6 * HOUR and (phrase.weekdays or named_days):
        day += timedelta(days=1)
    return Once(zone, fixed_instant(datetime.combine(day, time()) + timedelta(milliseconds=of_day), zone))


def _coming_day(phrase: Phrase, of_day: Millis, zone: tzinfo, anchor: Millis) -> date:
    if phrase.date:
        _real_date(phrase.date, 2000)
        days = DayRule(frozenset({phrase.date.month}), frozenset({phrase.date.day}))
    elif phrase.monthdays:
        days = DayRule(monthdays=frozenset(phrase.monthdays))
    else:
        days = DayRule(weekdays=frozenset(phrase.weekdays))
    return Calendar(zone, days, (of_day,)).upcoming(anchor, 1)[0].date()


def _real_date(given: Date, year: int) -> date:
    try:
        if 1970 <= year < 9999:
            return date(year, given.month, given.day)
    except ValueError:
        pass
    month = MONTHS[given.month - 1] if 1 <= given.month <= 12 else f"month {given.month}"
    raise Problem(f"There is no {given.day} {month}{f' {given.year}' if given.year else ''}.", "Check the date.")
