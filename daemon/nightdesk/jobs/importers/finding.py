"""Finds other schedulers' files, and tells them apart by what is in them."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

from nightdesk.jobs.importers.claw import read_claw
from nightdesk.jobs.importers.cortext import read_cortext
from nightdesk.jobs.importers.crontab import looks_like_crontab, read_crontab
from nightdesk.jobs.importers.files import read_file
from nightdesk.jobs.importers.hermes import read_hermes
from nightdesk.jobs.importers.incoming import Incoming
from nightdesk.jobs.importers.zeno import read_zeno
from nightdesk.protocol.problems import Problem
from nightdesk.system.paths import JOB_FILE, visible_folders
from nightdesk.system.text import decode

OWN_CRONTAB = "crontab:"
_IN_A_FOLDER = ("jobs.json", "cron/jobs.json", "workspace/cron/jobs.json", "crons.json", "crons")
_USUAL = {
    "Hermes": (".hermes/cron/jobs.json", ".hermes/profiles/*/cron/jobs.json"),
    "OpenClaw": (".openclaw/cron/jobs.json",),
    "nanobot": (".nanobot/cron/jobs.json", ".nanobot/workspace/cron/jobs.json"),
    "cortextOS": tuple(f".cortextos/{'*/' * depth}crons.json" for depth in range(2, 7)),
    "Zeno": (".zeno/crons", ".zeno/profiles/*/crons"),
}
_KINDS = "Give a file of Hermes, OpenClaw, nanobot or cortextOS, a crontab, or Zeno's crons folder."


def usual_places() -> dict[str, str]:
    found = {
        str(path): name
        for name, patterns in _USUAL.items()
        for pattern in patterns
        for path in Path.home().glob(pattern)
    }
    with suppress(Problem):
        _own_crontab()
        found[OWN_CRONTAB] = "Your crontab"
    return found


def read_jobs(place: str, *, sandbox: bool) -> list[Incoming]:
    if place == OWN_CRONTAB:
        return _from_file(decode(_own_crontab()), Path(place), sandbox=sandbox)
    path = Path(place)
    if path.name.lower() == JOB_FILE.lower() and path.is_file():
        return [read_zeno(path)]
    if path.is_dir():
        folders = [path] if (path / JOB_FILE).exists() else [path / name for name in visible_folders(path)]
        if any((folder / JOB_FILE).exists() for folder in folders):
            return [read_zeno(folder / JOB_FILE) for folder in folders]
        for name in filter(lambda name: (path / name).exists(), _IN_A_FOLDER):
            return read_jobs(str(path / name), sandbox=sandbox)
        raise Problem(f"{path} holds no jobs that are known.", _KINDS)
    if not path.is_file():
        raise Problem(f"There is no file {path}.", _KINDS)
    return _from_file(read_file(path), path, sandbox=sandbox)


def _from_file(text: str, path: Path, *, sandbox: bool) -> list[Incoming]:
    if not text.strip():
        raise Problem(f"{path.name} is empty.", "Export it again.")
    if text.lstrip()[:1] not in ("{", "["):
        if not looks_like_crontab(text):
            raise Problem(f"{path.name} is neither a crontab nor JSON, which starts with {{ or [.", _KINDS)
        return read_crontab(text, sandbox=sandbox, in_etc=str(path).startswith("/etc/cron"))
    try:
        content = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise Problem(f"{path.name} is not valid JSON: {error}.", "Correct it, or export it again.") from None
    if isinstance(content, dict) and isinstance(content.get("crons"), list):
        return read_cortext(content["crons"], path.parent.name)
    records = content.get("jobs") if isinstance(content, dict) else content
    if not isinstance(records, list):
        raise Problem(f"{path.name} has no list of jobs.", _KINDS)
    entries = [record for record in records if isinstance(record, dict)]
    like_claw = [entry for entry in entries if "payload" in entry]
    like_hermes = [entry for entry in entries if "prompt" in entry]
    if len(like_claw) > len(like_hermes):
        return read_claw(records)
    return read_hermes(records, path)


def _own_crontab() -> bytes:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            ["crontab", "-l"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True
        ).stdout
    raise Problem("You have no crontab.", _KINDS)
