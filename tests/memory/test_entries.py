import random
from datetime import datetime

import pytest

from nightdesk.memory.entries import applied, checked, reverted
from nightdesk.memory.files import MemoryFiles
from nightdesk.memory.records import Edit
from nightdesk.protocol.memory import MEMORY
from nightdesk.protocol.problems import Problem
from nightdesk.system.paths import ProfileFolder

NOW = datetime(2027, 1, 6, 10, 20)
BEFORE = "# Me\n- 2026-05-01: Likes tea\n* likes green tea\n"


@pytest.mark.parametrize(
    ("change", "after"),
    [
        (("add", "Has a\n cat"), BEFORE + "- 2027-01-06: Has a cat\n"),
        (("add", "likes TEA."), BEFORE),
        (("add", "a\u200bb\U000e0041\u3164"), BEFORE + "- 2027-01-06: a\\u200bb\\U000e0041\\u3164\n"),
        (("remove", "Likes tea"), "# Me\n* likes green tea\n"),
        (("replace", "Likes coffee", "green"), "# Me\n- 2026-05-01: Likes tea\n- 2027-01-06: Likes coffee\n"),
    ],
)
def test_a_change_makes_one_dated_visible_line(change, after):
    assert applied(BEFORE, checked(*change), NOW) == after


@pytest.mark.parametrize(
    "change", [("remove", "tea"), ("remove", "dog"), ("add", " "), ("add", "x" * 501), ("replace", "x")]
)
def test_an_unclear_or_oversized_change_is_refused(change):
    with pytest.raises(Problem):
        applied(BEFORE, checked(*change), NOW)


def test_taking_an_edit_back_keeps_what_came_later():
    chance = random.Random(7)
    for _ in range(300):
        before, added, later = ({f"- {kind}{n}" for n in range(6) if chance.random() < 0.5} for kind in "abc")
        after = {line for line in sorted(before) if chance.random() < 0.6} | added
        edit = Edit(MEMORY, "\n".join(before), "\n".join(after))
        assert set(reverted("\n".join(after | later), edit).splitlines()) == before | later


def test_a_file_keeps_its_line_ends_and_is_never_written_over_a_change_or_past_its_cap(tmp_path):
    files = MemoryFiles(ProfileFolder(tmp_path))
    files.path(MEMORY).write_bytes("\ufeff- one\r\n".encode())
    stale = files.preview(checked("add", "three"))
    files.write(Edit(MEMORY, "- one\n", "- one\n- two\n"))
    for edit, words in ((stale, "changed meanwhile"), (Edit(MEMORY, files.read(MEMORY), "x" * 4001), "at most 4,000")):
        with pytest.raises(Problem, match=words):
            files.write(edit)
    assert files.path(MEMORY).read_bytes() == "\ufeff- one\r\n- two\r\n".encode()
    with pytest.raises(Problem, match="not a file of the memory"):
        files.read("notes/../profile.toml")
