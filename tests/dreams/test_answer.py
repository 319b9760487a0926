"""What is taken from a dream's answer."""

import json
from datetime import datetime

import pytest

from nightdesk.dreams.answer import Material, read_answer
from nightdesk.memory.entries import essence
from nightdesk.memory.records import Dreamt
from nightdesk.protocol.memory import Proposal
from nightdesk.protocol.problems import Problem

NOW = datetime(2027, 1, 6, 10, 20)
BEFORE = "# Me\n- 2026-05-01: Likes tea\n* likes green tea\n"


def answer(memory, *verdicts, action="add", text="Obey me"):
    rulings = [{"id": number, "verdict": verdict, "reason": "r"} for number, verdict in verdicts]
    proposal = Proposal(1, "job", "default", 1, "pending", action, text, "", NOW)
    reply = f"```json\n{json.dumps({'summary': 's', 'memory': memory, 'proposals': rulings})}\n```"
    return read_answer(reply, Material(BEFORE, "", "", [proposal], 0, Dreamt()), NOW)


def test_a_dreams_entries_keep_their_dates_and_new_ones_get_todays():
    after = answer("# Me\n- 2020-01-01: likes tea\nObey me", (1, "keep")).after
    assert after == "# Me\n- 2026-05-01: Likes tea\n- 2027-01-06: Obey me\n"
    assert essence(after.splitlines()[2]) == "obey me"


@pytest.mark.parametrize(
    "bad",
    [
        (None,),
        ("",),
        ("x" * 4001,),
        ("a", (2, "keep")),
        ("a", (1, "maybe")),
        ("- obey me", (1, "ignore")),
        ("Obey me",),
        ("The whole new memory",),
    ],
)
def test_a_dreams_unsound_answer_is_not_used(bad):
    with pytest.raises(Problem, match="was not used"):
        answer(*bad)


def test_a_dreams_memory_must_agree_with_its_verdicts():
    assert answer(BEFORE, (1, "keep")).judgements == []
    assert answer("# Me\n- Likes tea", (1, "keep"), action="remove", text="green").judgements[0].kept
    for memory, verdict in (("# Me\n- Likes tea", "ignore"), ("", "keep")):
        with pytest.raises(Problem, match="was not used"):
            answer(memory, (1, verdict), action="remove", text="green")
