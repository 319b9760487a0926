"""Cron against a clock that is watched minute by minute, as Debian's cron watches it."""

import random
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import pytest

from nightdesk.schedules.parse import parse_schedule
from nightdesk.schedules.zones import to_millis

ZONES = [
    "America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Pacific/Chatham", "America/Santiago",
    "America/Havana", "America/Nuuk", "Africa/Cairo", "Antarctica/Troll", "Asia/Kathmandu",
]  # fmt: skip
MINUTE = timedelta(minutes=1)


def random_field(rng, lowest, highest, star):
    """A field's text, and the values that it means."""
    if rng.random() < star:
        step = rng.choice([1, 1, 2, 3, 7])
        return ("*" if step == 1 else f"*/{step}"), set(range(lowest, highest + 1, step))
    items, values = [], set()
    for _ in range(rng.randint(1, 3)):
        first = rng.choice([lowest, lowest + 1, lowest + 2, highest, rng.randint(lowest, highest)])
        last, step = rng.choice([first, highest, rng.randint(first, highest)]), rng.randint(2, 5)
        text, meant = rng.choice(
            [
                (f"{first}", [first]),
                (f"{first}-{last}", range(first, last + 1)),
                (f"{first}-{last}/{step}", range(first, last + 1, step)),
            ]
        )
        items.append(text)
        values.update(meant)
    return ",".join(items), values


@cache
def watched_clocks(zone):
    """Four days of (instant, wall time) around each clock change of 2027."""
    days = [datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in range(365)]
    changes = [d for d in days if d.astimezone(zone).utcoffset() != (d + timedelta(1)).astimezone(zone).utcoffset()]
    spans = [[day + (n - 1440) * MINUTE for n in range(4 * 1440)] for day in changes or days[:1]]
    return [[(to_millis(at), at.astimezone(zone).replace(tzinfo=None)) for at in span] for span in spans]


def oracle(fields, clock):
    (minute, minutes), (hour, hours), (monthday, monthdays), (_, months), (weekday, weekdays) = fields

    def matches(wall):
        if wall.minute not in minutes or wall.hour not in hours or wall.month not in months:
            return False
        found = wall.day in monthdays, wall.isoweekday() in weekdays or wall.isoweekday() % 7 in weekdays
        return all(found) if "*" in (monthday[0], weekday[0]) else any(found)

    if "*" in (minute[0], hour[0]):
        return [instant for instant, wall in clock[1:] if matches(wall)]
    due, reached = [], clock[0][1]
    for instant, wall in clock[1:]:
        if any(matches(reached + n * MINUTE) for n in range(1, (wall - reached) // MINUTE + 1)):
            due.append(instant)
        reached = max(reached, wall)
    return due


@pytest.mark.parametrize("name", ZONES)
def test_cron_agrees_with_a_watched_clock(name):
    rng, zone = random.Random(name), ZoneInfo(name)
    for _ in range(80):
        limits = [(0, 59, 0.3), (0, 23, 0.3), (1, 31, 0.7), (1, 12, 0.9), (0, 7, 0.6)]
        fields = [random_field(rng, *limit) for limit in limits]
        text = " ".join(field[0] for field in fields)
        clock = rng.choice(watched_clocks(zone))
        expected, schedule, end = oracle(fields, clock), parse_schedule(text, zone, 0), clock[-1][0]
        for start in (
            clock[0][0],
            *(rng.choice(clock[1440:2880])[0] + rng.choice([0, 14]) for _ in range(3)),
        ):
            later = [instant for instant in expected if instant > start]
            assert [to_millis(time) for time in schedule.upcoming(start, len(later))] == later, text
            assert schedule.between(start, end) == ((len(later), later[0], later[-1]) if later else None), text
