"""The table of schedules as people type them, and a fixed moment to read them at."""

import csv
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from nightdesk.schedules.zones import to_millis

with (Path(__file__).parents[1] / "schedules" / "schedules.tsv").open() as table:
    ROWS = list(csv.reader(table, delimiter="\t"))[1:]
BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = to_millis(datetime(2027, 1, 6, 10, 20, tzinfo=BERLIN))
