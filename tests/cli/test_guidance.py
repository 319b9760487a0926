"""What a newcomer is told: after a first command, and after a mistake."""

import pytest

from tests.support.model_server import Say


def test_a_template_brings_its_own_schedule_and_says_what_it_watches(lab):
    assert "every 6h" in lab.cli("templates").stdout
    made = lab.cli("create", "--template", "page-watcher", "--monitor-url", "http://localhost/news").stdout
    assert "Every 6 hours" in made and "http://localhost/news" in made
    assert lab.json("create", "2h", "--template", "break-reminder")["schedule"] == "2h"
    assert 'Did you mean "disk-watchdog"' in lab.cli("create", "--template", "disk-wachdog", code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["create"], "give a SCHEDULE"),
        (["create", "--template", "page-watcher", "--interpret"], "give a SCHEDULE"),
        (["edit", "job", "--timout", "1m"], "--timeout"),
        (["incidents", "--state", "opn"], "choose from"),
        (["inbox", "--kind", "x"], "choose from"),
    ],
)
def test_wrong_usage_is_a_few_lines_that_say_what_to_type(lab, arguments, words):
    lines = lab.cli(*arguments, code=2).stderr.splitlines()
    assert words in lines[-1] and len(lines) < 6


@pytest.mark.parametrize("words", [["me", "to", "call", "mum", "in", "5m"], ["me to call mum in 5m"]])
def test_remind_me_to_is_not_part_of_the_reminder(lab, words):
    assert lab.json("remind", *words)["name"] == "Call mum"


def test_a_dot_as_the_workdir_is_explained(lab):
    assert "the job's own folder" in lab.cli("create", "1h", "--command", "ls", "--workdir", ".").stderr


def test_a_mistake_in_a_job_file_comes_with_its_path(live):
    live.cli("daemon", "stop")
    path = live.write_job("job", "---\nshedule: 1h\n---\nHi\n")
    for arguments in (["edit", "job", "--name", "Job"], ["run", "job"]):
        assert f'Did you mean "schedule"? The file is {path}' in live.cli(*arguments, code=1).stderr


def test_inbox_show_prints_all_of_an_item_and_leaves_it_unread(live):
    live.script("seq 1000")
    (item,) = live.json("inbox", "--kind", "result")
    assert live.cli("inbox", "show", item["id"]).stdout.endswith("\n999\n1000\n")
    assert live.json("inbox", "show", item["id"])["read"] is False
    assert "no item 99" in live.cli("inbox", "read", 99, code=1).stderr
    assert live.cli("inbox", "--search", "absent").stdout == "Nothing matches.\n"


def test_show_says_why_the_last_run_failed(live):
    run, _ = live.script("echo no disk >&2; exit 3")
    shown = live.cli("show", "job").stdout
    assert f"(run {run.id})" in shown and "no disk" in shown
    assert len(live.json("incidents", "--state", "open")) == 1


def test_an_unchanged_monitor_is_explained_wherever_it_shows(live, model):
    live.use_model(model)
    model.script = [Say("News")]
    live.run(live.create("Hi", monitor_command="echo same"))
    assert "--force" in live.cli("run", "job", "--wait").stderr
    assert "unchanged" in live.cli("show", "job").stdout
    assert "saw no change" in live.cli("output", live.runs()[0].id).stderr


def test_the_doctor_names_a_deleted_folder_once_with_the_commands_that_help(lab):
    (folder := lab.user_home / "notes").mkdir()
    for name in "ab":
        lab.cli("create", "1h", "--command", "ls", "--name", name, "--workdir", folder)
    folder.rmdir()
    found = lab.cli("doctor", code=1).stdout
    assert f"a, b: {folder} does not exist" in found and found.count("nightdesk edit JOB --workdir") == 1


def test_provider_add_gives_next_steps_only_for_a_new_one(lab, model):
    assert "key set mock" in lab.cli("provider", "add", "mock", "--base-url", model.url).stdout
    assert lab.cli("provider", "add", "mock", "--base-url", model.url).stdout == f"Saved mock, at {model.url}.\n"


def test_a_command_with_nothing_to_do_says_so(lab):
    assert "No job waits" in lab.cli("drift", "keep").stdout
    assert "nothing open" in lab.cli("approvals", "approve", "--run", 1).stdout
    assert "not running" in lab.cli("runs").stderr
    assert "There is no folder" in lab.cli("backup", "gone/all.tar.gz", code=1).stderr


def test_a_profile_made_without_its_settings_says_how_to_add_them(lab):
    assert "profile edit work" in lab.cli("profile", "create", "work", "--workspace", "~/gone", code=1).stderr
