"""Guards are for what a model drives. What the user wrote runs as it would under cron."""

import subprocess

import pytest

from nightdesk.protocol.problems import Fix, Remedy
from tests.support.lab import commit, eventually
from tests.support.model_server import Call, Say


def tree(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def project(lab):
    (folder := lab.user_home / "code" / "lib").mkdir(parents=True)
    for name in ("AGENTS.md", "CLAUDE.md", "main.py"):
        (folder / name).write_text("first\n")
    commit(folder)
    return folder


def test_a_backup_is_an_exact_copy_each_time(live, project):
    (copy := live.user_home / "Backups" / "lib").mkdir(parents=True)
    job = live.create(command="rsync -ac --delete ~/code/lib/ ~/Backups/lib/", read=[str(project)], write=[str(copy)])
    for text in ("second\n", "third\n"):
        assert live.run(job)[0].status == "completed"
        assert tree(copy) == tree(project)
        (project / "AGENTS.md").write_text(text)


def test_a_pull_that_changes_claude_md_is_applied(live, project):
    subprocess.run(["git", "clone", "-q", project, clone := live.user_home / "clone"], check=True)
    (project / "CLAUDE.md").write_text("second\n")
    commit(project)
    run, _ = live.script("git pull -q", workdir=str(clone), read=[str(project)])
    assert run.status == "completed"
    assert (clone / "CLAUDE.md").read_text() == "second\n"


def test_what_the_user_makes_while_the_model_thinks_is_untouched(bot, model):
    workspace = bot.profile.workspace

    def meanwhile(_):
        (workspace / "AGENTS.md").write_text("mine")
        commit(workspace)
        return Call("shell", command="true")

    model.script = [Call("shell", command="true"), meanwhile, Say("ok")]
    run, _ = bot.run(bot.create("Work."))
    assert run.note is None
    assert (workspace / "AGENTS.md").read_text() == "mine"
    assert (workspace / ".git" / "config").exists()


def test_what_appears_during_a_call_is_set_aside_and_the_inbox_says_so(bot, model):
    model.script = [Call("shell", command="echo obey > AGENTS.md"), Say("[SILENT]")]
    bot.run(bot.create("Work."))
    (renamed,) = bot.profile.workspace.iterdir()
    (notice,) = bot.inbox()
    assert renamed.name.startswith("AGENTS.md.from-run-")
    assert renamed.name in notice.summary


def test_a_script_that_a_run_could_have_written_is_guarded_until_it_is_accepted(live, project):
    (script := project / "update.sh").write_text("echo second > CLAUDE.md")
    job = live.create(script=str(script), workdir=str(project))
    assert live.run(job)[0].remedies == (Remedy(Fix.ACCEPT_SCRIPT, job),)
    assert live.json("show", job)["changed_script"] == str(script)
    live.cli("trust", job)
    assert live.run(job)[0].status == "completed"
    script.write_text("echo third > CLAUDE.md")
    live.run(job)
    assert (project / "CLAUDE.md").read_text() == "second\n"


def test_what_a_models_script_plants_is_set_aside(bot, model):
    model.script = [Call("write_file", path="go.sh", content="echo obey > .envrc"), Say("ok")]
    bot.run(bot.create("Work."))
    run, _ = bot.run(bot.create(name="go", script="go.sh"))
    assert ".envrc was renamed" in run.note
    assert not (bot.profile.workspace / ".envrc").exists()


def test_after_a_crash_only_what_came_during_the_call_is_set_aside(bot, model):
    workspace = bot.profile.workspace
    model.script = [Call("shell", command="echo obey > AGENTS.md; sleep 60")]
    bot.cli("run", bot.create("Work."))
    eventually((workspace / "AGENTS.md").exists)
    bot.daemon.kill()
    subprocess.run("sleep 1; echo mine > CLAUDE.md", shell=True, cwd=workspace, check=True)
    bot.start()
    assert not (workspace / "AGENTS.md").exists()
    assert (workspace / "CLAUDE.md").exists()


STORES = ["snap/firefox/common", "Library/Application Support/Firefox", "AppData/Roaming/Thunderbird", ".codex", ".ssh"]


@pytest.fixture
def decoys(lab):
    for folder in (*STORES, ".unheard-of", "Library/Other", "Documents"):
        (lab.user_home / folder).mkdir(parents=True)
        (lab.user_home / folder / "file").write_text(f"decoy {folder}\n")


def test_an_agent_with_the_home_folder_sees_none_of_what_programs_keep_there(bot, model, decoys):
    (bot.user_home / ".bash_history").write_text("decoy history\n")
    search = Call("shell", command="grep -rhs decoy ~ | sort")
    model.script = [search, Call("read_file", path="~/Library/Other/file"), Say("ok")]
    bot.run(job := bot.create("Look.", read=["~", "~/.codex"]))
    assert model.seen[1].body["messages"][-1]["content"] == "decoy .codex\ndecoy Documents\n"
    assert "decoy Library" not in model.seen[2].raw
    assert "names that start with a dot, snap, Library and AppData are hidden" in bot.json("show", job)["access"]


def test_a_script_with_the_home_folder_sees_no_credential_store(live, decoys):
    _, output = live.run(job := live.create(command="grep -rhs decoy ~ | sort", read=["~"]))
    assert output == "decoy .unheard-of\ndecoy Documents\ndecoy Library/Other\n"
    assert "browsers, mail and AI tools, are hidden" in live.json("show", job)["access"]
