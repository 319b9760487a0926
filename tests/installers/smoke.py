"""Uses an installed Nightdesk as a person would: a reminder, scripts and an agent job.

usage: python -m tests.installers.smoke PATH-OF-nightdesk
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.model_server import Call, ModelServer, Say

PYTHON_SCRIPT = """\
import importlib, multiprocessing, os, subprocess, sys
for name in "csv sqlite3 ssl lzma bz2 decimal tomllib zoneinfo xml.dom.minidom email.mime.text wave asyncio".split():
    importlib.import_module(name)
assert not [name for name in os.environ if name.startswith(("_PYI", "LD_LIBRARY", "QT_"))], os.environ
assert subprocess.check_output([sys.executable, "-c", "print(6 * 7)"]).strip() == b"42"
sys.modules["zoneinfo"].ZoneInfo("Asia/Tokyo")
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print("\\u00e4", *pool.map(abs, [-1]))
"""


class Installed:
    """`program` is the command that stands for `nightdesk`."""

    def __init__(self, *program, **options):
        self.program, self.options = program, options

    def __call__(self, *arguments, stdin=""):
        # Into files: Wine's own background processes would hold a pipe open.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            command = [*self.program, *arguments, "--json"]
            subprocess.run(command, input=stdin.encode(), stdout=out, stderr=err, timeout=300, **self.options)
            out.seek(0), err.seek(0)
            printed = out.read()
            assert printed, err.read().decode(errors="replace")
        answer = json.loads(printed)
        assert "remedy" not in answer, answer
        return answer

    def run(self, *arguments):
        return self("run", self("create", "manual", *arguments)["id"], "--wait")

    def fired(self, *arguments):
        job, deadline = self("create", "in 5s", *arguments)["id"], time.monotonic() + 180
        while not [run for run in self("runs", job) if run["finished_at"]]:
            assert time.monotonic() < deadline
            time.sleep(1)
        return self("runs", job)[0] | {"output": self("output", job)["text"]}


def passed(what, condition, evidence):
    assert condition, f"{what}: {evidence}"
    print(f"ok  {what}", flush=True)


def smoke(nightdesk, scripts, *, key=None):
    """`scripts` is the profile's scripts folder, as this process sees it. Returns the daemon's status."""
    status = nightdesk("daemon", "start")
    confined = not status["sandbox_problem"]
    off = [] if confined else ["--no-sandbox"]
    run = nightdesk.fired("Stretch", "--remind")
    passed("a reminder fires", run["output"] == "Stretch\n", run)

    (scripts / "library.py").write_text(PYTHON_SCRIPT)
    run = nightdesk.run("--script", "library.py", *off)
    passed("a .py script has the standard library and none of the bundle's paths", run["output"].strip() == "ä 1", run)
    run = nightdesk.run("--command", "nightdesk notepad set key value")
    if confined:
        passed(
            "a sandboxed script writes its notepad", nightdesk("notepad", run["job"], "list") == {"key": "value"}, run
        )
    else:
        passed(
            f"a script is refused: {run['error']}",
            run["reason"] == "blocked_config" and "self-test" in run["error"],
            run,
        )

    with ModelServer() as model:
        for provider, name in (
            ("openai", "gpt-4o-mini"),
            ("anthropic", "claude-haiku-4-5"),
            ("gemini", "gemini-2.5-flash"),
        ):
            nightdesk("provider", "add", provider, "--base-url", model.url)
            if key:
                nightdesk("key", "set", provider, stdin=key)
            tool = Call("write_file", path="a.txt", content="hi") if confined else Call("notepad", action="list")
            model.script = [tool, Say("Done")]
            run = nightdesk.fired("Work", "--provider", provider, "--model", name)
            note = (run["note"] or "").replace(status["sandbox_problem"] or "", "")
            sound = run["output"] == "Done" and run["cost"] and "failed" not in note
            passed(f"an agent job fires in the {provider} format", sound, run)
            if key:
                passed("its key came from the keyring", key in str(model.seen[-1].headers), model.seen[-1].headers)
    return status


def main():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        nightdesk = Installed(sys.argv[1], env=os.environ | {"NIGHTDESK_HOME": home})
        try:
            smoke(nightdesk, Path(home, "profiles", "default", "scripts"))
        finally:
            nightdesk("daemon", "stop")


if __name__ == "__main__":
    main()
