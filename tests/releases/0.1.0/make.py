"""Makes the data folder beside this script. Only release 0.1.0 (commit 06174f3) may run it:

    PYTHONPATH=. .venv/bin/python tests/releases/0.1.0/make.py

Nothing in it falls due: jobs are paused or far ahead, dreams are off, and history is kept for a century.
"""

import json
import shutil
import sqlite3
import tempfile
import urllib.request
from contextlib import closing
from pathlib import Path

from nightdesk import __version__
from tests.support.lab import Lab, eventually
from tests.support.model_server import Call, LoopbackServer, ModelServer, QuietHandler, Say, Together

HERE = Path(__file__).parent
KEPT = ("config.toml", "profiles", "trash")


class Feed(QuietHandler):
    def do_GET(self):
        self.send(200, {"items": [{"id": "1", "title": "Old news"}]}, headers={"ETag": '"one"'})


def create(lab, name, schedule, *more):
    return lab.json("create", schedule, *more, "--name", name)["id"]


def run(lab, job):
    return lab.json("run", job, "--wait", code=None)


def set_up(lab, model):
    lab.json("settings", "--keep-days", 36500, "--quiet-hours", "22:00-07:00")
    lab.json("provider", "add", "mock", "--base-url", model.url)
    lab.json("provider", "price", "mock", "test-model", "--input", 100, "--output", 1000)
    lab.json("profile", "edit", "default", "--provider", "mock", "--model", "test-model", "--dream-at", "off")
    lab.json("profile", "create", "work", "--dream-at", "off", "--mode", "manual", "--monthly-budget", 5)
    lab.json("memory", "edit", "soul", "--text", "You are brief.")
    lab.json("mcp", "add", "shop", "--command", "shop-server --stdio")
    (lab.profile.skills / "terse").mkdir(parents=True)
    (lab.profile.skills / "terse/SKILL.md").write_text("---\ndescription: Few words\n---\nBe terse.\n")
    lab.start()


def reminders_and_scripts(lab):
    create(lab, "Passport", "2999-01-01T09:00:00+01:00", "Renew the passport", "--remind")
    create(lab, "Bread", "in 1s", "Take the bread out", "--remind")
    item = eventually(lambda: lab.json("inbox", "--job", "bread"))[0]
    lab.json("inbox", "snooze", item["id"], "2999-01-01T09:00:00+01:00")

    (lab.profile.scripts / "count.sh").write_text("nightdesk notepad set seen 42\necho Grüße from the café\n")
    run(lab, create(lab, "Count", "every day at 8am", "--script", "count.sh", "--no-enabled"))
    lab.json("inbox", "read", lab.json("inbox", "--job", "count")[0]["id"])
    run(lab, create(lab, "Failing", "manual", "--command", "echo disk gone >&2; exit 3"))
    create(lab, "Standup", "every 2h", "Stand up", "--remind", "--no-enabled", "--profile", "work")
    run(lab, "work/standup")


def events(lab, site):
    dropped = lab.profile.workspace / "dropped"
    dropped.mkdir()
    create(lab, "Hook", "manual", "--command", "echo hooked", "--webhook")
    create(lab, "Follower", "manual", "--command", "echo followed", "--after", "hook")
    create(lab, "Watcher", "manual", "--command", "echo saw it", "--watch", dropped, "--watch-settle", "1s")
    create(lab, "Reader", "manual", "--command", "echo read it", "--feed", f"http://{site.host}/feed.json")
    hook = lab.json("webhook", "enable", "--port", 0)
    headers = {"Authorization": f"Bearer {hook['token']}", "Idempotency-Key": "first"}
    urllib.request.urlopen(urllib.request.Request(f"{hook['url']}/hook", b"hello", headers)).close()
    eventually(lambda: sum(bool(source["looked_at"]) for source in lab.json("events", "sources")) >= 2)
    (dropped / "letter.txt").write_text("Dear all\n")
    for job in ("follower", "watcher"):
        eventually(lambda job=job: [found for found in lab.json("runs", job) if found["finished_at"]])
    lab.json("webhook", "disable")
    lab.json("pause", "watcher")
    lab.json("pause", "reader")


