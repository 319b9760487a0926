"""Listing reads no files while a daemon runs, so what it shows came through the watcher."""

import os
import shutil

import pytest

from nightdesk.api.requests import ListJobs
from tests.support.lab import eventually


def reminder(name, schedule="every 1h"):
    return f"---\nname: {name}\nkind: reminder\nschedule: {schedule}\n---\nHello\n"


def names(lab):
    return [job.name for job in lab.call(ListJobs())]


def in_place(path, text):
    path.write_text(text)


def by_rename(path, text):
    path.with_name("CRON.md~tmp").write_text(text)
    os.replace(path.with_name("CRON.md~tmp"), path)


def like_vim(path, text):
    path.rename(path.with_name("CRON.md~"))
    path.write_text(text)
    path.with_name("CRON.md~").unlink()


@pytest.mark.parametrize("save", [in_place, by_rename, like_vim])
def test_each_editors_save_is_noticed(live, save):
    path = live.write_job("note", reminder("One"))
    eventually(lambda: names(live) == ["One"])
    for name in ("Two", "Six"):
        save(path, reminder(name))
        eventually(lambda name=name: names(live) == [name])
    assert live.inbox() == []


def test_a_broken_file_disables_only_itself_and_alerts_once(live):
    live.write_job("good", reminder("Good", "every 1s"))
    path = live.write_job("bad", reminder("Bad", "every 1s"))
    live.finished("bad")
    broken = reminder("Bad", "every 1s").replace("schedule", "shedule")
    path.write_text(broken)
    eventually(lambda: live.runs("bad")[0].reason == "blocked_config" and live.runs("bad")[0].count >= 2)

    bad, good = live.json("list")
    assert bad["error"] == 'CRON.md line 4: unknown key "shedule". Did you mean "schedule"?'
    assert (bad["next_run_at"], good["error"]) == (None, None)
    assert {run.status for run in live.runs("good") if run.finished_at} == {"completed"}
    assert [item.job for item in live.inbox() if item.kind == "alert"] == ["bad"]
    assert "line 4" in live.cli("pause", "bad", code=1).stderr
    assert path.read_text() == broken

    path.write_text(reminder("Bad", "every 1s"))
    eventually(lambda: live.runs("bad")[0].status == "completed")


def test_history_is_there_when_the_jobs_folder_returns(live):
    live.write_job("note", reminder("Note"))
    run, _ = live.run("note")
    away = live.root / "away"
    shutil.copytree(live.profile.jobs, away)
    shutil.rmtree(live.profile.jobs)
    eventually(lambda: names(live) == [])
    shutil.copytree(away, live.profile.jobs)
    eventually(lambda: names(live) == ["Note"])
    assert live.runs("note") == [run]
    live.write_job("note", reminder("Still watched"))
    eventually(lambda: names(live) == ["Still watched"])


def test_underscore_and_dot_folders_are_skipped_and_a_bad_name_is_explained(live):
    for folder in ("_draft", ".git", "My Job"):
        live.write_job(folder, reminder("Note"))
    (job,) = eventually(lambda: live.call(ListJobs()))
    assert job.id == "My Job" and '"my-job"' in job.error
