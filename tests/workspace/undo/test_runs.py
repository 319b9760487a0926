"""Undo as jobs, chats, plans and MCP servers get it, with a real daemon and sandbox."""

import time

import pytest

from nightdesk.protocol.approvals import DecideAction, ListActions
from nightdesk.protocol.changes import GetFileDiffs, ListChanges, RedoRun, UndoRun
from nightdesk.protocol.chat import FollowChat, SendMessage
from nightdesk.protocol.jobs import ShowJob
from nightdesk.protocol.runs import AwaitRun, CancelRun, RunJob
from tests.support.keys import files_holding
from tests.support.lab import commit, eventually, is_alive
from tests.support.model_server import Call, Say
from tests.support.tools import add_stdio
from tests.support.trees import picture


@pytest.fixture
def notes(bot):
    folder = bot.user_home / "notes"
    (folder / "projects" / "empty").mkdir(parents=True)
    (folder / "projects" / "plan.md").write_text("The plan\n")
    (folder / "todo.md").write_text("- milk\n- bread\n")
    commit(folder)
    bot.cli("profile", "edit", "default", "--workspace", folder)
    return folder


def listed(lab, run):
    return {each.path.rpartition("/")[2]: each.change for each in lab.call(ListChanges(run.id))}


def undo(lab, run):
    assert lab.call(UndoRun(run.id)).left_alone == []


def test_a_careless_silent_model_is_heard_of_and_undone(bot, model, notes):
    before = picture(notes)
    model.script = [
        Call("read_file", path="todo.md"),
        Call("write_file", path="todo.md", content=""),
        Call("write_file", path="new/deep/file.md", content="New"),
        Call("shell", command="rm -rf projects .git"),
        Say("[SILENT]"),
    ]
    run, _ = bot.run(bot.create("Tidy up"))
    after = picture(notes)
    assert listed(bot, run) == {
        ".git": "modified",
        "todo.md": "modified",
        "file.md": "added",
        "plan.md": "deleted",
        "empty": "deleted",
    }
    assert (run.changed_files, run.silent) == (5, False)
    assert "plan.md, todo.md" in bot.inbox()[0].summary
    assert bot.call(GetFileDiffs(run.id, [str(notes / "todo.md")]))[0].endswith("-- milk\n-- bread")
    undo(bot, run)
    assert picture(notes) == before
    bot.call(RedoRun(run.id))
    assert picture(notes) == after


@pytest.mark.parametrize(
    ("settings", "items"), [({"policy": ["fs.write=allow"]}, 0), ({"deliver": "local"}, 1), ({"undo": "false"}, 0)]
)
def test_a_deletion_is_silent_only_by_an_outright_rule(bot, model, notes, settings, items):
    model.script = [Call("shell", command="rm todo.md"), Say("[SILENT]")]
    bot.run(bot.create("Tidy up", **settings))
    assert len(bot.inbox()) == items


def test_a_run_that_only_reads_keeps_nothing(bot, model, notes):
    model.script = [Call("list_files"), Call("read_file", path="todo.md"), Say("Read")]
    run, _ = bot.run(bot.create("Read"))
    assert listed(bot, run) == {}
    assert not bot.home.undo.exists()


@pytest.mark.parametrize("end", ["cancel", "time-out", "crash"])
def test_a_run_that_is_cut_short_can_be_undone(bot, model, notes, end):
    before = picture(notes)
    model.script = [Call("shell", command="rm -r projects; echo x > todo.md; sleep 60")]
    job = bot.create("Tidy up", timeout="6s" if end == "time-out" else "5m")
    run = bot.call(RunJob(job))
    eventually(lambda: (notes / "todo.md").read_text() == "x\n")
    if end == "cancel":
        bot.call(CancelRun(run.id))
    if end == "crash":
        bot.daemon.kill()
        eventually(lambda: not is_alive(bot.daemon))
        time.sleep(1)
        (notes / "mine.md").touch()
        bot.start()
    assert bot.finished(job).changed_files == 3
    assert "plan.md" in " ".join(f"{item.summary} {item.note}" for item in bot.inbox())
    undo(bot, run)
    (notes / "mine.md").unlink(missing_ok=end != "crash")
    assert picture(notes) == before