def agents(lab, model):
    (lab.profile.workspace / "price.txt").write_text("10 euros\n")
    model.script = [Say("It costs 10 euros.")]
    run(lab, create(lab, "Price", "manual", "Tell me the price", "--monitor-command", "cat price.txt"))

    proposals = [Call("memory", action="add", text=text) for text in ("Has a cat", "Likes tea")]
    model.script = [Together(*proposals, Call("memory", action="note", text="A quiet day")), Say("Nothing is open.")]
    run(lab, create(lab, "Digest", "0 9 * * 1-5", "What is open?", "--no-enabled", "--skill", "terse", "--continuity"))
    cat = next(found["id"] for found in lab.json("memory", "proposals") if found["text"] == "Has a cat")
    rulings = [{"id": cat, "verdict": "keep", "reason": "It lasts"}]
    model.script = [Say(json.dumps({"summary": "Tidied.", "memory": "- Has a cat", "proposals": rulings}))]
    lab.json("dream", "--wait")
    lab.json("memory", "edit", "2027-01-03", "--text", "- It snowed")

    dentist = Call("schedule_job", name="Dentist", schedule="2999-02-01T09:00:00+01:00", text="Go", kind="reminder")
    model.script = [dentist, Say("The dentist is noted.")]
    lab.json("chat", "Remind me of the dentist")

    (lab.profile.workspace / "list.txt").write_text("one\ntwo\n")
    steps = [Call("edit_file", path="list.txt", old="one", new="1"), Call("notepad", action="set", key="k", value="v")]
    model.script = [Together(*steps), Say("Planned.")]
    run(lab, create(lab, "Planner", "manual", "Tidy the list", "--dry-run"))

    model.script = [Call("shell", command="echo once >> log.txt"), Call("write_file", path="held.txt", content="kept")]
    run(lab, create(lab, "Held", "manual", "Write it down", "--policy", "write_file=ask", "--on-gated", "hold"))


def trash(lab):
    run(lab, create(lab, "Old", "manual", "--command", "echo long ago"))
    lab.json("remove", "old")
    lab.json("profile", "create", "hobby", "--dream-at", "off")
    run(lab, "hobby/" + create(lab, "Plants", "manual", "Water the plants", "--remind", "--profile", "hobby"))
    lab.json("profile", "remove", "hobby")


def literal(value):
    """Blobs hold JSON or paths. As text they can be read, and their placeholders filled in."""
    if isinstance(value, bytes):
        return f"CAST({literal(value.decode())} AS BLOB)"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        yield f"PRAGMA user_version = {database.execute('PRAGMA user_version').fetchone()[0]};"
        # SQLite makes its own tables, and those behind the search index.
        own = "sql NOT NULL AND name NOT GLOB 'sqlite_*' AND NOT (type = 'table' AND name GLOB 'inbox_text_*')"
        schema = database.execute(f"SELECT type, name, sql FROM sqlite_master WHERE {own}").fetchall()
        yield from (f"{sql};" for _, _, sql in schema)
        for table in [name for kind, name, _ in schema if kind == "table"] + ["sqlite_sequence"]:
            if table == "sqlite_sequence":
                yield "DELETE FROM sqlite_sequence;"
            rows = database.execute(f"SELECT {'rowid, *' if table == 'inbox_text' else '*'} FROM {table}")
            columns = ", ".join(column[0] for column in rows.description)
            yield from (f"INSERT INTO {table} ({columns}) VALUES ({', '.join(map(literal, row))});" for row in rows)


def keep(lab, placeholders):
    def write(path, text):
        for actual, placeholder in placeholders.items():
            text = text.replace(actual, placeholder)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    root, empty = lab.home.root, []
    shutil.rmtree(HERE / "data", ignore_errors=True)
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root)
        if name.parts[0] in KEPT and path.is_file():
            write(HERE / "data" / name, path.read_bytes().decode())
        elif name.parts[0] in KEPT and not any(path.iterdir()):
            empty.append(f"{name.as_posix()}\n")
    write(HERE / "empty-folders.txt", "".join(empty))
    write(HERE / "state.sql", "\n".join(dump(lab.home.database)) + "\n")


def main():
    if __version__ != "0.1.0":
        raise SystemExit(f"This is {__version__}. Check out commit 06174f3 to make the data folder of 0.1.0.")
    with tempfile.TemporaryDirectory() as root, ModelServer() as model, LoopbackServer(Feed) as site:
        lab = Lab(Path(root).resolve())
        try:
            set_up(lab, model)
            reminders_and_scripts(lab)
            events(lab, site)
            agents(lab, model)
            trash(lab)
            lab.json("daemon", "stop")
            keep(lab, {str(lab.root): "@ROOT@", model.host: "@SERVER@", site.host: "@SERVER@"})
        finally:
            lab.close()


if __name__ == "__main__":
    main()
