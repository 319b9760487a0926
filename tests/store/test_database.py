import sqlite3
from contextlib import closing

import pytest

from nightdesk.protocol.problems import Problem
from nightdesk.store import database
from nightdesk.store.database import Database


def test_a_migration_keeps_the_data_and_a_reader_changes_nothing(tmp_path, monkeypatch):
    path = tmp_path / "state.db"
    with closing(Database(path, writable=True)) as old:
        old.set_fact("kept", 1)
    before = path.read_bytes()
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, "ALTER TABLE facts ADD extra DEFAULT 2"))
    for writable in (False, True):
        with closing(Database(path, writable=writable)) as new:
            assert new.read("SELECT value, extra FROM facts WHERE name = 'kept'") == [(1, 2)]
        assert (path.read_bytes() != before) is writable


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    path = tmp_path / "state.db"
    with closing(sqlite3.connect(path)) as newer:
        newer.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(Problem, match="newer Nightdesk"):
        Database(path, writable=True)
    assert path.read_bytes() == before


def test_effects_follow_a_commit_and_undoing_follows_a_rollback(tmp_path):
    happened = []
    with closing(Database(tmp_path / "state.db", writable=True)) as store:
        with pytest.raises(ZeroDivisionError), store.transaction():
            store.set_fact("lost", 1)
            store.after_commit(lambda: happened.append("effect"))
            store.after_rollback(lambda: happened.append("undo"))
            raise ZeroDivisionError
        with store.transaction():
            store.set_fact("kept", 2)
            store.after_commit(lambda: happened.append(store.fact("kept")))
        assert happened == ["undo", 2]
        assert store.fact("lost") is None


@pytest.mark.parametrize("version", range(1, len(database.MIGRATIONS)))
def test_each_older_format_opens_with_its_jobs_and_history(lab, version):
    lab.write_job("old", "---\nkind: reminder\n---\nHi")
    with closing(sqlite3.connect(lab.home.database)) as old:
        old.executescript(";".join(database.MIGRATIONS[:version]) + f"; PRAGMA user_version = {version}")
        old.executescript(
            "INSERT INTO jobs (profile, id, state) VALUES ('default', 'old', '{}');"
            "INSERT INTO runs (job, trigger, status, scheduled_at, last_scheduled_at, finished_at) "
            "VALUES (1, 'manual', 'completed', 1, 1, 2)"
        )
    assert lab.json("run", "old", "--wait")["id"] == 2
    assert [run["status"] for run in lab.json("runs", "old")] == ["completed"] * 2
