"""Single moments that aren't schedules: an end date, and a time in the past."""

import re
from datetime import tzinfo

from nightdesk.protocol.problems import Problem
from nightdesk.schedules.durations import DAY, WEEK, Millis
from nightdesk.schedules.parse import parse_schedule
from nightdesk.schedules.phrase_reader import read_phrase
from nightdesk.schedules.schedule import Once


def parse_end(text: str, zone: tzinfo, anchor: Millis) -> Once:
    """A day with no time includes the whole of that day."""
    for spelling in (text, f"{text} at 23:59:59"):
        try:
            if isinstance(moment := parse_schedule(spelling, zone, anchor), Once):
                return moment
        except Problem:
            continue
    raise Problem(f'"{text}" is not a clear date.', 'Write it like "2027-06-30", "June 30" or "in 2 weeks".')


def parse_past(text: str, zone: tzinfo, now: Millis) -> Once:
    """ "9" and "Monday 9am" mean the latest such time."""
    text = re.sub(r"^(\d\d?)$", r"at \1", text.strip().lower()).removeprefix("last ")
    spelling = text.replace("yesterday", "today")
    try:
        phrase = read_phrase(spelling)
        if phrase.days_ahead is not None and spelling == text:
            back = 0
        elif phrase.date:
            back = 365 * DAY
        else:
            back = WEEK if phrase.weekdays else DAY
    except Problem:
        back = 0  # a timestamp, or a mistake that the parser will name
    moment = parse_schedule(spelling, zone, now - back)
    if not isinstance(moment, Once):
        raise Problem(f'"{text}" is not one moment.', 'Write it like "9am", "yesterday 14:30" or "Monday 9am".')
    return moment
