"""Groups a job's failures by their error, so that one fault is one thing to be told about."""

import re

from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.health import Incident, IncidentState
from nightdesk.protocol.problems import Fix, not_found
from nightdesk.schedules.durations import HOUR
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.store.rows import records
from nightdesk.system.clock import now

REMIND_EVERY = HOUR
_DAY_OR_MONTH = (
    r"\b(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b(?=,? +(\w+ +)?\d)"
)
_TIMES = "first_at, last_at, recovered_at"
_STATE = "CASE WHEN recovered_at NOT NULL THEN 'recovered' WHEN acknowledged THEN 'acknowledged' ELSE 'open' END"


def signature(error: str) -> str:
    """The error without its times, ids and numbers."""
    text = re.sub(_DAY_OR_MONTH, "#", error[:10_000].lower())
    text = re.sub(r"\btmp[\w.]{6,}|[\w-]+", lambda word: "#" if re.search(r"\d|^tmp.{6}", word[0]) else word[0], text)
    return " ".join(re.sub(r"#(?:[\s:.,/+-]*(?:#|[ap]m\b))+", "#", text).split())


class Incidents:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database = database
        self._changes = changes

    def failed(self, job: int, run: int, error: str) -> int | None:
        """If the user should be told now, returns how many times it has happened."""
        moment = now()
        ((incident, count, acknowledged, told_at),) = self._database.write(
            "INSERT INTO incidents (job, signature, error, run, first_at, last_at) VALUES (?1, ?2, ?3, ?4, ?5, ?5) "
            "ON CONFLICT (job, signature) DO UPDATE "
            "SET count = count + 1, error = ?3, run = ?4, last_at = ?5, recovered_at = NULL "
            "RETURNING id, count, acknowledged, told_at",
            (job, signature(error), error, run, moment),
        )
        if acknowledged or (told_at is not None and 0 <= moment - told_at < REMIND_EVERY):
            return None
        self._database.write("UPDATE incidents SET told_at = ? WHERE id = ?", (moment, incident))
        return int(count)

    def recovered(self, job: int) -> None:
        self._database.write(
            "UPDATE incidents SET recovered_at = ? WHERE job = ? AND recovered_at IS NULL", (now(), job)
        )

    def acknowledge(self, incident: int) -> Incident:
        for (job,) in self._database.write(
            "UPDATE incidents SET acknowledged = 1 WHERE id = ? RETURNING job", (incident,)
        ):
            self._changes.publish(Changed(jobs={job}))
        for found in self._select("AND incidents.id = ?", incident):
            return found
        raise not_found(f"There is no incident {incident}.", Fix.LIST_INCIDENTS)

    def newest(self, state: IncidentState | None, profile: str | None, limit: int) -> list[Incident]:
        rest = f"AND {_STATE} = coalesce(?, {_STATE}) AND profile = coalesce(?, profile) ORDER BY last_at DESC LIMIT ?"
        return self._select(rest, state, profile, limit)

    def acknowledged_jobs(self) -> set[int]:
        """Those whose latest failure the user has acknowledged."""
        rows = self._database.read("SELECT job, acknowledged, max(last_at) FROM incidents GROUP BY job")
        return {job for job, acknowledged, _ in rows if acknowledged}

    def _select(self, rest: str, *values: object) -> list[Incident]:
        columns = f"incidents.id, jobs.id, profile, {_STATE}, error, count, run, acknowledged, {_TIMES}"
        query = f"SELECT {columns} FROM incidents JOIN jobs ON jobs.uid = job WHERE trash IS NULL {rest}"
        return records(Incident, self._database.read(query, values))
