"""Installs dist/'s .deb with apt in a clean tree that has no Python, and uses it there as an ordinary user."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from tests.installers.smoke import Installed, passed, smoke
from tests.installers.trees import CACHE, PROJECT, inside, photograph, tree
from tests.support.lab import eventually
from tests.support.session import DesktopSession

HOME = "/home/zoë user"


def main():
    (package,), clean, root = (PROJECT / "dist").glob("*.deb"), tree("debian", "bookworm"), CACHE / "debian-trial"
    shutil.rmtree(root, ignore_errors=True)
    subprocess.run(["cp", "-a", clean, root], check=True)
    shutil.copy(package, root / "tmp/nightdesk.deb")
    with DesktopSession(dict(os.environ)) as session:
        session.start_display()
        session.start_tray()
        env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}

        def as_root(*command):
            done = subprocess.run([*inside(root), *command], env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        as_root("apt-get", "update")
        apt = ["apt-get", "--yes", "--no-install-recommends"]
        as_root(*apt, "install", "/tmp/nightdesk.deb")
        passed("apt installs it, and no Python", not list(root.glob("usr/bin/python*")), "")
        as_root("useradd", "--create-home", "--home-dir", HOME, "--uid", "4321", "zoe")
        user = [*inside(root), "setpriv", "--reuid=4321", "--regid=4321", "--clear-groups"]
        own = env | {"HOME": HOME, "DISPLAY": session.env["DISPLAY"]}
        nightdesk, home = Installed(*user, "nightdesk", env=own), Path(f"{root}{HOME}")
        app = subprocess.Popen([*user, "nightdesk-app"], env=own)
        try:
            eventually(lambda: nightdesk("status")["owner"] == "app", 60)
            smoke(nightdesk, home / ".local/share/nightdesk/profiles/default/scripts")
            window = session.run("xdotool", "search", "--onlyvisible", "--name", "^Nightdesk$")
            passed(f"the app is open: {photograph(session, 'debian.png')}", window, "no window")

            before = nightdesk("daemon", "install")
            job = nightdesk("create", "manual", "--command", "sleep 8; echo whole")["id"]
            nightdesk("run", job)
            as_root(*apt, "reinstall", "/tmp/nightdesk.deb")
            after = eventually(lambda: (status := nightdesk("status"))["running"] and status, 60)
            whole = nightdesk("output", job)["text"] == "whole\n" and after["pid"] == before["pid"]
            passed("installing over it lets a job end and restarts the daemon", whole, after)

            as_root(*apt, "remove", "nightdesk")
            time.sleep(3)
            (entry,) = (home / ".config/autostart").iterdir()
            passed("removal ends the daemon", not os.path.exists(f"/proc/{after['pid']}/exe"), after)
            passed("the data stays", (home / ".local/share/nightdesk/state.db").exists(), "")
            gone = "TryExec=/opt/nightdesk/" in entry.read_text() and not (root / "opt/nightdesk").exists()
            passed("the login entry has nothing to start", gone, entry.read_text())
        finally:
            if (root / "opt/nightdesk").exists():
                nightdesk("daemon", "stop")
    app.wait()  # it ends with its display


if __name__ == "__main__":
    main()
