"""Starting the daemon in the background."""

import os
import subprocess
import threading

import msgspec

from nightdesk.api import wire
from nightdesk.api.views import Owner
from nightdesk.errors import UserError
from nightdesk.system.paths import HOME_VARIABLE, Home
from nightdesk.system.processes import module_command, spawn


def start_daemon(home: Home, owner: Owner) -> bool:
    """Returns when a daemon is ready: True if it is the one started here."""
    home.create()
    crash_log = home.logs / "crash.log"
    with crash_log.open("wb") as stderr:
        process = spawn(
            module_command("nightdesk.api.daemon", owner),
            env=os.environ | {HOME_VARIABLE: str(home.root)},
            cwd=home.root,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
    assert process.stdout
    with process.stdout:
        line = process.stdout.readline()
    threading.Thread(target=process.wait, daemon=True).start()
    if not line:
        raise UserError("The daemon ended while it was starting.", f"{crash_log} may say why.")
    reply = msgspec.json.decode(line, type=wire.Reply)
    if reply.error:
        raise reply.error.as_error()
    return msgspec.json.decode(reply.result, type=bool)
