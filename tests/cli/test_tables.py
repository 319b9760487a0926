import pytest

from nightdesk.cli import tables

HEADINGS = ("ID", "NAME", "STATE", "COST", "NOTE")
LONG_ID = "go-through-my-notes-and-tell-me-what-is-still"
ERROR = "The provider refused the key. Replace it with: nightdesk key set anthropic"
ROWS = [("tea", "Tea", "finished", None, "日本語" * 20), (LONG_ID, "Go through my notes", "failed", None, ERROR)]


@pytest.fixture
def lines(monkeypatch):
    def on(screen, rows=ROWS, **options):
        monkeypatch.setattr(tables, "_screen_width", lambda: screen)
        found = tables.table(HEADINGS, rows, "", spare=("NAME",), **options).splitlines()
        assert not screen or max(map(tables._width, found)) < screen
        return found

    return on


def test_a_pipe_gets_every_column_in_full(lines):
    head, _, last = lines(0)
    assert tuple(head.split()) == HEADINGS and last.startswith(LONG_ID) and last.endswith(ERROR)


def test_a_terminal_loses_empty_columns_and_then_spare_ones(lines):
    assert lines(120)[0].split() == ["ID", "NAME", "STATE", "NOTE"]
    assert lines(80)[0].split() == ["ID", "STATE", "NOTE"]


def test_a_long_id_gets_a_line_of_its_own_and_is_never_cut(lines):
    head, _, own, rest = lines(60)
    assert own == LONG_ID and rest.index("failed") == head.index("STATE")


def test_prose_that_does_not_fit_goes_below_its_row_with_its_remedy(lines):
    assert lines(80, ROWS[1:], prose=True)[-1] == f"    {ERROR}"
    assert len(lines(200, ROWS[1:], prose=True)) == 2
