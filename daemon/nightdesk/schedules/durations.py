"""Lengths of time, as people type them and as they read them."""

import re

from nightdesk.protocol.problems import Problem

Millis = int
"""A length of time, or an instant counted from the Unix epoch, in milliseconds."""

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
LONGEST = 36500 * DAY

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": WEEK}
_NUMBER_WORDS = {
    "half an": 0.5, "an": 1, "a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6,
    "seven": 7, "eight": 8, "nine": 9, "ten": 10, "eleven": 11, "twelve": 12, "fifteen": 15,
    "twenty": 20, "thirty": 30, "forty-five": 45, "sixty": 60, "ninety": 90,
}  # fmt: skip

AMOUNT = rf"(?:\d{{1,10}}(?:\.\d{{1,3}})? ?|(?:{'|'.join(_NUMBER_WORDS)}) )"
UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|wks?|[smhdw])(?![a-z])"
DURATION = rf"{AMOUNT}{UNIT}(?:(?: and |, | )?{AMOUNT}{UNIT})*"


def amount(text: str) -> float:
    return _NUMBER_WORDS.get(text.strip()) or float(text)


def unit_length(word: str) -> Millis:
    return _UNITS[word[0]]


def parse_duration(text: str) -> Millis:
    spelled = " ".join(text.lower().split())
    if not re.fullmatch(DURATION, spelled, re.ASCII):
        raise Problem(f'"{text}" is not a length of time.', 'Write it with a unit, like "90s", "15m" or "2h".')
    parts = re.findall(f"({AMOUNT})({UNIT})", spelled)
    length = round(sum(amount(number) * unit_length(unit) for number, unit in parts))
    if not SECOND <= length <= LONGEST:
        raise Problem(f'"{text}" is out of range.', "Use at least 1 second and at most 100 years.")
    return length


def describe_duration(length: Millis) -> str:
    parts = []
    for name, size in (("day", DAY), ("hour", HOUR), ("minute", MINUTE), ("second", SECOND)):
        count = length / size if size == SECOND else length // size
        length %= size
        if count:
            parts.append(f"{count:g} {name}{'' if count == 1 else 's'}")
    return " ".join(parts)
