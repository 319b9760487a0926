"""Nightdesk beside whichever peers are installed, in one run. Each has only loopback, in namespaces of its own.

usage: python -m benchmarks.compare [PRODUCT…]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.common import median_ms
from benchmarks.products import PRODUCTS, Product, SampleJob
from tests.support.lab import eventually

Figures = Iterator[tuple[str, float]]
# Each measure, with the share of the best peer's figure that is our target.
TARGETS = {
    "Idle memory (MiB)": 0.5,
    "Idle memory after agent jobs (MiB)": 0.5,
    "Idle CPU (ms a minute)": 0.05,
    "Start to ready (ms)": 0.5,
    "Start to ready, 1,000 jobs (ms)": 0.5,
    "`list`, 1,000 jobs (ms)": 0.25,
    "`create`, 1,000 jobs (ms)": 0.25,
    "Due to script start (ms)": 0.5,
    "Due to model request (ms)": 0.5,
    "Due to model request, the first after start (ms)": 0.5,
    "Run now to model request, cold (ms)": 0.5,
    "100 scripts due together, first to last start (ms)": 0.4,
    'Request for "Say hi" (bytes)': 4096 / 24970,
}
IDLE_SECONDS = 60


def totals() -> tuple[float, float]:
    """Resident MiB and CPU seconds of every process here but this one."""
    memory = cpu = 0.0
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid != os.getpid():
                memory += process.memory_info().rss / 2**20
                cpu_clock = (~process.pid << 3) | 2  # Linux's id for the CPU-time clock of that process
                cpu += time.clock_gettime(cpu_clock) + sum(process.cpu_times()[2:4])
    return memory, cpu


def parked(count: int, prefix: str) -> list[SampleJob]:
    return [SampleJob(f"{prefix}-{number}", prompt=f"Say hi ({prefix} {number}.)") for number in range(count)]


def add_jobs(product: Product, jobs: list[SampleJob]) -> list[str]:
    if product.seeds_while_running:
        return product.seed(jobs)
    product.stop()
    ids = product.seed(jobs)
    product.start()
    return ids


def restarts(product: Product) -> float:
    def restart() -> float:
        time.sleep(1)
        product.stop()
        return product.start() * 1000

    return median(restart() for _ in range(3))


def delays(product: Product, jobs: list[SampleJob]) -> list[float]:
    assert all(job.due and time.time() < job.due for job in jobs), "setting up took too long"
    time.sleep(max(job.due or 0 for job in jobs) + 1 - time.time())
    return [(eventually(lambda job=job: product.began(job), 200) - (job.due or 0)) * 1000 for job in jobs]


def measure(product: Product) -> Figures:
    idle, idle_after, idle_cpu, start, start_large, listing, creating, script, model, first, cold, drain, size = TARGETS
    product.start()
    ids = add_jobs(product, waiting := parked(10, "parked"))
    yield start, restarts(product)
    time.sleep(20)
    before = totals()
    time.sleep(IDLE_SECONDS)
    yield idle, totals()[0]
    yield idle_cpu, (totals()[1] - before[1]) * 60_000 / IDLE_SECONDS

    base = round(time.time()) + 15
    agents = [SampleJob(f"agent-{n}", base + 10 * n, f"Say hi (due {n}.)") for n in range(4)]
    scripts = []
    if product.has_scripts:
        scripts = [SampleJob(f"script-{n}", base + 40 + 2 * n) for n in range(7)]
    add_jobs(product, agents + scripts)
    late = delays(product, agents + scripts)
    yield from ((first, late[0]), (model, median(late[1:4])))
    if scripts:
        yield script, median(late[4:])
    yield size, len(next(raw for _, raw in product.requests if agents[0].prompt in raw).encode())
    if product.has_cli:
        waits = []
        for job, job_id in list(zip(waiting, ids, strict=True))[:3]:
            asked = time.time()
            product.run_now(job_id)
            waits.append(eventually(lambda job=job: product.began(job), 200) - asked)
            time.sleep(2)
        yield cold, median(waits) * 1000
    time.sleep(20)
    yield idle_after, totals()[0]

    if product.has_scripts:
        due = time.time() + (8 if product.list_arguments == ("list",) else 30)
        add_jobs(product, crowd := [SampleJob(f"crowd-{number}", due) for number in range(100)])
        late = delays(product, crowd)
        yield drain, max(late) - min(late)
    add_jobs(product, parked(990, "more"))
    time.sleep(3)
    if product.has_cli:
        yield listing, median_ms(lambda: product.cli(*product.list_arguments), times=5)
        yield creating, median_ms(lambda: product.create(f"new-{time.time_ns()}"), times=5)
    yield start_large, restarts(product)


def measure_in_namespaces(name: str) -> dict[str, float]:
    own = [] if os.geteuid() == 0 else ["--map-root-user"]
    apart = ["unshare", *own, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    with subprocess.Popen([*apart, sys.executable, "-m", "benchmarks.compare", name], stdout=subprocess.PIPE) as child:
        figures = {}
        for line in child.stdout or ():
            figures |= (figure := json.loads(line))
            print(name, figure, file=sys.stderr, flush=True)
    return figures


def table(results: dict[str, dict[str, float]]) -> str:
    def cell(value: float | None) -> str:
        if value is None:
            return ""
        return f"{value:,.0f}" if value >= 10 else f"{value:,.1f}"

    rows = [["Measure", *results, "Ratio", "Target"], ["---"] * (len(results) + 3)]
    for name, target in TARGETS.items():
        ours = results.get("Nightdesk", {}).get(name)
        best = min(
            (figures[name] for peer, figures in results.items() if peer != "Nightdesk" and name in figures),
            default=None,
        )
        ratio = ""
        if ours is not None and best:
            ratio = f"{ours / best:.2f}"
            if ours / best > target:
                ratio += " (missed)"
        rows.append([name, *(cell(figures.get(name)) for figures in results.values()), ratio, f"{target:.2f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    if os.getpid() == 1:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            product = PRODUCTS[sys.argv[1]](Path(home))
            for name, value in measure(product):
                print(json.dumps({name: round(value, 2)}), flush=True)
            product.stop()
    else:
        names = sys.argv[1:] or [name for name, product in PRODUCTS.items() if product.program.exists()]
        print(table({name: measure_in_namespaces(name) for name in names}))


if __name__ == "__main__":
    main()
