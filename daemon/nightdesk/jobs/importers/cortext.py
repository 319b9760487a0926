"""cortextOS: crons.json."""

from typing import Any

from nightdesk.jobs.importers.incoming import SANDBOXED, Incoming, Record, instant, is_on, read_each, text_of

_KNOWN = """name description prompt schedule enabled created_at last_fired_at last_fire_attempted_at fire_count fire_at
manualFireDisabled"""


def read_cortext(records: list[Any], agent: str) -> list[Incoming]:
    """The agent's name goes into each key, since agents that were made from one template have the same records."""
    jobs = read_each("cortextOS", records, _read)
    for job in jobs:
        job.key = f"{agent}/{job.key}"
    return jobs


def _read(job: Incoming, record: Record) -> None:
    job.text = text_of(record.get("prompt"))
    if at := instant(record.get("fire_at")):
        job.run_once(at)
    else:
        job.settings["schedule"] = str(record["schedule"])
        job.in_step_with = instant(record.get("last_fired_at") or record.get("created_at"))
    job.settings["manual_run"] = str(not is_on(record.get("manualFireDisabled"))).lower()
    job.notes.append(SANDBOXED)
    job.mention_unknown(record, _KNOWN.split())
