"""For script jobs with `sandbox: false`: the user's full rights, but still no process outlives the run."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from nightdesk.sandbox import places
from nightdesk.sandbox.reach import Reach
from nightdesk.system.processes import session_environment, spawn, standalone_command


class Unconfined:
    def check(self) -> None:
        """Needs nothing."""

    def start(
        self, command: Sequence[str], reach: Reach, env: Mapping[str, str], stdin: bytes | int = b""
    ) -> "subprocess.Popen[bytes]":
        assert not stdin, "the supervisor's stdin is its lifeline"
        supervised = standalone_command(places.own_code() / "system" / "supervisor.py", *command)
        return spawn(supervised, env=session_environment() | dict(env), cwd=reach.workdir, stdin=subprocess.PIPE)

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        with suppress(OSError):
            process.stdin.close()
