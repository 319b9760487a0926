import subprocess
import sys

import psutil

from nightdesk.protocol.runs import RunJob
from nightdesk_desktop.connection import link
from nightdesk_desktop.connection.link import Health
from tests.support.lab import eventually, is_alive

HELD = "until [ -e go ]; do sleep 0.05; done; echo finished"


def start_held_job(ui, lab):
    job = lab.create(command=HELD, schedule="every 1h")
    lab.call(RunJob(job))
    ui.until(lambda: ui.app.tray.state == "running")
    return psutil.Process(ui.app.mirror.status.pid)


def test_the_app_attaches_to_a_running_daemon_and_leaves_it(live, launch):
    live.create("Hi", kind="reminder", schedule="every 1h")
    ui = launch().ready()
    ui.tray_choose("Quit")
    ui.spin(0.3)
    assert ui.has_quit
    assert live.json("status")["pid"] == live.daemon.pid


def test_closing_the_window_stops_nothing_and_quit_says_what_will_stop(ui, lab):
    daemon = start_held_job(ui, lab)
    ui.window.close()
    ui.spin(0.2)
    assert not ui.has_quit
    assert lab.json("status")["owner"] == "app"
    ui.tray_choose("Quit")
    ui.sees("1 running job will be stopped: “job”")
    ui.sees("1 scheduled job won't run")
    ui.click("Stop and quit")
    eventually(lambda: not is_alive(daemon))
    assert ui.has_quit
    assert lab.json("runs")[0]["status"] == "cancelled"


def test_quit_can_wait_for_running_jobs(ui, lab):
    start_held_job(ui, lab)
    ui.app.quit()
    ui.click("Wait, then quit")
    ui.spin(0.3)
    assert not ui.has_quit
    (lab.profile.workspace / "go").touch()
    ui.until(lambda: ui.has_quit)
    assert lab.json("runs")[0]["status"] == "completed"
    assert not lab.json("status")["running"]


def test_quit_can_keep_the_daemon(ui, lab):
    start_held_job(ui, lab)
    ui.app.quit()
    ui.click("Keep jobs running")
    ui.until(lambda: ui.has_quit)
    (lab.profile.workspace / "go").touch()
    assert lab.finished("job").status == "completed"
    assert lab.json("status")["owner"] == "independent"


def test_the_switch_changes_the_owner_without_losing_a_run_and_is_remembered(ui, lab, launch):
    daemon = start_held_job(ui, lab)
    ui.nav("Settings")
    for words in ("It goes on when you quit", "It ends when you quit", "It goes on when you quit"):
        ui.click("Keep running when I quit")
        ui.sees(words)
    (lab.profile.workspace / "go").touch()
    assert lab.finished("job").status == "completed"
    assert lab.json("status")["pid"] == daemon.pid
    ui.app.quit()
    lab.cli("daemon", "stop")
    assert launch().ready().app.mirror.status.owner == "independent"


def test_the_app_restarts_its_own_daemon_after_a_crash(ui):
    first = ui.app.mirror.status.pid
    psutil.Process(first).kill()
    ui.until(lambda: ui.app.mirror.status.pid != first)
    assert ui.app.mirror.status.owner == "app"
    assert ui.window.banner.isHidden()


def test_a_lost_daemon_shows_as_a_banner_and_is_found_again(live, launch):
    ui = launch().ready()
    live.daemon.kill()
    ui.sees("has stopped, so no job will run")
    assert ui.app.tray.state == "down"
    assert live.daemons() == []
    second = live.start()
    ui.until(lambda: ui.app.mirror.status.pid == second.pid and ui.window.banner.isHidden())
    live.cli("daemon", "stop")
    ui.click("Start it")
    ui.until(lambda: ui.app.mirror.status.owner == "app")


def test_a_frozen_daemon_shows_as_a_banner_and_the_window_goes_on(live, launch, monkeypatch):
    monkeypatch.setattr("nightdesk.protocol.client.PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr(link, "PATIENCE_SECONDS", 0.3)
    ui = launch().ready()
    live.daemon.suspend()
    ui.nav("Week")
    ui.sees("not answering")
    ui.nav("Settings")
    ui.sees("Settings can't be shown yet")
    live.daemon.resume()
    ui.until(lambda: ui.app.link.health is Health.UP)


def test_a_daemon_of_another_version_is_offered_a_restart(lab, launch):
    older = "import nightdesk as n; n.__version__ = '0.0.1'; import nightdesk.cli.main as m; m.main(['daemon', 'run'])"
    with subprocess.Popen([sys.executable, "-c", older], env=lab.env, stderr=subprocess.PIPE) as daemon:
        try:
            daemon.stderr.readline()
            assert "daemon restart" in lab.cli("list", code=1).stderr
            ui = launch()
            ui.sees("another version")
            ui.click("Restart it")
            assert ui.ready().app.mirror.status.version != "0.0.1"
        finally:
            daemon.kill()


def test_settings_are_saved_at_once_and_the_log_is_shown(ui, lab):
    ui.nav("Settings")
    ui.until(lambda: ui.find("Days to keep").value() == 90)
    ui.find("Days to keep").setValue(30)
    ui.click("Quiet hours")
    ui.click("Start at login")
    wanted = {"keep_days": 30, "quiet_hours": "22:00-07:00", "start_at_login": True, "keep_runs": 1000}
    ui.until(lambda: lab.json("settings").items() >= wanted.items())
    ui.sees("The sandbox works")
    ui.click("Show log")
    ui.sees("started: process")
