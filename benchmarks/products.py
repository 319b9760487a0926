"""Nightdesk and its peers behind one interface: how each is set up, started, given jobs and asked to run one."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tests.support.lab import eventually
from tests.support.model_server import ModelServer, Say

PEERS = Path(os.environ.get("PEERS_DIR") or Path.home() / ".cache" / "nightdesk-peers")
KEY, MODEL, YEARLY = "sk-fake-0123456789abcdefghijklmnop", "fake-model", "0 9 1 7 *"


@dataclass
class SampleJob:
    name: str
    due: float | None = None
    """A one-shot's time. With none it is far off."""
    prompt: str | None = None
    """With none it is a script that notes when it starts."""


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")


class Product:
    program: Path
    daemon_arguments: tuple[str, ...]
    ready_url = ""
    has_scripts = has_cli = seeds_while_running = True
    list_arguments = ("cron", "list")

    def __init__(self, home: Path) -> None:
        self.home, self.stamps = home, home / "stamps"
        self.stamps.mkdir(parents=True)
        self.model, self.requests = ModelServer(), list[tuple[float, str]]()
        self.model.script = [lambda seen: self.requests.append((time.time(), seen.raw)) or Say("hi")]
        path = f"{self.program.parent}:{PEERS}/node/bin:/usr/bin:/bin"
        self.env = {"HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC", "PATH": path}
        self.configure()

    def configure(self) -> None:
        raise NotImplementedError

    def seed(self, jobs: list[SampleJob]) -> list[str]:
        raise NotImplementedError

    def cli(self, *arguments: str) -> str:
        done = subprocess.run(
            [self.program, *arguments], env=self.env, cwd=self.home, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def create(self, name: str) -> None:
        self.cli("cron", "create", YEARLY, "Say hi", "--name", name)

    def run_now(self, job: str) -> None:
        self.cli("cron", "run", job)

    def start(self) -> float:
        self.started, quiet = time.time(), subprocess.DEVNULL
        command, streams = [self.program, *self.daemon_arguments], dict.fromkeys(("stdin", "stdout", "stderr"), quiet)
        self.daemon = subprocess.Popen(command, env=self.env, cwd=self.home, start_new_session=True, **streams)
        eventually(self.ready, 180)
        return time.time() - self.started

    def ready(self) -> bool:
        with suppress(OSError), urllib.request.urlopen(self.ready_url, timeout=30):
            return True
        return False

    def stop(self) -> None:
        self.daemon.terminate()
        try:
            self.daemon.wait(30)
        except subprocess.TimeoutExpired:
            os.killpg(self.daemon.pid, signal.SIGKILL)
            self.daemon.wait()

    def stamping(self, job: SampleJob) -> str:
        return f"date +%s.%N >> {self.stamps}/{job.name}"

    def began(self, job: SampleJob) -> float | None:
        """When its script started, or its first request reached the model."""
        if job.prompt:
            return next((at for at, raw in self.requests if job.prompt in raw), None)
        path = self.stamps / job.name
        return float(text.split()[0]) if path.exists() and (text := path.read_text()) else None


class Nightdesk(Product):
    program = Path(os.environ.get("NIGHTDESK_PROGRAM") or Path(sys.executable).with_name("nightdesk"))
    daemon_arguments, list_arguments = ("daemon", "run"), ("list",)

    def configure(self) -> None:
        self.data = self.home / "data"
        self.env["NIGHTDESK_HOME"] = str(self.data)
        self.cli("provider", "add", "fake", "--base-url", self.model.url)
        self.cli("profile", "edit", "--provider", "fake", "--model", MODEL, "--workspace", str(self.stamps))

    def ready(self) -> bool:
        """It writes this last, when its clock is running and its socket is open."""
        return (self.data / "daemon.json").exists()

    def create(self, name: str) -> None:
        self.cli("create", YEARLY, "Say hi", "--name", name)

    def run_now(self, job: str) -> None:
        self.cli("run", job)

    def seed(self, jobs: list[SampleJob]) -> list[str]:
        for job in jobs:
            (folder := self.data / "profiles/default/cron/jobs" / job.name).mkdir()
            command = "" if job.prompt else f"command: {self.stamping(job)}\n"
            (folder / "CRON.md").write_text(
                f"---\nschedule: {iso(job.due) if job.due else YEARLY}\n{command}---\n{job.prompt or ''}"
            )
        return [job.name for job in jobs]


class Hermes(Product):
    program, daemon_arguments = PEERS / "v-hermes/bin/hermes", ("gateway", "run")

    def configure(self) -> None:
        self.data = self.home / ".hermes"
        (self.data / "scripts").mkdir(parents=True)
        model = {"default": MODEL, "provider": "custom", "base_url": self.model.url, "api_key": KEY}
        # Or an agent run would first try to install a package, and stall without a network.
        (self.data / "config.yaml").write_text(json.dumps({"model": model, "security": {"allow_lazy_installs": False}}))

    def ready(self) -> bool:
        beat = self.data / "cron/ticker_heartbeat"
        return beat.exists() and beat.stat().st_mtime >= self.started

    def seed(self, jobs: list[SampleJob]) -> list[str]:
        """Copies of a record that its CLI made, since a thousand calls would take too long."""
        self.create("template")
        store = self.data / "cron/jobs.json"
        *records, template = json.loads(store.read_text())["jobs"]
        for job in jobs:
            records.append(
                record := template | {"id": uuid.uuid4().hex[:12], "name": job.name, "prompt": job.prompt or ""}
            )
            if job.prompt is None:
                (self.data / "scripts" / f"{job.name}.sh").write_text(self.stamping(job))
                record |= {"no_agent": True, "script": f"{job.name}.sh"}
            if job.due:
                record["schedule"] = {"kind": "once", "run_at": iso(job.due), "display": "once"}
                record |= {"next_run_at": iso(job.due), "repeat": {"times": 1, "completed": 0}}
        store.with_suffix(".new").write_text(json.dumps({"jobs": records}, indent=2))
        store.with_suffix(".new").replace(store)
        return [record["id"] for record in records[-len(jobs) :]]


class Nanobot(Product):
    program, daemon_arguments = PEERS / "v-nanobot/bin/nanobot", ("gateway", "--foreground")
    ready_url = "http://127.0.0.1:18790/health"
    has_scripts = has_cli = seeds_while_running = False

    def configure(self) -> None:
        self.env["TIKTOKEN_CACHE_DIR"] = str(PEERS / "tiktoken-cache")
        self.store, self.records = self.home / ".nanobot/workspace/cron/jobs.json", list[dict[str, object]]()
        self.store.parent.mkdir(parents=True)
        config = {
            "agents": {"defaults": {"model": MODEL, "provider": "custom"}},
            "channels": {"websocket": {"enabled": True}},
            "providers": {"custom": {"apiKey": KEY, "apiBase": self.model.url}},
        }
        (self.home / ".nanobot/config.json").write_text(json.dumps(config))

    def seed(self, jobs: list[SampleJob]) -> list[str]:
        for job in jobs:
            schedule = {"kind": "at", "atMs": round(job.due * 1000)} if job.due else {"kind": "cron", "expr": YEARLY}
            origin = {"originChannel": "websocket", "originChatId": job.name, "sessionKey": f"websocket:{job.name}"}
            payload = {"kind": "agent_turn", "message": job.prompt, **origin}
            self.records.append({"id": job.name, "name": job.name, "schedule": schedule, "payload": payload})
        self.store.write_text(json.dumps({"version": 1, "jobs": self.records}))
        return [job.name for job in jobs]


class OpenClaw(Product):
    program, daemon_arguments = PEERS / "oc/node_modules/.bin/openclaw", ("gateway", "run")
    ready_url = "http://127.0.0.1:18789/readyz"
    _ADD = """
        import {json} from "node:stream/consumers";
        import {callGatewayFromCli} from "openclaw/plugin-sdk/gateway-runtime";
        for (const job of await json(process.stdin)) {
          const made = await callGatewayFromCli("cron.add", {json: true, timeout: "60000"}, job);
          console.log("ID", made.id ?? made.job.id);
        }
        process.exit(0);"""

    def configure(self) -> None:
        models = [{"id": MODEL, "name": MODEL, "contextWindow": 128000, "maxTokens": 4096}]
        provider = {"baseUrl": self.model.url, "apiKey": KEY, "api": "openai-completions", "models": models}
        config = {
            "gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": uuid.uuid4().hex}},
            "logging": {"file": str(self.home / "openclaw.log")},
            "update": {"checkOnStart": False},
            "agents": {"defaults": {"model": {"primary": f"fake/{MODEL}"}}},
            "models": {"providers": {"fake": provider}},
        }
        (self.home / ".openclaw").mkdir()
        (self.home / ".openclaw/openclaw.json").write_text(json.dumps(config))

    def create(self, name: str) -> None:
        self.cli("cron", "create", YEARLY, "Say hi", "--name", name, "--no-deliver")

    def seed(self, jobs: list[SampleJob]) -> list[str]:
        records = [
            {
                "name": job.name, "sessionTarget": "isolated", "wakeMode": "now", "delivery": {"mode": "none"},
                "schedule": {"kind": "at", "at": iso(job.due)} if job.due else {"kind": "cron", "expr": YEARLY},
                "payload": {"kind": "agentTurn", "message": job.prompt} if job.prompt
                else {"kind": "command", "argv": ["bash", "-c", self.stamping(job)]},
            }
            for job in jobs
        ]  # fmt: skip
        command = [str(PEERS / "node/bin/node"), "--input-type=module", "-e", self._ADD]
        printed = subprocess.check_output(command, env=self.env, cwd=PEERS / "oc", input=json.dumps(records), text=True)
        return [line.split()[1] for line in printed.splitlines() if line.startswith("ID ")]


PRODUCTS = {product.__name__: product for product in (Nightdesk, Hermes, Nanobot, OpenClaw)}
