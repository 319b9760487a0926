"""Zeno: a folder for each job, with a CRON.md whose cron line is in UTC."""

from pathlib import Path

from nightdesk.jobs.cron_md import CronMd
from nightdesk.jobs.front_matter import read_settings
from nightdesk.jobs.importers.files import read_file
from nightdesk.jobs.importers.incoming import Incoming, is_on

_CARRIED = ("description", "schedule")


def read_zeno(path: Path) -> Incoming:
    folder = path.parent
    profile = folder.parent.parent.name  # two profiles may each have a job of this name
    job = Incoming("Zeno", folder.name, f"{profile}/{folder.name}", folder.name, files={".": folder})
    with job.guarded():
        file = CronMd.split(read_file(path))
        given = {key: setting.value for key, setting in read_settings(file.front).items()}
        job.name, job.text = str(given.get("name") or job.name), file.body
        job.enabled = is_on(given.get("enabled"), default=True)
        job.settings = {
            "description": given.get("description", ""),
            "schedule": given["schedule"],
            "timezone": "UTC",
            "workdir": ".",
        }
        job.notes.append("It works in its own folder, which is read-only here, and has no network until you grant it.")
        job.mention_unknown(given, ("name", "enabled", *_CARRIED))
    return job
