import random

import pytest

from nightdesk.jobs.cron_md import CronMd
from nightdesk.jobs.ids import free_id, is_valid_id
from nightdesk.protocol.problems import Problem

COMMENTED = """\
---
# why this exists
name: Stock check   # shown in lists
schedule: */30 8-17 * * 1-5  # office hours
read:
  - ~/srv/a  # the first
  # between
  - ~/srv/b
enabled: true # for now
---
Body  with trailing space \n
---

no final line end"""


def read(text):
    file = CronMd.split(text)
    return file.job()


def error_of(text):
    with pytest.raises(Problem) as caught:
        file = CronMd.split(text)
        try:
            file.job()
        except Problem as error:
            raise file.locate(error) from None
    return str(caught.value)


@pytest.mark.parametrize("schedule", ["*/5 * * * *", "@daily", "cron: 0 9 * * *", "2027-03-15 09:00", "12:30"])
def test_an_unquoted_schedule_is_read_as_typed(schedule):
    assert read(f"---\nschedule: {schedule}  # note\n---\nHi").schedule == schedule


def test_words_that_yaml_would_convert_stay_text():
    job = read("---\nname: no\ndescription: Standup: daily\nenv: {PORT: 080, FLAG: on}\n---\nHi")
    assert (job.name, job.description, job.env) == ("no", "Standup: daily", {"PORT": "080", "FLAG": "on"})


@pytest.mark.parametrize("save", [lambda t: t, lambda t: "\ufeff" + t.replace("\n", "\r\n"), lambda t: "\n" + t])
def test_pause_and_resume_change_only_one_word(save):
    original = save(COMMENTED)
    paused = CronMd.split(original).changed({"enabled": "false"})
    assert paused.encode().decode() == original.replace("enabled: true", "enabled: false")
    assert paused.changed({"enabled": "true"}).encode().decode() == original


def test_replacing_and_clearing_keys_keeps_every_comment_and_the_body():
    file = CronMd.split(COMMENTED).changed({"read": ["~/srv/c"], "schedule": "", "name": "Stock #2"})
    assert (file.job().read, file.job().schedule, file.job().name) == (("~/srv/c",), None, "Stock #2")
    for comment in ("why this exists", "shown in lists", "office hours", "the first", "between", "for now"):
        assert f"# {comment}" in file.front
    assert file.body == CronMd.split(COMMENTED).body


def test_any_text_survives_being_written():
    rng = random.Random(2)
    pieces = [
        *" \n\t\r#:-*@&!|>'\"\\{}[],é😀\x85\u2028\x1b",
        "---",
        "\n---\n",
        "null",
        "a",
        "\nname: x",
        "\nschedule: * ",
    ]
    file = CronMd.split(COMMENTED)
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        if text.strip():
            file = CronMd.split(
                file.changed({"command": text, "description": text, "env": {"A": text}}).encode().decode()
            )
            job = file.job()
            assert (job.command, job.description, job.env) == (text, text.strip(), {"A": text})
    assert file.front.count("# ") >= 6
    assert job.name == "Stock check"


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        ("name: A\nshedule: 1h", 'CRON.md line 3: unknown key "shedule". Did you mean "schedule"?'),
        ("netwrok: false", 'Did you mean "network"?'),
        ("name: A\nname: B", 'line 3: "name" is set twice'),
        ("enabled: maybe", 'line 2: enabled is "maybe". Write true or false.'),
        ("timeout: 15", "with a unit"),
        ("workdir: notes", "relative path"),
        ("timezone: Berlin", "Europe/Berlin"),
        ("sandbox: false", "does not apply to agent jobs"),
        ("command: a\nscript: b", "not both"),
        ("model: &a x\nprovider: *a", "line 2: YAML aliases"),
        ("read: [[/a]]", "nested too deeply"),
        ("read: " + "[" * 5000, "line 2"),
        ("name: A\ncommand: 'open", "line 3: this is not valid YAML"),
        ("name:A", "with the space"),
        ("name: \x00", "control character"),
    ],
)
def test_a_mistake_shows_its_line_cause_and_remedy(front, expected):
    assert expected in error_of(f"---\n{front}\n---\nHi")


def test_a_half_saved_file_is_an_error():
    assert "settings are missing" in error_of("")
    assert "never end" in error_of("---\nname: A\n")
    assert "no text" in error_of("---\nname: A\n---\n")


def test_a_damaged_file_is_only_ever_read_or_refused():
    rng, readable = random.Random(3), 0
    for _ in range(2000):
        at = rng.randrange(len(COMMENTED))
        text = COMMENTED[:at] + "".join(rng.choices("\n :-[]{}'\"#*&!?|%\t", k=2)) + COMMENTED[at + rng.randint(0, 9) :]
        try:
            readable += CronMd.split(text).changed({"enabled": "no"}).job().enabled is False
        except Problem as error:
            assert error.advice
    assert readable > 500


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Mum's Café!", "mums-cafe"), ("日本語", "job"), ("taken", "taken-2"), ("../..", "job"), ("CON", "con-job")],
)
def test_an_id_is_made_from_the_name(name, expected):
    assert free_id(name, {"taken"}.__contains__) == expected


def test_a_long_id_stays_valid_on_a_clash():
    first = free_id("word " * 40, lambda _: False)
    second = free_id("word " * 40, {first}.__contains__)
    assert first != second
    assert is_valid_id(first)
    assert is_valid_id(second)
