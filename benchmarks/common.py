"""A data folder filled with made-up jobs and history, and a way to report figures."""

import os
import random
import shutil
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from nightdesk.daemon.stores import Stores
from nightdesk.system.clock import now
from tests.support.lab import Lab

SCHEDULES = ("every {n}h", "{m} {h} * * 1-5", "every day at {h:02}:{m:02}", "every other friday at {h:02}:{m:02}")
MOST_ITEMS = 100_000
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@contextmanager
def temporary_lab() -> Iterator[Lab]:
    """NIGHTDESK_PROGRAM names another `nightdesk` to measure, such as the bundle's."""
    lab = Lab(Path(tempfile.mkdtemp()))
    lab.program = Path(os.environ.get("NIGHTDESK_PROGRAM") or lab.program)
    try:
        yield lab
    finally:
        lab.close()
        shutil.rmtree(lab.root, ignore_errors=True)


def vocabulary() -> list[str]:
    rng = random.Random(0)
    return ["".join(rng.choices(_SYLLABLES, k=rng.randint(1, 4))) for _ in range(20_000)]


def fill(lab: Lab, jobs: int, runs: int = 0) -> None:
    """No job comes due within the next hour. Runs have inbox items of 60 words, of which a tenth are unread."""
    rng, words = random.Random(1), vocabulary()
    hour = (now() // 3_600_000 + 8) % 24
    for number in range(jobs):
        schedule = rng.choice(SCHEDULES).format(n=rng.randint(2, 99), m=rng.randrange(60), h=(hour + number % 9) % 24)
        name = " ".join(rng.sample(words, 2)).capitalize()
        lab.write_job(f"job-{number}", f"---\nname: {name}\nschedule: {schedule}\ncommand: echo {number}\n---\n")
    lab.home.create()
    with closing(Stores(lab.home, owner=True)) as stores:
        uids = [entry.uid for entry in stores.catalog.entries()]
    began, items = now() - runs * 1000, range(1, min(runs, MOST_ITEMS) + 1)
    # Few words are common and most are rare, as in real text.
    texts = (" ".join(words[int(len(words) ** rng.random()) - 1] for _ in range(60)) for _ in items)
    with closing(sqlite3.connect(lab.home.database)) as database, database:
        database.executemany(
            "INSERT INTO runs (job, status, trigger, scheduled_at, last_scheduled_at, started_at, finished_at) "
            "VALUES (?1, ?2, 'schedule', ?3, ?3, ?3, ?3)",
            ((uids[n % jobs], "failed" if rng.random() < 0.05 else "completed", began + n * 1000) for n in range(runs)),
        )
        database.executemany(
            "INSERT INTO inbox_text (rowid, title, text) VALUES (?, 'Result', ?)", zip(items, texts, strict=True)
        )
        database.execute(
            "INSERT INTO inbox (id, job, run, kind, title, summary, created_at, read, announced) SELECT id, job, id, "
            "'result', title, text, finished_at, id < ?, 1 FROM inbox_text JOIN runs ON id = inbox_text.rowid",
            (len(items) * 0.9,),
        )


def report(measure: str, value: float, unit: str, target: float | None = None) -> None:
    verdict = ""
    if target is not None:
        verdict = f"  (target {target:g}: {'met' if value <= target else 'MISSED'})"
    print(f"{measure:<58}{value:>9.1f} {unit}{verdict}", flush=True)


def median_ms(do: Callable[[], object], before: Callable[[], object] = lambda: None, times: int = 7) -> float:
    seconds = []
    for _ in range(times):
        before()
        started = time.perf_counter()
        do()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds) * 1000
