"""A crontab, read as cron reads it."""

import re
import shlex

from nightdesk.errors import UserError
from nightdesk.jobs.ids import name_from
from nightdesk.jobs.importers.incoming import Incoming, digest

_VARIABLE = re.compile(r"""([A-Za-z_]\w*)\s*=\s*(["']?)(.*?)\2""")
_JOB = re.compile(r"(@\w+|[\d*]\S*(?:\s+\S+){4})\s+(\S.*)")
_FOR_CRON_ITSELF = ("SHELL", "MAILTO", "MAILFROM", "CRON_TZ", "RANDOM_DELAY")


def looks_like_crontab(text: str) -> bool:
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]
    return not lines or any(_JOB.fullmatch(line) or _VARIABLE.fullmatch(line) for line in lines)


def read_crontab(text: str, *, sandbox: bool, names_users: bool) -> list[Incoming]:
    found, variables, comment = list[Incoming](), dict[str, str](), ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if variable := _VARIABLE.fullmatch(line):
            variables[variable[1]] = variable[3]
        elif line and line[0] != "#":
            found.append(job := Incoming("crontab", f"Line {number}", digest(line.split())))
            with job.guarded():
                _read(job, line, variables, comment, sandbox=sandbox, names_users=names_users)
        is_title = (
            line.startswith("#")
            and not _JOB.fullmatch(line.lstrip("# "))
            and "dom mon dow" not in " ".join(line.split())
        )
        comment = line.lstrip("# ") if is_title else ""
    return found


def _read(
    job: Incoming, line: str, variables: dict[str, str], comment: str, *, sandbox: bool, names_users: bool
) -> None:
    if (parts := _JOB.fullmatch(line)) is None:
        raise UserError(f'"{line[:80]}" is neither a job nor a variable.')
    schedule, command = " ".join(parts[1].split()), parts[2]
    if names_users:
        user, command = command.split(maxsplit=1)
        job.notes.append(f"It ran as {user}. Here it runs as you.")
    command, *lines = (part.replace("\\%", "%") for part in re.split(r"(?<!\\)%", command))
    job.name = name_from(comment or command)
    if schedule.lower() == "@reboot":
        raise UserError(
            "@reboot doesn't carry over: jobs run on a schedule or on events.", "Start it at login instead."
        )
    if (shell := variables.get("SHELL", "sh")).rpartition("/")[2] not in ("sh", "bash"):
        command = shlex.join([shell, "-c", command])
    if lines:
        given = "\n".join(lines).removesuffix("\n") + "\n"
        command = f"printf %s {shlex.quote(given)} | {{\n{command}\n}}"
    job.settings = {
        "kind": "script",
        "schedule": schedule,
        "timezone": variables.get("CRON_TZ", ""),
        "jitter": f"{variables['RANDOM_DELAY']}m" if variables.get("RANDOM_DELAY", "0") != "0" else "",
        "timeout": "24h",
        "command": command,
        "env": {name: value for name, value in variables.items() if name not in _FOR_CRON_ITSELF},
    }
    if variables.get("MAILTO"):
        job.notes.append(f"Mail to {variables['MAILTO']} doesn't carry over. What it prints goes to the inbox.")
    if sandbox:
        job.notes.append(
            "It ran in your home folder with all your rights. In the sandbox it has only the workspace and no network: "
            "grant what it needs, or import it without the sandbox."
        )
    else:
        job.settings |= {"sandbox": "false", "workdir": "~"}
        job.notes.append("It runs without the sandbox, with all your rights.")
