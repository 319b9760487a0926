"""The daemon at login, and making way for an upgrade."""

import configparser
import os
import plistlib
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil

import nightdesk
from nightdesk.protocol.daemon import GetStatus
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import RunJob
from nightdesk.system import login_files
from tests.support.lab import eventually, is_alive

AWKWARD = 'Zoë\'s "apps" 100% $HOME \\ ;'
PACKAGING = Path(__file__).parent.parent.parent / "packaging"


def status(lab):
    try:
        return lab.call(GetStatus())
    except Problem:
        return None


def recorder(tmp_path):
    """A program in an awkward place that writes down its arguments."""
    (program := tmp_path / AWKWARD / "run").parent.mkdir()
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > {tmp_path}/seen\n')
    program.chmod(0o755)
    return program


def test_systemd_accepts_the_unit(tmp_path):
    (unit := tmp_path / "nightdesk.service").write_bytes(login_files.systemd_unit([str(recorder(tmp_path)), AWKWARD]))
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert "Restart=on-failure" in unit.read_text()
    assert "ConditionFileIsExecutable=" in unit.read_text()


def test_the_launch_agent_keeps_its_arguments_and_removes_itself_once_the_app_is_gone(tmp_path):
    program, path = recorder(tmp_path), tmp_path / "app.nightdesk-daemon.plist"
    path.write_bytes(login_files.launch_agent(path, [str(program), AWKWARD], restart=True))
    agent = plistlib.loads(path.read_bytes())
    assert (agent["Label"], agent["RunAtLoad"], agent["KeepAlive"]) == (path.stem, True, {"SuccessfulExit": False})
    subprocess.run(agent["ProgramArguments"], check=True)
    assert (tmp_path / "seen").read_text() == AWKWARD + "\n"
    program.unlink()
    subprocess.run(agent["ProgramArguments"], check=True)
    assert not path.exists()


def test_the_desktop_entries_are_valid_and_the_plists_parse(tmp_path):
    (entry := tmp_path / "own.desktop").write_bytes(
        login_files.desktop_entry("Nightdesk", [str(recorder(tmp_path)), AWKWARD])
    )
    subprocess.run(["desktop-file-validate", entry, PACKAGING / "linux/nightdesk.desktop"], check=True)
    about, rights = (
        plistlib.loads((PACKAGING / "macos" / name).read_bytes()) for name in ("Info.plist", "entitlements.plist")
    )
    assert about["LSUIElement"] is True
    assert len(rights) == 1


def test_the_installed_daemon_has_the_login_shells_path_takes_over_and_comes_back_after_a_crash(lab):
    (tools := lab.user_home / "nvm bin").mkdir()
    (tools / "tool").write_text("#!/bin/sh\necho found")
    (tools / "tool").chmod(0o755)
    (lab.user_home / ".bash_profile").write_text(f'echo Welcome; sleep 60 &\nPATH="{tools}:$PATH"')
    lab.env["SHELL"] = "/bin/bash"
    first = lab.json("daemon", "install")
    assert first["supervised"]
    assert lab.script("tool")[1] == "found\n"
    psutil.Process(first["pid"]).kill()
    eventually(lambda: (now := status(lab)) and now.pid != first["pid"])

    keeper, (path,) = psutil.Process(status(lab).pid).parent(), (lab.user_home / ".config/autostart").iterdir()
    (entry := configparser.ConfigParser(interpolation=None)).read(path)
    lab.cli("daemon", "uninstall")
    lab.cli("daemon", "restart")
    eventually(lambda: not is_alive(keeper))
    assert not path.exists()
    assert not status(lab).supervised
    with subprocess.Popen(shlex.split(entry["Desktop Entry"]["Exec"]), env={"HOME": str(lab.user_home)}):
        eventually(lambda: (now := status(lab)) and now.supervised)
        lab.cli("daemon", "stop")


def test_for_an_upgrade_running_jobs_end_and_the_daemon_starts_again(lab):
    shutil.copytree(Path(nightdesk.__file__).parent, copy := lab.root / "installed" / "nightdesk")
    command = [sys.executable, "-m", "nightdesk.daemon.process", "independent"]
    with subprocess.Popen(command, env=lab.env | {"PYTHONPATH": str(copy.parent)}, stdout=subprocess.DEVNULL) as daemon:
        eventually(lambda: status(lab))
        job = lab.create(command="sleep 0.5; echo whole")
        lab.call(RunJob(job))
        os.kill(daemon.pid, signal.SIGUSR1)
        eventually(lambda: lab.home.log.read_text().count(" started: ") == 2 and status(lab))
        (copy / "__init__.py").touch()
        lab.call(RunJob(job))
        eventually(lambda: lab.home.log.read_text().count(" started: ") == 3 and status(lab))
        eventually(lambda: [run.status for run in lab.runs()] == ["completed"] * 2)
        assert status(lab).pid == daemon.pid
        lab.cli("daemon", "stop")
