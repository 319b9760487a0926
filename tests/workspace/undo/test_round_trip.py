"""Checkpoints, undo and redo on real folders, without a daemon or a model between."""

import os
import random
import subprocess
from contextlib import closing

import pytest

from nightdesk.daemon.assembly import assemble
from nightdesk.daemon.stores import Stores
from nightdesk.history.outcome import Outcome
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Status, Trigger
from nightdesk.schedules.durations import DAY
from nightdesk.system.clock import now
from nightdesk.workspace.undo.calls import Caller, Scope
from nightdesk.workspace.undo.checkpoints import Checkpoints
from nightdesk.workspace.undo.restoring import Restorer
from nightdesk.workspace.undo.review import Review
from nightdesk.workspace.undo.room import NoCopy, Room
from tests.support.lab import commit
from tests.support.trees import commands, grow, picture


class Bench:
    def __init__(self, lab, stores):
        self.lab, self.stores, self.folder = lab, stores, lab.user_home / "folder"
        self.folder.mkdir()
        self.checkpoints, self.review, self.restorer, self.room = map(
            assemble(stores).get, (Checkpoints, Review, Restorer, Room)
        )

    def sh(self, script):
        subprocess.run(["sh", "-c", script], cwd=self.folder, capture_output=True, check=False)

    def run(self, *calls, between=""):
        ledger = self.stores.ledger
        run = ledger.claim(self.stores.catalog.draft_of(self.stores.settings.profile(None)).uid, Trigger.TEST, now())
        for number, script in enumerate(calls):
            self.sh(between if number else "")
            with self.checkpoints.during_call(Caller(run), Scope((self.folder,))):
                self.sh(script)
        ledger.finish(run, Outcome(Status.COMPLETED))
        return ledger.get(run)

    def listed(self, run):
        return {os.path.relpath(each.path, self.folder): each.change for each in self.review.changes(run)}

    def undo(self, run, *names):
        left = self.restorer.undo(run, [str(self.folder / name) for name in names]).left_alone
        return [os.path.relpath(each.path, self.folder) for each in left]

    def limit(self, **limits):
        self.stores.settings.config.change({("undo", key): value for key, value in limits.items()})


@pytest.fixture
def bench(lab):
    lab.home.create()
    with closing(Stores(lab.home, owner=True)) as stores:
        yield Bench(lab, stores)


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNDO_SEEDS", "25"))))
def test_random_runs_are_undone_and_redone_to_the_byte(bench, seed):
    rng = random.Random(seed)
    grow(rng, bench.folder)
    pictures, runs = [picture(bench.folder)], []
    for _ in range(3):
        runs.append(bench.run(*(commands(rng, 12) for _ in range(rng.randint(1, 3)))))
        pictures.append(picture(bench.folder))
        assert bool(runs[-1].changed_files) == (pictures[-1] != pictures[-2])
    for run, before in zip(runs[::-1], pictures[-2::-1], strict=True):
        assert bench.undo(run) == []
        assert picture(bench.folder) == before
    for run, after in zip(runs, pictures[1:], strict=True):
        assert bench.restorer.redo(run, []).left_alone == []
        assert picture(bench.folder) == after


class Crash(BaseException):
    pass


@pytest.mark.parametrize("seed", range(15))
def test_an_undo_that_was_cut_short_is_finished(bench, monkeypatch, seed):
    rng = random.Random(seed)
    grow(rng, bench.folder)
    bench.sh("mkdir -p one/two; echo x > one/two/three; echo y > file")
    before = picture(bench.folder)
    run = bench.run("rm -r one file; echo z > one; mkdir -p file/inner\n" + commands(rng, 20))
    steps_left = [seed % 6]

    def until_the_crash(real):
        def step(*given, **options):
            steps_left[0] -= 1
            if steps_left[0] < 0:
                raise Crash
            return real(*given, **options)

        return step

    with monkeypatch.context() as crashing, pytest.raises(Crash):
        for name in ("unlink", "rmdir", "mkdir", "replace"):
            crashing.setattr(os, name, until_the_crash(getattr(os, name)))
        bench.undo(run)
    bench.restorer.finish_cut_short()
    assert picture(bench.folder) == before
    assert all(change.undone for change in bench.review.changes(run))


def test_the_list_shows_moves_empty_folders_and_a_repository_as_one(bench):
    bench.sh("mkdir old empty; echo one > old/a; echo two > b; echo three > c")
    commit(bench.folder)
    run = bench.run("mv old new; mv b d; rmdir empty; chmod +x c; git add -A")
    assert bench.listed(run) == {
        ".git": "modified",
        "c": "modified",
        "d": "moved",
        "empty": "deleted",
        "new/a": "moved",
    }
    assert bench.review.losses(run) is None


def test_chosen_files_go_back_and_one_that_changed_since_is_named(bench):
    bench.sh("mkdir -p deep/er; echo 1 > deep/er/a; echo 2 > deep/b; echo 3 > c; echo 4 > d")
    run = bench.run("rm -r deep; echo run > c; mv d e")
    assert bench.undo(run, "deep/er/a", "d") == []
    assert sorted(str(path.relative_to(bench.folder)) for path in bench.folder.rglob("*")) == [
        "c",
        "d",
        "deep",
        "deep/er",
        "deep/er/a",
    ]
    bench.sh("echo mine > c")
    assert bench.undo(run) == ["c"]
    assert [(bench.folder / name).read_text() for name in ("c", "deep/b")] == ["mine\n", "2\n"]
    with pytest.raises(Problem, match="did not change"):
        bench.undo(run, "other")


