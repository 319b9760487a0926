"""The docs' examples are run, and their generated parts are checked. `make docs` rewrites those."""

import argparse
import re
import tomllib
from datetime import datetime
from importlib import import_module
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec
import pytest

from nightdesk.cli.command import REGISTERED, parser_for
from nightdesk.cli.main import COMMANDS
from nightdesk.jobs.cron_md import CronMd
from nightdesk.jobs.guide import TEMPLATE, key_table
from nightdesk.profiles.settings import Config, ProfileSettings
from nightdesk.protocol.job_fields import FIELDS
from nightdesk.schedules.parse import parse_future
from nightdesk.schedules.zones import to_millis

DOCS = Path(__file__).parent.parent / "docs"
MARK = "<!-- generated -->\n"


def command_table():
    for module, _ in COMMANDS.values():
        import_module(f"nightdesk.cli.{module}")
    rows = ["| Command | Does |", "|---|---|"]
    for name in sorted(REGISTERED, key=lambda name: list(COMMANDS).index(name.split()[0])):
        words = [name]
        for action in parser_for(name)._actions:
            shown = action.metavar or action.dest.upper()
            if not action.option_strings:
                words.append(shown if action.nargs is None else f"[{shown}]")
            elif action.dest not in ("help", "json", "profile") and not (
                name in ("create", "edit") and action.dest in FIELDS
            ):
                flag = action.option_strings[0]
                flag = f"--[no-]{flag[2:]}" if isinstance(action, argparse.BooleanOptionalAction) else flag
                words.append(f"[{flag}]" if action.nargs == 0 else f"[{flag} {shown}]")
        cells = (f"`{' '.join(words)}`", " ".join(REGISTERED[name].action.__doc__.split()))
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(rows) + "\n"


GENERATED = {"cli.md": command_table, "jobs.md": key_table}


def regenerated(page):
    return (DOCS / page).read_text().partition(MARK)[0] + MARK + GENERATED[page]()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", GENERATED)
def test_generated_parts_are_current(page):
    assert (DOCS / page).read_text() == regenerated(page), "run: make docs"


def test_the_example_files_are_valid():
    kinds = [CronMd.split(text).job().kind for text in [TEMPLATE, *blocks("jobs.md", "markdown")]]
    assert set(kinds) == {"agent", "reminder", "script"}
    for text, shape in zip(blocks("data.md", "toml"), (Config, ProfileSettings), strict=True):
        assert msgspec.convert(tomllib.loads(text), shape) != shape()


def test_the_example_schedules_mean_what_the_page_says():
    zone = ZoneInfo("Europe/Berlin")
    now = to_millis(datetime(2027, 1, 6, 10, 20, tzinfo=zone))
    rows = re.findall(r"^\| `(.*?)` \| ((?:Every|Once,|On) .*) \|$", (DOCS / "schedules.md").read_text(), re.MULTILINE)
    assert len(rows) > 20
    assert [(text, parse_future(text, zone, now).describe()) for text, _ in rows] == rows


if __name__ == "__main__":
    for page in GENERATED:
        (DOCS / page).write_text(regenerated(page))
