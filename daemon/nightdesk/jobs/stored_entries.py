"""What the database keeps of each entry: its state, and its file's last parse."""

import zlib
from collections.abc import Hashable
from contextlib import suppress

import msgspec

from nightdesk import __version__
from nightdesk.jobs.entry import Entry, JobState, zone_of
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Role
from nightdesk.schedules.parse import parse_schedule
from nightdesk.schedules.schedule import Schedule
from nightdesk.store.database import Database

_STATE, _JOB = msgspec.json.Decoder(JobState), msgspec.json.Decoder(Job)
_READ_BY = f"{__version__} {zlib.crc32(repr(Job()).encode())} ".encode()
"""Marks a stored parse, which is of no use to another version or with other keys."""


class StoredEntries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def recall(self, profile: Profile, job_id: str, role: Role, stamp: Hashable = None) -> Entry:
        """With its job if the file still has this stamp. Not parsing it again halves the start with many jobs."""
        rows = self._database.read(
            "SELECT uid, state, CASE WHEN file = ? THEN parsed END FROM jobs "
            "WHERE profile = ? AND id = ? AND trash IS NULL",
            (repr(stamp), profile.name, job_id),
        )
        if not rows:
            return Entry(profile, job_id, 0, JobState(), role=role)
        uid, stored, parsed = rows[0]
        state, job = _STATE.decode(stored), None
        if parsed and parsed.startswith(_READ_BY):
            with suppress(msgspec.DecodeError):  # the file is read instead
                job = _JOB.decode(parsed.removeprefix(_READ_BY))
        return Entry(profile, job_id, uid, state, job, schedule=schedule_of(state), role=role)

    def save_state(self, entry: Entry, state: JobState) -> int:
        """Returns its uid."""
        ((uid,),) = self._database.write(
            "INSERT INTO jobs (uid, profile, id, role, state) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (uid) DO UPDATE SET state = excluded.state RETURNING uid",
            (entry.uid or None, entry.profile.name, entry.id, entry.role, msgspec.json.encode(state)),
        )
        return int(uid)

    def save_parse(self, entry: Entry) -> None:
        parsed = _READ_BY + msgspec.json.encode(entry.job) if entry.job and entry.role is Role.JOB else None
        storing = "UPDATE jobs SET file = ?1, parsed = ?2 WHERE uid = ?3 AND (file, parsed) IS NOT (?1, ?2)"
        self._database.write(storing, (repr(entry.stamp), parsed, entry.uid))

    def save_place(self, entry: Entry) -> None:
        self._database.write(
            "UPDATE jobs SET profile = ?, id = ? WHERE uid = ?", (entry.profile.name, entry.id, entry.uid)
        )

    def places(self, stamp: Hashable = None) -> list[tuple[str, str]]:
        """The profile and id of each job, or of those whose file had this stamp."""
        query = "SELECT profile, id FROM jobs WHERE trash IS NULL AND role = 'job'"
        return self._database.read(f"{query} AND file = ?", (repr(stamp),)) if stamp else self._database.read(query)


def schedule_of(state: JobState) -> Schedule | None:
    try:
        return parse_schedule(state.schedule, zone_of(state.timezone), state.anchor) if state.schedule else None
    except Problem:
        return None  # reading the file reports it