def test_what_the_user_changes_between_calls_is_not_the_runs(bench):
    bench.sh("echo 1 > a; echo 1 > both; echo 1 > gone")
    run = bench.run("echo 2 >> both", "echo 4 >> both; touch new", between="echo 2 > a; rm gone; echo 3 >> both")
    assert bench.listed(run) == {"both": "modified", "new": "added"}
    assert bench.undo(run) == ["both"]
    assert (bench.folder / "both").read_text() == "1\n2\n3\n"


def test_undo_never_writes_through_a_link_that_took_a_folders_place(bench):
    (outside := bench.lab.user_home / "outside").mkdir()
    bench.sh("mkdir sub; echo 1 > sub/a")
    run = bench.run("rm sub/a")
    bench.sh(f"rmdir sub; ln -s {outside} sub")
    assert bench.undo(run) == ["sub/a"]
    assert list(outside.iterdir()) == []


def test_caches_are_left_out_but_a_run_cannot_make_a_folder_one(bench):
    bench.sh("mkdir node_modules env target notes; touch node_modules/a env/pyvenv.cfg target/CACHEDIR.TAG notes/n")
    run = bench.run("touch notes/CACHEDIR.TAG node_modules/b", "rm -r notes env target")
    assert bench.listed(run) == {"notes/n": "deleted"}


def test_a_repository_that_was_used_since_stays_whole(bench):
    git = "git -c user.name=A -c user.email=a@example.com"
    bench.sh("echo 1 > a")
    commit(bench.folder)
    run = bench.run(f"echo 2 > a; {git} commit -qam run")
    bench.sh("git branch keep")
    assert bench.undo(run) == []
    subprocess.run(["git", "fsck", "--strict"], cwd=bench.folder, check=True, capture_output=True)
    run = bench.run(f"echo 3 > a; {git} commit -qam run")
    bench.sh(f"echo 4 > b; git add b; {git} commit -qm mine")
    assert bench.undo(run) == [".git"]
    subprocess.run(["git", "fsck", "--strict"], cwd=bench.folder, check=True, capture_output=True)


def test_the_store_is_deduplicated_and_gives_up_the_oldest_for_its_cap(bench):
    bench.limit(megabytes=8)
    bench.sh("head -c 2000000 /dev/urandom > a; cp a b; cp a c")
    first = bench.run("rm b c")
    assert bench.stores.undo_store.size() < 2_300_000
    runs = [bench.run("head -c 2000000 /dev/urandom > a") for _ in range(5)]
    assert bench.stores.undo_store.path.stat().st_size < 8_100_000
    assert bench.undo(runs[-1]) == []
    with pytest.raises(Problem, match="no longer kept"):
        bench.undo(first)
    bench.sh("truncate -s 200G photos")
    with pytest.raises(NoCopy, match="more than 8 MB"):
        bench.run("rm a")
    assert bench.undo(runs[-2]) == []


def test_output_that_is_too_large_to_keep_does_not_cost_the_undo(bench):
    bench.limit(megabytes=2)
    bench.sh("echo precious > a")
    before = picture(bench.folder)
    run = bench.run("head -c 3000000 /dev/urandom > a; for n in 1 2; do head -c 1500000 /dev/urandom > $n; done")
    assert bench.undo(run) == []
    assert picture(bench.folder) == before


def test_copies_go_after_their_days(bench, time_machine):
    bench.sh("head -c 1000000 /dev/urandom > a")
    run = bench.run("rm a")
    for days, is_kept in ((29, True), (2, False)):
        time_machine.move_to((now() + days * DAY) / 1000)
        bench.room.prune()
        assert (bench.stores.undo_store.path.stat().st_size > 1_000_000) == is_kept
    with pytest.raises(Problem, match="no longer kept"):
        bench.listed(run)


def test_a_file_that_is_only_in_the_cloud_is_not_read_and_not_lost_in_a_move(bench, monkeypatch):
    monkeypatch.setattr("nightdesk.workspace.undo.walking._HAS_PLACEHOLDERS", True)
    monkeypatch.setattr("nightdesk.workspace.undo.walking.is_placeholder", lambda found: found.st_size == 13)
    bench.sh("echo in the cloud > a")
    run = bench.run("mv a b")
    assert b"in the cloud" not in bench.stores.undo_store.path.read_bytes()
    assert bench.undo(run) == ["a", "b"]
    assert (bench.folder / "b").exists()


def test_no_credential_store_is_copied(bench):
    bench.folder = bench.lab.user_home
    bench.sh("mkdir .ssh .aws; echo the-secret-key | tee .ssh/id_ed25519 > .aws/credentials; echo ordinary-text > a")
    bench.run("true")
    bench.folder /= ".aws"
    with pytest.raises(NoCopy, match="keys or logins"):
        bench.run("true")
    copies = bench.stores.undo_store.path.read_bytes()
    assert b"ordinary-text" in copies
    assert b"the-secret-key" not in copies


def test_an_undo_while_the_folder_is_away_says_so_and_works_once_it_is_back(bench):
    run = bench.run("touch new")
    away = bench.folder.rename(bench.folder.with_name("away"))
    assert bench.undo(run) == ["new"]
    away.rename(bench.folder)
    assert bench.undo(run) == []
    assert picture(bench.folder) == {}
