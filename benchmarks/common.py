"""A data folder filled with made-up jobs and history, and a way to report figures."""

import random
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from nightdesk.runs.desk import Desk
from nightdesk.runs.records import ItemKind, Outcome, Status, Trigger
from nightdesk.system.clock import now
from tests.support.lab import Lab

SCHEDULES = ("every {n}h", "{m} {h} * * 1-5", "every day at {h:02}:{m:02}", "every other friday at {h:02}:{m:02}")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@contextmanager
def temporary_lab() -> Iterator[Lab]:
    lab = Lab(Path(tempfile.mkdtemp()))
    try:
        yield lab
    finally:
        lab.close()
        shutil.rmtree(lab.root, ignore_errors=True)


def vocabulary() -> list[str]:
    rng = random.Random(0)
    return ["".join(rng.choices(_SYLLABLES, k=rng.randint(1, 4))) for _ in range(20_000)]


def fill(lab: Lab, jobs: int, runs: int = 0) -> None:
    """No job comes due within the next hour. Each run has an inbox item of 60 words, of which a tenth are unread."""
    rng, words = random.Random(1), vocabulary()
    hour = (now() // 3_600_000 + 8) % 24
    for number in range(jobs):
        schedule = rng.choice(SCHEDULES).format(n=rng.randint(2, 99), m=rng.randrange(60), h=(hour + number % 9) % 24)
        name = " ".join(rng.sample(words, 2)).capitalize()
        lab.write_job(f"job-{number}", f"---\nname: {name}\nschedule: {schedule}\ncommand: echo {number}\n---\n")
    lab.home.create()
    with closing(Desk(lab.home, owner=True)) as desk, desk.database.transaction():
        entries = desk.catalog.entries()
        for number in range(runs):
            entry = entries[number % jobs]
            run = desk.ledger.claim(entry.uid, Trigger.SCHEDULE, now() - (runs - number) * 1000) or 0
            desk.ledger.start(run, None, late=False)
            desk.ledger.finish(run, Outcome(Status.FAILED if rng.random() < 0.05 else Status.COMPLETED))
            # Few words are common and most are rare, as in real text.
            text = " ".join(words[int(len(words) ** rng.random()) - 1] for _ in range(60))
            desk.inbox.add(ItemKind.RESULT, entry.name, text, entry.uid, run)
        desk.inbox.mark(list(range(int(runs * 0.9))), read=True)
        desk.inbox.mark_announced()


def report(measure: str, value: float, unit: str, target: float | None = None) -> None:
    verdict = "" if target is None else f"  (target {target:g}: {'met' if value <= target else 'MISSED'})"
    print(f"{measure:<58}{value:>9.1f} {unit}{verdict}", flush=True)
