"""Checkpoints beside a shadow git repository, in one run, and how they grow with the folder."""

import random
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.common import report, temporary_lab, vocabulary
from nightdesk.daemon.assembly import assemble
from nightdesk.daemon.stores import Stores
from nightdesk.protocol.changes import UndoRun
from nightdesk.protocol.daemon import GetStatus
from nightdesk.protocol.runs import Trigger
from nightdesk.system.clock import now
from nightdesk.workspace.undo.calls import Caller, Scope
from nightdesk.workspace.undo.checkpoints import Checkpoints
from tests.support.lab import Lab

FILES_PER_FOLDER = 50


def make_files(folder: Path, count: int, mean_bytes: int) -> list[Path]:
    rng = random.Random(count)
    text = " ".join(rng.choices(vocabulary(), k=500_000))
    files = [folder / f"{n // 2000}" / f"{n // FILES_PER_FOLDER}" / f"{n}.md" for n in range(count)]
    for number, path in enumerate(files):
        path.parent.mkdir(parents=True, exist_ok=True)
        start = rng.randrange(len(text) // 2)
        path.write_text(f"{number} {text[start : start + int(rng.expovariate(1 / mean_bytes))]}")
    time.sleep(3)  # both read a file again that was written a moment ago
    return files


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def beside_git(lab: Lab) -> None:
    folder = lab.user_home / "files"
    files = make_files(folder, 20_000, 3500)
    env = {**lab.env, "GIT_DIR": str(lab.root / "shadow"), "GIT_WORK_TREE": str(folder)}
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run([*git, "init", "-q"], env=env, check=True)

    def shadow() -> None:
        for command in (["add", "-A"], ["commit", "-q", "-m", "checkpoint"]):
            subprocess.run([*git, *command], env=env, cwd=folder, check=True)

    lab.home.create()
    with closing(Stores(lab.home, owner=True)) as stores:
        checkpoints = assemble(stores).get(Checkpoints)
        job = stores.catalog.draft_of(stores.settings.profile(None)).uid

        def checkpoint() -> float:
            """Up to the moment when the call may go ahead."""
            run, started = stores.ledger.claim(job, Trigger.TEST, now()), time.perf_counter()
            assert run
            with checkpoints.during_call(Caller(run), Scope((folder,))):
                return 1000 * (time.perf_counter() - started)

        rounds = []
        for edited in files[::2500]:
            rounds.append((checkpoint(), milliseconds(shadow)))
            edited.write_text("Edited")
    later = median(ours for ours, _ in rounds[1:]), median(theirs for _, theirs in rounds[1:])
    for name, (ours, theirs), target in (("First", rounds[0], 0.5), ("Later", later, 2)):
        report(f"{name} checkpoint of 20,000 files", ours, "ms")
        report("  The shadow git repository", theirs, "ms")
        report("  Ours in percent of that", 100 * ours / theirs, "%", 100 * target)


def in_the_daemon(lab: Lab, count: int) -> None:
    folder = lab.user_home / "files"
    make_files(folder, count, 1000)
    daemon, ended = lab.start(), threading.Event()
    idle, samples = daemon.memory_info().rss, list[tuple[float, int]]()

    def watch() -> None:
        while not ended.wait(0.05):
            samples.append((milliseconds(lambda: lab.call(GetStatus())), daemon.memory_info().rss))

    threading.Thread(target=watch, daemon=True).start()
    job = lab.create(command="rm -rf 0", workdir=str(folder), undo="true")
    report(f"{count:,} files: first run, which deletes 2,000", milliseconds(lambda: lab.run(job)), "ms")
    report("  Undoing it", milliseconds(lambda: lab.call(UndoRun(lab.runs(job)[0].id))), "ms")
    report("  A later run", milliseconds(lambda: lab.run(job)), "ms")
    ended.set()
    report("  Peak memory above idle", (max(memory for _, memory in samples) - idle) / 2**20, "MiB")
    report("  Slowest status meanwhile", max(wait for wait, _ in samples), "ms")


if __name__ == "__main__":
    with temporary_lab() as lab:
        beside_git(lab)
    for count in (20_000, 200_000):
        with temporary_lab() as lab:
            in_the_daemon(lab, count)
