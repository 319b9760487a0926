"""A user's machine in a temporary folder: their home, their data folder, and the real CLI and daemon."""

import json
import os
import subprocess
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import psutil

from nightdesk.protocol.client import Client
from nightdesk.protocol.inbox import ListInbox
from nightdesk.protocol.jobs import CreateJob
from nightdesk.protocol.profiles import EditProfile
from nightdesk.protocol.providers import AddProvider
from nightdesk.protocol.runs import AwaitRun, GetOutput, ListRuns, RunJob
from nightdesk.system.paths import Home
from tests.support import windows


def eventually(look, seconds=20):
    """Waits for another process. Returns what `look` found."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def commit(folder):
    """Commits all that is in the folder, and returns the SHA."""
    git = "git -c user.name=t -c user.email=t@example.com"
    steps = f"{git} init -q && {git} add -A && {git} commit -qm change && {git} rev-parse HEAD"
    return subprocess.run(steps, shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def clean_environment(root):
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "LANG")} | windows.environment(root)
    return kept | {"HOME": str(root / "home"), "NIGHTDESK_HOME": str(root / "data"), "TZ": "Europe/Berlin"}


class Lab:
    def __init__(self, root):
        self.root = root
        self.user_home = root / "home"
        self.user_home.mkdir(exist_ok=True)
        self.home = Home(root / "data")
        self.profile = self.home.profile("default")
        self.env = clean_environment(root)
        self.program = Path(sysconfig.get_path("scripts"), "nightdesk")

    def cli(self, *arguments, code=0, stdin=""):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            env=self.env,
            cwd=self.user_home,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=90,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def start(self):
        return psutil.Process(self.json("daemon", "start")["pid"])

    def call(self, request):
        with Client(self.home) as client:
            return client.call(request)

    def create(self, text="", **settings):
        return self.call(CreateJob({"name": "job"} | settings, text)).id

    def run(self, job):
        """Runs a job to its end. Returns the run and its output."""
        run = self.call(AwaitRun(self.call(RunJob(job)).id))
        return run, self.call(GetOutput(run.id)).text

    def script(self, command, **settings):
        return self.run(self.create(command=command, **settings))

    def runs(self, job=None):
        return self.call(ListRuns(job, limit=10_000))

    def finished(self, job, seconds=20):
        return eventually(lambda: [run for run in self.runs(job) if run.finished_at], seconds)[-1]

    def inbox(self):
        return self.call(ListInbox())

    def write_job(self, job_id, text):
        path = self.profile.jobs / job_id / "CRON.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def use_model(self, server, name="mock", model="test-model"):
        self.call(AddProvider(name, server.url))
        self.call(EditProfile("default", provider=name, model=model))

    def daemons(self):
        """Only processes that were started on this lab's data folder."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours = str(self.home.root) in (process.environ().get("NIGHTDESK_HOME"), *process.cmdline())
                if ours and {"nightdesk.daemon.process", "nightdesk.system.keeper"} & {*process.cmdline()}:
                    found.append(process)
        return found

    def close(self):
        for process in self.daemons():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        log = self.home.log.read_text() if self.home.log.exists() else ""
        assert "Traceback" not in log, log
