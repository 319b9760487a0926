"""What the installer does besides copying files. NSIS itself would cut a long PATH short."""

import os
import subprocess
import sys
import time
import winreg
from contextlib import suppress

from nightdesk.protocol.client import Client
from nightdesk.protocol.daemon import GetStatus, Owner
from nightdesk.protocol.launch import start_daemon
from nightdesk.protocol.problems import Problem
from nightdesk.system.login import RUN_KEY
from nightdesk.system.paths import Home
from nightdesk.system.processes import app_command, spawn

assert sys.platform == "win32"

FOLDER = os.path.dirname(sys.executable)
# The exit code of `stop` tells `installed` what to start again. 1 is left for a crash.
DAEMON_RAN, APP_RAN = 2, 4


def stop() -> int:
    independent = False
    with suppress(Problem), Client(Home.locate()) as client:
        independent = client.call(GetStatus()).owner is Owner.INDEPENDENT
        client.stop_daemon(wait_for_runs=True)
    app_ran = subprocess.call(app_command("--quit")) == 0
    time.sleep(1)  # Windows keeps a program's files locked until its process has wholly gone
    stopped = 0
    if independent:
        stopped |= DAEMON_RAN
    if app_ran:
        stopped |= APP_RAN
    return stopped


def installed(stopped: int) -> None:
    set_on_path(wanted=True)
    if stopped & DAEMON_RAN:
        start_daemon(Home.locate(), Owner.INDEPENDENT)
    if stopped & APP_RAN:
        spawn(app_command("--tray"), env=os.environ, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def remove() -> None:
    stop()
    set_on_path(wanted=False)
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
        for name, command, _ in [winreg.EnumValue(key, number) for number in range(winreg.QueryInfoKey(key)[1])]:
            if name.startswith("nightdesk") and FOLDER.lower() in command.lower():
                winreg.DeleteValue(key, name)


def set_on_path(*, wanted: bool) -> None:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        path, kind = "", winreg.REG_EXPAND_SZ
        with suppress(FileNotFoundError):
            path, kind = winreg.QueryValueEx(key, "Path")
        folders = [folder for folder in path.split(";") if folder and folder.lower() != FOLDER.lower()]
        if wanted:
            folders.append(FOLDER)
        winreg.SetValueEx(key, "Path", 0, kind, ";".join(folders))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["stop"]:
            sys.exit(stop())
        case ["installed", stopped]:
            installed(int(stopped) if stopped.isdigit() else 0)
        case ["remove"]:
            remove()
