import random

import pytest

from nightdesk.protocol.problems import Problem
from nightdesk.schedules.daily_window import parse_window
from nightdesk.schedules.moments import parse_end, parse_past
from nightdesk.schedules.one_line import split_line
from tests.support.schedules import BERLIN, ROWS, WEDNESDAY


@pytest.mark.parametrize(
    ("line", "text", "schedule"),
    [
        ("call the bank tomorrow at 10", "Call the bank", "tomorrow at 10"),
        ("Remind me in 20 minutes to take the bread out.", "Take the bread out", "in 20 minutes"),
        ("tomorrow call Sam at 3pm", "Call Sam", "tomorrow at 3pm"),
        ("take 2 pills every day at 8am and 8pm", "Take 2 pills", "every day at 8am and 8pm"),
        ("buy the Sunday paper on Saturday at 9", "Buy the Sunday paper", "on Saturday at 9"),
        ("the bins go out every other Tuesday at 7pm", "The bins go out", "every other Tuesday at 7pm"),
        ("iPhone backup every 2h", "iPhone backup", "every 2h"),
    ],
)
def test_a_line_is_split_into_what_and_when(line, text, schedule):
    assert split_line(line, BERLIN, WEDNESDAY) == (text, schedule)


@pytest.mark.parametrize(
    "line",
    [
        "call the bank", "call the bank tomorrow", "tomorrow at 10", "boil eggs 10 min", "bank today at 7am",
        "rent every tow weeks on monday at 9", "dentist next Friday at 9", "dentist 3/4 at 13:00",
        "gym every day except sunday at 7", "dentist tomorow at 9",
    ],
)  # fmt: skip
def test_a_line_that_is_only_partly_understood_is_refused(line):
    with pytest.raises(Problem):
        split_line(line, BERLIN, WEDNESDAY)


@pytest.mark.parametrize(
    ("text", "meant"),
    [("9", "Wednesday 6 January 2027 at 09:00"), ("11am", "Tuesday 5 January 2027 at 11:00"),
     ("yesterday 9am", "Tuesday 5 January 2027 at 09:00"), ("last Friday 9:30", "Friday 1 January 2027 at 09:30"),
     ("December 24 at 6pm", "Thursday 24 December 2026 at 18:00")],
)  # fmt: skip
def test_a_time_in_the_past_is_the_latest_such_time(text, meant):
    assert parse_past(text, BERLIN, WEDNESDAY).describe().endswith(meant)


def test_the_other_parsers_only_ever_answer_or_refuse():
    rng, answered = random.Random(6), 0
    words = [word for row in ROWS for word in row[0].split()] + [
        "call",
        "-",
        "to",
        "24:00",
        "9-5",
        "yesterday",
        "Ü",
        "",
    ]
    for _ in range(1500):
        text = " ".join(rng.choices(words, k=rng.randint(1, 5)))
        for parse in (split_line, parse_end, parse_past, lambda text, *_: parse_window(text)):
            try:
                answered += bool(parse(text, BERLIN, WEDNESDAY))
            except Problem as refusal:
                assert refusal.advice, text
    assert answered > 200
