import os
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest

from nightdesk.history.retention import prune
from nightdesk.protocol.daemon import EditPreferences
from nightdesk.protocol.inbox import MarkInbox, SnoozeItem
from nightdesk.protocol.runs import RunJob
from nightdesk.schedules.durations import DAY
from nightdesk.system.clock import now
from tests.soak import soak
from tests.support.lab import Lab, eventually, is_alive


def in_mount_namespace(lab, session, *mounts):
    """A daemon whose view of some folders the test controls."""
    session.start("bwrap", "--dev-bind", "/", "/", "--die-with-parent", *map(str, mounts), lab.program, "daemon", "run")


def test_a_short_soak(lab, model):
    faults, totals = soak(lab, model, kills=8, seed=1)
    assert faults == {"doubled": 0, "lost": 0, "stuck": 0, "orphans": 0}
    assert totals["completed"] and totals["unknown"] and not totals["failed"]


def test_a_gigabyte_of_output_keeps_the_daemon_small(live):
    run, output = live.script("yes 'a line of output ä' | head -c 1000000000")
    peak = next(line for line in Path(f"/proc/{live.daemon.pid}/status").read_text().splitlines() if "VmHWM" in line)
    assert run.status == "completed" and "bytes left out" in output and int(peak.split()[1]) < 100 * 1024


@pytest.mark.parametrize("damage", ["header", "middle", "emptied", "deleted", "backups too"])
def test_a_damaged_database_falls_back_with_a_notice_and_no_slot_runs_twice(live, damage):
    before, _ = live.run(live.create("Old", name="old", kind="reminder"))
    live.cli("daemon", "restart")
    once = live.create(name="once", command="echo x >> fired", schedule="in 1s")
    live.finished(once)
    (daemon,) = live.daemons()
    daemon.kill()
    eventually(lambda: not is_alive(daemon))
    database = live.home.database
    if damage == "middle":
        subprocess.run([live.program, "inbox", "read", "--all"], env=live.env, check=True)
    for path in [database, *(live.home.backups.glob("state-*") if damage == "backups too" else [])]:
        data = path.read_bytes()
        path.write_bytes(
            {"middle": data[:8192] + b"\xff" * (len(data) - 8192), "emptied": b""}.get(damage, b"x" * 5000)
        )
    for path in live.home.root.glob("state.db*" if damage == "deleted" else "state.db-*"):
        path.unlink()

    live.start()
    assert [item.title for item in live.inbox() if item.kind == "alert"] == ["History was restored"]
    assert live.runs("old") == ([] if damage == "backups too" else [before])
    assert [run.status for run in live.runs(once)] == ["unknown"]
    assert (live.profile.workspace / "fired").read_text() == "x\n"
    assert live.run("old")[1] == "Old\n"


def test_damage_while_running_makes_the_daemon_repair_itself(live):
    job = live.create("Hi", kind="reminder")
    live.cli("daemon", "restart")
    with live.home.database.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 200_000)
    live.cli("run", job, "--wait", code=None)
    eventually(lambda: "History was restored" in live.cli("inbox", code=None).stdout)
    assert live.json("run", job, "--wait")["status"] == "completed"


def test_only_a_few_backups_are_kept(sim):
    for number in range(5):
        sim.desk.database.set_fact("number", number)
        os.utime(sim.lab.home.database, (now() / 1000 - 1,) * 2)
        sim.desk.backups.take()
    assert [path.name for path in sim.desk.backups.newest_first()] == [f"state-0000000{n}.db" for n in (5, 4, 3)]


def test_a_full_disk_gives_a_clear_error_and_loses_no_definition(lab):
    lab.home.create()
    steps = f"""
        N={lab.program}
        $N create manual Tea --remind --name tea >/dev/null && $N daemon start >/dev/null
        trap "$N daemon stop" EXIT
        cat /dev/zero > $NIGHTDESK_HOME/filler 2>/dev/null
        $N edit tea Coffee; $N run tea --wait; $N doctor
        rm $NIGHTDESK_HOME/filler
        echo "afterwards: $($N run tea --wait)"
    """
    command = ["bwrap", "--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", lab.home.root, "sh", "-c", steps]
    done = subprocess.run(command, env=lab.env, capture_output=True, text=True, timeout=100)
    assert "No space left on device" in done.stderr and "disk is full" in done.stderr and "Traceback" not in done.stderr
    assert "MB are free" in done.stdout and "afterwards: Tea" in done.stdout


