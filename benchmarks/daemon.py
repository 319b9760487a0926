"""The daemon alone: at rest, when asked, under a crowd of agents, and after very many runs."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from statistics import median

import psutil

from benchmarks.common import fill, median_ms, report, temporary_lab
from nightdesk.protocol.client import Client
from nightdesk.protocol.daemon import ReportWindow, Subscribe
from nightdesk.protocol.events import EnableWebhook
from nightdesk.protocol.jobs import ListJobs
from nightdesk.protocol.runs import RunJob
from tests.support.lab import Lab, eventually
from tests.support.model_server import ModelServer, Say
from tests.support.webhook import post

AGENTS, RUNS = 50, 20_000


def mebibytes(daemon: psutil.Process) -> float:
    total = 0
    for process in (daemon, *daemon.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


def at_rest(lab: Lab, daemon: psutil.Process) -> None:
    def wake_ups() -> int:
        return sum(sum(psutil.Process(thread.id).num_ctx_switches()) for thread in daemon.threads())

    def save() -> None:
        name = str(time.time_ns())
        lab.write_job("job-0", f"---\nname: {name}\ncommand: 'true'\n---\n")
        eventually(lambda: lab.call(ListJobs(uids={1}))[0].name == name)

    time.sleep(1)
    before = wake_ups()
    time.sleep(20)
    report("Wake-ups in 20 idle seconds", wake_ups() - before, "", 0)
    report("Save of a CRON.md to its change being listed", median_ms(save), "ms", 1000)


def when_asked(lab: Lab, daemon: psutil.Process, model: ModelServer) -> None:
    job, hook, arrivals = lab.create("Say hi", webhook="true"), lab.call(EnableWebhook(0)), []
    model.script = [lambda _: arrivals.append(time.perf_counter()) or Say("hi")]

    def to_request(ask: Callable[[], object]) -> float:
        time.sleep(4)
        arrivals.clear()
        asked = time.perf_counter()
        ask()
        return (eventually(lambda: arrivals)[0] - asked) * 1000

    ways = {"Run now": lambda: lab.call(RunJob(job)), "Webhook": lambda: post(hook, job)}
    report("Webhook to model request, cold", median(to_request(ways["Webhook"]) for _ in range(3)), "ms")
    with Client(lab.home) as app:
        app.call(Subscribe(app=True))
        lab.call(ReportWindow(window_open=True))
        for name, ask in ways.items():
            report(f"{name} to model request, window open", median(to_request(ask) for _ in range(5)), "ms", 80)
        time.sleep(4)
        report("Memory with the window open and the webhook on", mebibytes(daemon), "MiB")


def crowd(lab: Lab, daemon: psutil.Process) -> None:
    due, peak = datetime.now().astimezone() + timedelta(seconds=10), 0.0
    jobs = {lab.create("Say hi", name="crowd", schedule=due.isoformat()) for _ in range(AGENTS)}
    while len([run for run in lab.runs() if run.job in jobs and run.status == "completed"]) < AGENTS:
        peak = max(peak, mebibytes(daemon))
        time.sleep(0.1)
    report(f"{AGENTS} agent jobs due together: peak memory", peak, "MiB", 400)
    report(f"{AGENTS} agent jobs due together: time to the last end", time.time() - due.timestamp(), "s")


def many_runs(lab: Lab, daemon: psutil.Process) -> None:
    jobs = [lab.create(command="echo hi") for _ in range(3)] + [lab.create("Hi", kind="reminder")]
    for done, count in ((RUNS // 10, RUNS // 10), (RUNS, RUNS - RUNS // 10)):
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda job, count=count: [lab.run(job) for _ in range(count // len(jobs))], jobs))
        time.sleep(2)
        report(f"After {done:,} runs: memory", mebibytes(daemon), "MiB")
        report(f"After {done:,} runs: open files", daemon.num_fds(), "")
        report(f"After {done:,} runs: threads", daemon.num_threads(), "")


def main() -> None:
    with temporary_lab() as lab, ModelServer() as model:
        fill(lab, jobs=100)
        daemon = lab.start()
        lab.use_model(model)
        at_rest(lab, daemon)
        crowd(lab, daemon)
        many_runs(lab, daemon)
        when_asked(lab, daemon, model)


if __name__ == "__main__":
    main()
