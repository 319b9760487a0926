"""Starting the daemon in the background."""

import os
import subprocess
import threading
import time
from contextlib import suppress

import msgspec

from nightdesk.protocol import wire
from nightdesk.protocol.client import Client, NotRunning
from nightdesk.protocol.daemon import Owner
from nightdesk.protocol.problems import Problem
from nightdesk.system import login
from nightdesk.system.paths import HOME_VARIABLE, Home
from nightdesk.system.processes import module_command, spawn
from nightdesk.system.user_path import user_path

_PATIENCE_SECONDS = 20


def start_daemon(home: Home, owner: Owner) -> bool:
    """Returns when a daemon is ready: True if it is the one started here."""
    home.create()
    if login.daemon_starts_at_login(home) and not _answers(home) and login.start_as_at_login(home):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if _answers(home):
                return True
            time.sleep(0.05)
    # The desktop starts the app without what the user's shell adds.
    path = {"PATH": user_path()} if owner is Owner.APP and "TERM" not in os.environ else {}
    crash_log = home.logs / "crash.log"
    try:
        stderr = crash_log.open("wb")
    except OSError as error:
        raise home.unwritable(error) from None
    with stderr:
        process = spawn(
            module_command("nightdesk.daemon.process", owner),
            env=os.environ | path | {HOME_VARIABLE: str(home.root)},
            cwd=home.root,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
    assert process.stdout
    with process.stdout:
        line = process.stdout.readline()
    threading.Thread(target=process.wait, daemon=True).start()
    if not line:
        raise Problem("Nightdesk ended while it was starting.", f"{crash_log} may say why.")
    reply = msgspec.json.decode(line, type=wire.RpcResponse)
    if reply.error:
        raise reply.error.as_error()
    return msgspec.json.decode(reply.result, type=bool)


def _answers(home: Home) -> bool:
    with suppress(NotRunning), Client(home, any_version=True):
        return True
    return False