def test_a_change_of_the_systems_zone_is_noticed_at_once(lab, session):
    etc = lab.root / "etc"
    etc.mkdir()
    for name in ("passwd", "ld.so.cache"):
        shutil.copy(f"/etc/{name}", etc)
    (etc / "localtime").symlink_to("/usr/share/zoneinfo/Europe/Berlin")
    del lab.env["TZ"]
    in_mount_namespace(lab, session, "--bind", etc, "/etc")
    eventually(lambda: lab.json("status")["running"])
    lab.create("Hi", kind="reminder", schedule="0 9 29 2 *")
    (etc / "new").symlink_to("/usr/share/zoneinfo/Asia/Tokyo")
    (etc / "new").replace(etc / "localtime")
    eventually(lambda: lab.json("list")[0]["next_run_at"].endswith("T09:00:00.000+09:00"))
    lab.cli("daemon", "stop")


def test_an_archive_has_no_keys_and_restores_as_the_docs_say(keyring, live, tmp_path):
    live.cli("key", "set", "openai", stdin="sk-DECOY-key")
    (live.user_home / "diary").write_text("DECOY")
    (live.profile.workspace / "link").symlink_to(live.user_home / "diary")
    live.run(live.create("Tea", name="tea", kind="reminder"))
    live.create(name="once", command="echo fired", schedule="in 2s")
    archive = Path(live.json("backup")["path"])
    live.finished("once")
    assert archive.stat().st_mode & 0o077 == 0 and "already exists" in live.cli("backup", archive, code=1).stderr
    with tarfile.open(archive) as members:
        assert not any(b"DECOY" in members.extractfile(member).read() for member in members if member.isfile())
        assert "daemon.json" not in members.getnames()

    other = Lab(tmp_path)
    other.home.root.mkdir()
    subprocess.run(["tar", "-xzf", archive, "-C", other.home.root], check=True)
    try:
        other.start()
        assert other.cli("output", "tea").stdout == "Tea\n"
        assert [run.status for run in other.runs("once")] == ["unknown"]
    finally:
        other.close()


def test_retention_bounds_history_but_keeps_definitions_and_unread_results(live, time_machine):
    job = live.create("Hi", kind="reminder")
    runs = [live.run(job)[0] for _ in range(6)]
    items = live.inbox()[::-1]
    live.call(MarkInbox([item.id for item in items[1:]]))
    live.call(SnoozeItem(items[1].id, "400d"))
    live.call(EditPreferences(keep_runs=2))
    eventually(lambda: live.runs(job)[::-1] == [*runs[:2], *runs[4:]])
    live.cli("daemon", "stop")

    from nightdesk.runs.desk import Desk

    time_machine.move_to((now() + 91 * DAY) / 1000)
    desk = Desk(live.home, owner=True)
    prune(desk)
    desk.close()
    kept = {run.output_path for run in (*runs[:2], runs[5])}
    assert {str(path) for path in (live.profile.output / job).iterdir()} == kept
    assert len(live.json("inbox", "--search", "hi")) == 3 and len(live.json("list")) == 1


def test_a_job_that_is_removed_after_a_crash_comes_back_with_no_stuck_run(live):
    live.call(RunJob(live.create(command="touch started; sleep 600")))
    eventually((live.profile.workspace / "started").exists)
    live.daemon.kill()
    eventually(lambda: not is_alive(live.daemon))
    live.cli("remove", "job")
    live.start()
    live.cli("restore", "job")
    assert [run.status for run in live.runs("job")] == ["unknown"]


def test_a_daemon_that_is_stopping_says_so(live):
    live.call(RunJob(live.create(command="touch started; until [ -e go ]; do sleep 0.05; done")))
    eventually((live.profile.workspace / "started").exists)
    stopper = threading.Thread(target=live.cli, args=("daemon", "stop", "--wait"))
    stopper.start()
    eventually(lambda: live.json("status")["stopping"])
    assert "is stopping" in live.cli("create", "1h", "Hi", "--remind").stdout
    assert "is stopping" in live.cli("run", "hi", code=1).stderr
    (live.profile.workspace / "go").touch()
    stopper.join()
    assert live.json("runs")[0]["status"] == "completed"
