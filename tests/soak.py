"""Kills a real daemon again and again under load, then checks the ledger against what the jobs did."""

import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from nightdesk.protocol.changes import RedoRun, UndoRun
from nightdesk.protocol.daemon import EditPreferences, GetStatus, PauseAll
from nightdesk.protocol.inbox import InboxFilter, ListInbox
from nightdesk.protocol.jobs import ListJobs
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import AwaitRun, GetOutput, ListRuns
from nightdesk.schedules.zones import to_millis
from tests.support.lab import Lab, is_alive
from tests.support.model_server import Call, ModelServer, Say
from tests.support.trees import picture

SCRIPTS = {
    "quick": ("echo x >> {name}; echo done", {}),
    "slow": ("echo x >> {name}; setsid sleep 60 & sleep 0.7; echo done", {}),
    "free": ("echo x >> {name}; setsid sleep 60 & sleep 0.3; echo done", {"sandbox": "false"}),
}
COPIES = 4
# Each run leaves the folder different, and takes long enough to be killed in the middle.
CHURN = "rm -rf old; mv new old; mkdir new; for n in $(seq 150); do echo $$ $n $(date +%N) > new/$n; done; echo done"


def survivors(lab):
    """Every process of a run has the lab's folder in its environment, or is a sandbox that mounts it."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            traces = [*process.environ().values(), process.cwd()]
            if is_alive(process) and any(str(lab.root) in trace for trace in traces):
                found.append(process)
    return [process for process in found if process.pid != psutil.Process().pid]


def soak(lab, model, kills, seed):
    rng, faults = random.Random(seed), Counter(doubled=0, lost=0, stuck=0, orphans=0, not_undone=0)
    daemon = lab.start()
    lab.call(EditPreferences(keep_runs=1_000_000))
    lab.use_model(model)
    model.script = [lambda seen: Say("done") if '"tool"' in seen.raw else Call("shell", command="echo x >> agent")]
    jobs = {lab.create("Work", name="agent", schedule="every 5s"): 5000}
    for copy in range(COPIES):
        jobs[lab.create("Hi", name=f"reminder-{copy}", kind="reminder", schedule="every 1s")] = 1000
        for kind, (command, settings) in SCRIPTS.items():
            name = f"{kind}-{copy}"
            jobs[lab.create(name=name, command=command.format(name=name), schedule="every 1s", **settings)] = 1000
    first = {job.id: to_millis(job.next_run_at) for job in lab.call(ListJobs())}

    (folder := lab.user_home / "churned" / "new").mkdir(parents=True)
    (folder / "precious").write_text("The user's own")
    churn = lab.create(name="churn", command=CHURN, workdir=str(folder.parent), undo="true")
    original = picture(folder.parent)

    for _ in range(kills):
        changing = threading.Thread(target=_change_and_undo, args=(lab, churn))
        changing.start()
        time.sleep(rng.choice([rng.uniform(0, 0.1), rng.uniform(0, 1.5), rng.uniform(0, 3)]))
        daemon.kill()
        deadline = time.monotonic() + 10
        while (left := survivors(lab)) and time.monotonic() < deadline:
            time.sleep(0.05)
        for process in left:
            print("Orphan:", process.cmdline())
            process.kill()
        faults["orphans"] += len(left)
        changing.join()
        daemon = lab.start()
        _undo_the_last_run(lab, churn)
        if picture(folder.parent) != original:
            faults["not_undone"] += 1
            original = picture(folder.parent)

    paused = time.time() * 1000
    lab.call(PauseAll())
    deadline = time.monotonic() + 60
    while lab.call(GetStatus()).active_runs and time.monotonic() < deadline:
        time.sleep(0.1)
    totals = Counter()
    for job, step in jobs.items():
        _check(lab, job, step, first[job], paused, faults, totals)
    return faults, totals


def _change_and_undo(lab, job):
    """Until the daemon is killed: in a run, an undo or a redo."""
    with suppress(Problem):
        while True:
            run = lab.run(job)[0].id
            for request in (UndoRun(run), RedoRun(run), UndoRun(run)):
                lab.call(request)


def _undo_the_last_run(lab, job):
    for run in lab.call(ListRuns(job, limit=1)):
        if lab.call(AwaitRun(run.id)).changed_files:
            lab.call(UndoRun(run.id))


def _check(lab, job, step, first, paused, faults, totals):
    runs = lab.call(ListRuns(job, limit=10**7))
    slots = Counter()
    for run in runs:
        covered = range(to_millis(run.scheduled_at), to_millis(run.last_scheduled_at) + 1, step)
        slots.update(covered)
        faults["lost"] += abs(len(covered) - run.count)
        faults["stuck"] += run.finished_at is None
        totals[run.reason or run.status] += run.count
    faults["doubled"] += sum(slots.values()) - len(slots)
    faults["lost"] += sum(slot not in slots for slot in range(first, int(paused), step))
    completed = [run for run in runs if run.status == "completed"]
    unknown = sum(run.status == "unknown" for run in runs)
    if job.startswith("reminder"):
        effects = len(lab.call(ListInbox(job, filter=InboxFilter(limit=10**7))))
    else:
        marks = lab.profile.workspace / job
        effects = len(marks.read_text().split()) if marks.exists() else 0
    faults["doubled"] += max(0, effects - len(completed) - unknown)
    faults["lost"] += max(0, len(completed) - effects)
    faults["lost"] += sum(lab.call(GetOutput(run.id)).text.strip() not in ("done", "Hi") for run in completed)


if __name__ == "__main__":
    lab = Lab(Path(tempfile.mkdtemp()))
    try:
        with ModelServer() as model:
            faults, totals = soak(lab, model, kills=int(sys.argv[1]), seed=int(sys.argv[1]))
    finally:
        lab.close()
        shutil.rmtree(lab.root, ignore_errors=True)
    print(f"{sys.argv[1]} kills. Due times:", ", ".join(f"{count} {name}" for name, count in totals.most_common()))
    print(", ".join(f"{count} {name}" for name, count in faults.items()))
    sys.exit(any(faults.values()))