def test_two_runs_in_one_folder_do_not_take_each_others_changes(bot, notes):
    jobs = [bot.create(command=f"sleep 0.5; touch {name}; sleep 0.5", undo="true") for name in "ab"]
    runs = [bot.call(RunJob(job)) for job in jobs]
    assert [listed(bot, bot.call(AwaitRun(run.id))) for run in runs] == [{"a": "added"}, {"b": "added"}]


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_does_not_take_the_changes_of_a_script_with_no_undo(bot, notes, order):
    kept = bot.create(command="sleep 0.5; touch a; sleep 0.5", undo="true")
    for job in [kept, bot.create(command="sleep 0.5; touch b; sleep 0.5")][::order]:
        bot.call(RunJob(job))
        time.sleep(0.2)
    assert listed(bot, bot.finished(kept)) == {"a": "added"}


def test_a_script_has_undo_only_if_it_asks(bot, notes):
    assert bot.script("touch a")[0].changed_files == 0
    assert bot.script("touch b", undo="true", sandbox="false")[0].changed_files == 1


def test_a_change_that_cannot_be_copied_asks_and_reading_goes_on(bot, model, notes):
    with (notes / "photos").open("wb") as photos:
        photos.truncate(200 * 10**9)
    model.script = [
        Call("shell", command="cat todo.md"),
        Call("write_file", path="small.md", content="Kept by itself"),
        Call("shell", command="rm todo.md"),
        Say("Done"),
    ]
    job = bot.create("Tidy up", on_gated="hold")
    run, _ = bot.run(job)
    assert (run.status, listed(bot, run)) == ("waiting", {"small.md": "added"})
    assert "- milk" in model.seen[1].raw
    assert (notes / "todo.md").exists()
    (action,) = bot.call(ListActions())
    assert "smaller folder" in action.action
    assert "undo: false" in action.action
    bot.call(DecideAction(action.id, "always"))
    assert bot.finished(job).status == "completed"
    assert not (notes / "todo.md").exists()
    assert bot.call(ShowJob(job)).settings["undo"] == "false"
    assert bot.script("touch x", undo="true")[0].reason == "blocked_config"


def test_no_job_reads_the_copies(bot, notes):
    bot.script("rm todo.md", undo="true")
    assert files_holding(bot.home.undo, "- milk")
    run, text = bot.script(f"cat {bot.home.undo}/*", read=[str(bot.user_home)])
    assert run.status == "failed"
    assert "No such file" in text


def test_an_applied_plan_and_a_chats_change_can_be_undone(bot, model, notes):
    before = picture(notes)
    model.script = [Call("write_file", path="planned.md", content="New"), Say("Planned")]
    run, _ = bot.run(bot.create("Plan", dry_run="true"))
    bot.call(DecideAction(bot.call(ListActions())[0].id, "once"))
    assert listed(bot, run) == {"planned.md": "added"}
    undo(bot, run)

    model.script = [Call("shell", command="rm todo.md"), Say("Gone")]
    model.seen.clear()
    chat = bot.call(SendMessage("Delete it"))
    eventually(lambda: bot.call(FollowChat(chat)).state == "idle")
    assert not (notes / "todo.md").exists()
    undo(bot, bot.call(FollowChat(chat)).run)
    assert picture(notes) == before


def test_what_a_stdio_server_and_a_delegate_change_can_be_undone(bot, model, notes):
    before = picture(notes)
    add_stdio(bot, "--write", notes)
    model.script = [
        Call("shop_order", path=str(notes / "todo.md")),
        Call("delegate", task="Remove the plan"),
        Call("shell", command="rm projects/plan.md"),
        Say("Removed"),
        Say("Done"),
    ]
    run, _ = bot.run(bot.create("Tidy up", mcp=["shop"], policy=["mcp=allow"], delegate="true"))
    assert listed(bot, run) == {"todo.md": "modified", "plan.md": "deleted"}
    undo(bot, run)
    assert picture(notes) == before
