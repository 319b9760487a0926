"""The daemon and the CLI."""

import statistics
import time
from collections.abc import Callable

import psutil

from benchmarks.common import fill, report, temporary_lab
from nightdesk.api.requests import ListJobs
from tests.support.lab import Lab, eventually
from tests.support.model_server import ModelServer, Say


def median_ms(do: Callable[[], object], before: Callable[[], object] = lambda: None, times: int = 7) -> float:
    seconds = []
    for _ in range(times):
        before()
        started = time.perf_counter()
        do()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds) * 1000


def idle(lab: Lab) -> None:
    fill(lab, jobs=100)
    daemon = lab.start()

    def wake_ups() -> int:
        return sum(sum(psutil.Process(thread.id).num_ctx_switches()) for thread in daemon.threads())

    time.sleep(1)
    before = wake_ups()
    time.sleep(20)
    report("Idle with 100 jobs: wake-ups in 20 s", wake_ups() - before, "", 0)
    report("Idle with 100 jobs: resident memory", daemon.memory_info().rss / 2**20, "MiB", 42)
    report("Save of a CRON.md to its change being listed", saved_to_listed(lab), "ms", 1000)
    promptness(lab)
    report("Idle after script and agent jobs: resident memory", daemon.memory_info().rss / 2**20, "MiB", 42)


def saved_to_listed(lab: Lab) -> float:
    def save() -> None:
        name = str(time.time_ns())
        lab.write_job("job-0", f"---\nname: {name}\ncommand: 'true'\n---\n")
        eventually(lambda: lab.call(ListJobs(uids={1}))[0].name == name)

    return median_ms(save)


def promptness(lab: Lab) -> None:
    delays = []
    for _ in range(7):
        job = lab.create(command="echo $EPOCHREALTIME", schedule="in 1s", deliver="local")
        time.sleep(2.2)
        run = lab.finished(job)
        delays.append(float(lab.cli("output", job).stdout) - run.scheduled_at.timestamp())
    report("Due to script start, sandboxed and on record", statistics.median(delays) * 1000, "ms")
    with ModelServer() as model:
        lab.use_model(model)
        model.script = [lambda _: Say(str(time.time()))]
        job = lab.create("Say hi", schedule="in 9s", deliver="local")
        time.sleep(11)
        run = lab.finished(job)
        report(
            "Due to model request, the first after start",
            (float(lab.cli("output", job).stdout) - run.scheduled_at.timestamp()) * 1000,
            "ms",
        )
        report('Request for "Say hi"', len(model.seen[0].raw), "bytes", 4096)


def commands(lab: Lab, jobs: int) -> None:
    fill(lab, jobs=jobs)
    report(
        f"{jobs:,} jobs: daemon start",
        median_ms(lambda: lab.cli("daemon", "start"), lambda: lab.cli("daemon", "stop")),
        "ms",
    )
    for state in ("", ", no daemon"):
        report(f"{jobs:,} jobs: list{state}", median_ms(lambda: lab.cli("list")), "ms")
        report(f"{jobs:,} jobs: create{state}", median_ms(lambda: lab.cli("create", "9h", "Hi", "--remind")), "ms")
        lab.cli("daemon", "stop")


def main() -> None:
    with temporary_lab() as lab:
        idle(lab)
    for jobs in (10, 1000):
        with temporary_lab() as lab:
            commands(lab, jobs)


if __name__ == "__main__":
    main()
