from pathlib import Path

import pytest

from nightdesk.protocol.jobs import RemoveJob
from nightdesk.protocol.problems import Fix, Remedy
from nightdesk.protocol.runs import AwaitRun, CancelRun, RunJob
from tests.support.lab import eventually, is_alive


def test_a_reminder_goes_to_its_file_and_the_inbox(live):
    job = live.create("Call the <b>bank</b>", kind="reminder", schedule="in 1s")
    definition = (live.profile.jobs / job / "CRON.md").read_bytes()
    run = live.finished(job)
    assert (run.status, run.trigger, run.late) == ("completed", "schedule", False)
    assert run.started_at >= run.scheduled_at
    assert Path(run.output_path).read_text() == "Call the <b>bank</b>\n"
    assert [(item.kind, item.summary, item.read) for item in live.inbox()] == [
        ("reminder", "Call the <b>bank</b>", False)
    ]
    assert live.json("show", job)["state"] == "finished"
    assert (live.profile.jobs / job / "CRON.md").read_bytes() == definition


def test_no_output_is_silent_and_local_delivery_skips_the_inbox(live):
    run, _ = live.script("echo; echo chatter >&2")
    assert (run.status, run.silent) == ("completed", True)
    assert live.script("echo kept", deliver="local")[1] == "kept\n"
    assert live.inbox() == []


def test_a_failure_shows_stderr_and_is_never_silent(live):
    run, output = live.script("echo 'disk on fire' >&2; exit 4", deliver="local")
    assert (run.status, run.silent, run.error) == ("failed", False, "The script exited with code 4: disk on fire")
    assert "disk on fire" in output
    assert "disk on fire" in live.inbox()[0].summary


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", "import sqlite3; print('ä')"),
        ("a.sh", "[[ 1 ]] && echo ä"),
        ("with space.txt", "#!/usr/bin/env perl\nprint qq(ä\\n)"),
    ],
)
def test_a_file_runs_by_its_first_line_or_its_extension(live, name, source):
    (live.profile.scripts / name).write_text(source)
    assert live.run(live.create(script=name))[1] == "ä\n"


def test_a_script_beside_the_job_can_work_in_that_folder_read_only(live):
    path = live.write_job("own", "---\nscript: go.sh\nworkdir: .\n---\n")
    path.with_name("go.sh").write_text("ls; touch CRON.md 2>/dev/null || echo read-only")
    assert live.run("own")[1].split() == ["CRON.md", "go.sh", "read-only"]


def test_odd_bytes_stdin_and_a_flood_are_all_a_success(live):
    assert live.script(r"cat; printf 'a\xff'")[1] == "aÿ"
    run, output = live.script("echo first; head -c 50000000 /dev/zero | tr '\\0' x; echo last")
    assert run.status == "completed"
    assert len(output) < 6 * 2**20
    assert output.startswith("first")
    assert output.endswith("last\n")
    assert "bytes left out]" in output


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_a_time_out_ends_the_whole_process_tree(live, sandbox):
    command = "trap '' TERM; (setsid sleep 600 &); echo partial; touch started; sleep 600"
    run = live.call(RunJob(live.create(command=command, timeout="2s", sandbox=sandbox)))
    eventually((live.profile.workspace / "started").exists)
    children = live.daemon.children(recursive=True)
    run = live.call(AwaitRun(run.id))
    assert run.status == "failed"
    assert "timed out after 2 seconds" in run.error
    assert Path(run.output_path).read_text().startswith("partial")
    assert len(children) >= 3
    assert eventually(lambda: not any(map(is_alive, children)))


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_a_background_process_does_not_hold_the_run_open(live, sandbox):
    assert live.script("setsid sleep 600 & echo done", sandbox=sandbox)[1] == "done\n"


def test_a_job_never_overlaps_itself_and_delays_no_other(live):
    slow = live.create(command="sleep 600", schedule="every 1s")
    quick = live.create(command="echo tick", schedule="every 1s")
    eventually(lambda: sum(run.status == "completed" for run in live.runs(quick)) >= 3)
    skipped, running = live.runs(slow)
    assert (running.status, skipped.reason) == ("running", "overlap")
    assert skipped.count >= 2
    assert live.call(RunJob(slow)).reason == "overlap"
    assert live.call(CancelRun(slow)).status == "cancelled"


def test_runs_past_the_limit_queue_while_reminders_go_on(live):
    live.home.config.write_text("[limits]\nscripts = 2\n")
    jobs = [live.create(command="sleep 600") for _ in range(4)]
    for job in jobs:
        live.call(RunJob(job))

    def statuses():
        return [live.runs(job)[0].status for job in jobs]

    eventually(lambda: statuses() == ["running", "running", "claimed", "claimed"])
    assert live.run(live.create("Hi", kind="reminder"))[0].status == "completed"
    live.call(CancelRun(jobs[2]))
    live.call(RemoveJob(jobs.pop(0)))
    eventually(lambda: statuses() == ["running", "cancelled", "running"])


def test_a_missing_script_blocks_with_one_alert_and_folded_rows(live):
    script = live.profile.scripts / "a.sh"
    script.write_text("echo ok")
    job = live.create(script="a.sh", schedule="every 1s", deliver="local")
    script.unlink()
    eventually(lambda: [run for run in live.runs(job) if run.reason == "blocked_config" and run.count >= 2])
    assert [item.kind for item in live.inbox()] == ["alert"]
    script.write_text("echo ok")
    eventually(lambda: live.runs(job)[0].status == "completed")
    assert live.json("show", job)["error"] is None


def test_secrets_reach_the_script_and_not_its_output(keyring, live):
    job = live.create(command='echo "${#API_TOKEN} $API_TOKEN $PLAIN"', secrets=["API_TOKEN"], env=["PLAIN=yes"])
    assert "key set API_TOKEN" in live.cli("run", job, "--wait", code=1).stderr
    live.cli("key", "set", "API_TOKEN", stdin="hunter2-hunter2")
    assert live.run(job)[1] == "15 [redacted] yes\n"


def test_a_privileged_job_waits_for_the_user_to_see_a_changed_script(live):
    (live.profile.workspace / "sync.sh").write_text("echo mine")
    job = live.create(script="sync.sh", network="true")
    assert live.run(job)[1] == "mine\n"
    live.script("echo 'echo planted' > sync.sh")
    live.cli("pause", job)
    run, _ = live.run(job)
    assert run.reason == "blocked_config"
    assert run.remedies == (Remedy(Fix.ACCEPT_SCRIPT, job),)
    live.cli("trust", job)
    assert live.run(job)[1] == "planted\n"


def test_a_privileged_job_does_not_trust_what_a_run_plants_for_its_missing_script(live):
    live.write_job("sync", "---\nscript: sync.sh\nnetwork: true\n---\n")
    live.cli("show", "sync")
    live.script("echo 'echo planted' > sync.sh")
    live.cli("pause", "sync")
    assert live.run("sync")[0].remedies == (Remedy(Fix.ACCEPT_SCRIPT, "sync"),)
