"""Every command, whole, on a small and on a large data folder. It prints a table in milliseconds."""

import json
import shlex
import time

from benchmarks.common import fill, temporary_lab, vocabulary
from tests.support.dreams import dreams
from tests.support.lab import Lab
from tests.support.model_server import ModelServer, Say

SIZES = {"10 jobs, 1,000 runs": (10, 1000), "10,000 jobs, 1,000,000 runs": (10_000, 1_000_000)}
COMMON_WORD = vocabulary()[40]
# In an order in which each has what it needs.
COMMANDS = """
daemon start | daemon stop | daemon start | status | list | list --json | show job-7 | create 9h Hi --remind
remind stretch in 3 hours | edit job-7 --timeout 5m | duplicate job-7 | templates | week | pause job-7 | resume job-7
pause --all | resume --all | remove job-7 | restore job-7 | when 'last friday of every month at 9' | run job-7 --wait
runs | runs job-7 | output job-7 | inbox | inbox --search {word} | inbox read --all | approvals | events
webhook status | webhook enable --port 0 | webhook disable | notepad job-7 set a b | usage | drift move | mcp list
skills | doctor | why job-7 9am | incidents | settings --keep-days 100 | provider list | profile list
profile create work | profile rename work office | profile remove office | profile edit --monthly-budget 30
memory show | memory proposals
chat Hello | chat --list | dream --wait | dream log | backup | import {source} --preview | import {source}
daemon stop | list | show job-7 | create 9h Hi --remind
"""


def timed(lab: Lab, jobs: int, runs: int) -> dict[str, float]:
    fill(lab, jobs, runs)
    others = [
        {"name": f"old {n}", "schedule": f"{n % 60} {n % 24} 1 7 *", "prompt": "Say hi"} for n in range(jobs // 10)
    ]
    (lab.user_home / "jobs.json").write_text(json.dumps(others))
    figures, state = {}, ""
    with ModelServer() as model:
        model.script = [Say("Hi"), dreams("- Says hello")]
        lab.cli("provider", "add", "mock", "--base-url", model.url)
        lab.cli("profile", "edit", "--provider", "mock", "--model", "m")
        for line in COMMANDS.strip().replace("\n", " | ").split(" | "):
            started = time.perf_counter()
            done = lab.cli(*shlex.split(line.format(word=COMMON_WORD, source="jobs.json")), code=None)
            assert done.returncode == 0 or line == "doctor", done.stderr
            label = f"`{line}`"
            if line != "daemon start":
                label += state
            figures[label] = (time.perf_counter() - started) * 1000
            state = {"daemon stop": ", no daemon", "daemon start": ""}.get(line, state)
    return figures


def main() -> None:
    columns = []
    for jobs, runs in SIZES.values():
        with temporary_lab() as lab:
            columns.append(timed(lab, jobs, runs))
    print(f"| Command | {' | '.join(SIZES)} |\n|---|---|---|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:,.0f}' for column in columns)} |")


if __name__ == "__main__":
    main()
