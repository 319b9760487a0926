"""Picks this operating system's sandbox."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import NoReturn

from nightdesk.errors import UserError
from nightdesk.sandbox.reach import Reach, Sandbox


class NoSandbox:
    def check(self) -> NoReturn:
        raise UserError(
            "Nightdesk has no sandbox for this system, so scripts and tools can't run confined.",
            'To run a script that you trust with your full rights, set "sandbox: false" on its job.',
        )

    def start(
        self, command: Sequence[str], reach: Reach, env: Mapping[str, str], stdin: bytes | int = b""
    ) -> "subprocess.Popen[bytes]":
        self.check()

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        self.check()


def system_sandbox() -> Sandbox:
    if sys.platform == "linux":
        from nightdesk.sandbox.bubblewrap import Bubblewrap

        return Bubblewrap()
    return NoSandbox()
