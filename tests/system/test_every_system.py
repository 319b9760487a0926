"""What Windows does its own way. These use neither bash nor the sandbox, so they run on every system."""

import os
import shutil
import subprocess
import sys
import threading

import psutil
import pytest

from nightdesk.protocol.events import EnableWebhook
from nightdesk.protocol.jobs import CreateJob
from nightdesk.protocol.profiles import RemoveProfile, RenameProfile
from nightdesk.protocol.runs import AwaitRun, CancelRun, RunJob
from nightdesk.sandbox.bin import notepad_file
from nightdesk.system.files import write_whole
from nightdesk.system.processes import split_command
from tests.support.lab import eventually, is_alive
from tests.support.webhook import post

# Its child starts a detached grandchild and ends, so no line of parents leads to the grandchild.
FAMILY = """\
import os, subprocess, sys, time
if len(sys.argv) == 1:
    subprocess.run([sys.executable, __file__, "child"])
    while not os.path.exists("leave"):
        time.sleep(0.05)
elif sys.argv[1] == "child":
    flags = getattr(subprocess, "DETACHED_PROCESS", 0)
    grandchild = subprocess.Popen([sys.executable, __file__, "grandchild"], start_new_session=True, creationflags=flags)
    print(grandchild.pid, file=open("pid", "w"), flush=True)
else:
    time.sleep(600)
"""


def python_job(lab, source, **settings):
    (lab.profile.scripts / "ä b.py").write_text(source, "utf-8")
    return lab.create(script="ä b.py", sandbox="false", **settings)


@pytest.mark.parametrize(
    ("ending", "status"), [("time-out", "failed"), ("cancel", "cancelled"), ("exit", "completed"), ("crash", "unknown")]
)
def test_no_grandchild_outlives_an_unsandboxed_script(live, ending, status):
    job = python_job(live, FAMILY, timeout="6s" if ending == "time-out" else "1m")
    run, pid = live.call(RunJob(job)), live.profile.workspace / "pid"
    grandchild = psutil.Process(int(eventually(lambda: pid.exists() and pid.read_text())))
    assert is_alive(grandchild)
    if ending == "cancel":
        live.call(CancelRun(job))
    elif ending == "exit":
        pid.with_name("leave").touch()
    elif ending == "crash":
        live.daemon.kill()
        eventually(lambda: not is_alive(live.daemon))
        live.start()
    assert live.call(AwaitRun(run.id)).status == status
    eventually(lambda: not is_alive(grandchild))


def test_a_scripts_text_and_its_failure_come_through(live):
    run, output = live.run(python_job(live, "import sys; print('ä €'); sys.exit('Größe')"))
    assert output.splitlines()[0] == "ä €"
    assert run.error == "The script exited with code 1: Größe"


def test_a_command_runs_in_its_folder_but_not_by_a_shell_that_was_planted_there(live):
    shutil.copy(sys.executable, live.profile.workspace / "cmd.exe")
    run, _ = live.script("echo one> made\necho two>> made", sandbox="false")
    assert run.status == "completed"
    assert (live.profile.workspace / "made").read_text().split() == ["one", "two"]


def test_a_watched_profile_can_be_renamed_and_removed(live):
    live.cli("profile", "create", "work")
    live.call(CreateJob({"name": "job", "kind": "reminder"}, "Hi", profile="work"))
    live.call(RenameProfile("work", "office"))
    assert [job.id for job in live.call(RemoveProfile("office"))] == ["job"]


def test_a_file_is_replaced_although_a_reader_has_it_open(tmp_path):
    (path := tmp_path / "a").write_text("old")
    with path.open() as reader:
        threading.Timer(0.2, reader.close).start()
        write_whole(path, b"new\n")
    assert path.read_bytes() == b"new\n"


def test_a_typed_command_keeps_this_systems_paths():
    assert split_command(f'{sys.prefix.split()[0]} "a b" #c') == [sys.prefix.split()[0], "a b", "#c"]


def test_parallel_notepad_writes_are_all_kept(tmp_path):
    (channel := tmp_path / "notepad").write_text("{}\n")
    env = os.environ | {"NIGHTDESK_NOTEPAD": str(channel)}
    command = [sys.executable, "-I", "-S", notepad_file.__file__, "notepad", "set"]
    writers = [subprocess.Popen([*command, key, "x"], env=env) for key in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert sorted(key for key, _ in notepad_file.changes(channel.read_bytes().splitlines())) == [*"abcd"]


def test_a_webhook_a_file_and_a_chain_each_start_a_job(live):
    (drop := live.user_home / "drop").mkdir()
    live.create("Posted", name="posted", kind="reminder", webhook="true")
    live.create("Dropped", name="dropped", kind="reminder", watch=[str(drop)], watch_settle="1s")
    live.create("Followed", name="followed", kind="reminder", after=["posted"])
    assert post(live.call(EnableWebhook(0)), "posted")[0] == 202
    (drop / "ä.txt").touch()
    assert [live.finished(job).trigger for job in ("posted", "dropped", "followed")] == ["webhook", "watch", "after"]


def test_the_cli_speaks_utf_8_through_pipes(lab):
    lab.cli("create", "manual", "-", "--remind", "--name", "job", stdin="Größe “€” 日本")
    assert "Größe “€” 日本" in lab.cli("show", "job").stdout
