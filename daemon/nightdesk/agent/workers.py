"""The daemon's handle on worker processes, and the few that it starts ahead of time."""

import logging
import os
import subprocess
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress

from nightdesk.agent.protocol import Finished, ModelChoice, Order, Report, Spent, Step, decode, encode
from nightdesk.system.capture import Capture
from nightdesk.system.processes import kill_group, module_command, session_environment, spawn

log = logging.getLogger(__name__)

_UNUSED_SECONDS = 30


class Worker:
    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        # No other key is passed on: a provider's library would send one that it finds to any URL.
        env = session_environment() | {"PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
        if (variable := choice.provider.key_env) and variable in os.environ:
            env[variable] = os.environ[variable]
        self._process = spawn(module_command("nightdesk.agent.worker"), env=env, stdin=subprocess.PIPE)
        self._stderr = Capture(0, 4096)
        self._reader = threading.Thread(target=self._stderr.drain, args=(self._process.stderr,), daemon=True)
        self._reader.start()
        self._send(choice)

    def carry_out(self, order: Order, progress: Callable[[Step | Spent], None] = lambda _: None) -> Finished:
        """A worker takes one order, and is ended afterwards."""
        assert self._process.stdout
        try:
            self._send(order)
            for line in self._process.stdout:
                if not line.endswith(b"\n"):
                    break
                report = decode(line, Report)
                if isinstance(report, Finished):
                    return report
                progress(report)
        finally:
            self.close()
        if complaint := self._stderr.text().strip():
            log.error("A worker ended early:\n%s", complaint)
        return Finished(error="The agent's process ended unexpectedly. The daemon's log may say why.")

    def kill(self) -> None:
        kill_group(self._process)

    def close(self) -> None:
        self.kill()
        self._reader.join()
        with suppress(BrokenPipeError), self._process:
            pass

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # reading its output reports its end
            self._process.stdin.write(encode(message))
            self._process.stdin.flush()


class Workers:
    """Loading the model libraries takes seconds, so a worker for a run that is nearly due starts early."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ready: dict[Hashable, tuple[Worker, threading.Timer]] = {}

    def warm(self, purpose: Hashable, choice: ModelChoice, limit: int) -> None:
        with self._lock:
            if purpose not in self._ready and len(self._ready) < limit:
                expiry = threading.Timer(_UNUSED_SECONDS, self._discard, (purpose,))
                expiry.daemon = True
                self._ready[purpose] = Worker(choice), expiry
                expiry.start()

    def take(self, purpose: Hashable, choice: ModelChoice) -> Worker:
        worker = self._pop(purpose)
        if worker and worker.choice == choice:
            return worker
        if worker:
            worker.close()
        return Worker(choice)

    def discard_all(self) -> None:
        """A ready worker holds the key that it read when it started."""
        for purpose in list(self._ready):
            self._discard(purpose)

    def _discard(self, purpose: Hashable) -> None:
        if worker := self._pop(purpose):
            worker.close()

    def _pop(self, purpose: Hashable) -> Worker | None:
        with self._lock:
            if purpose not in self._ready:
                return None
            worker, expiry = self._ready.pop(purpose)
        expiry.cancel()
        return worker
