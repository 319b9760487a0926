"""Keeps the entries in step with the job files, and finds a job by what the user calls it."""

import os
import zlib
from collections.abc import Hashable
from contextlib import suppress
from typing import Protocol

import msgspec
from msgspec.structs import replace

from nightdesk import __version__
from nightdesk.jobs import due
from nightdesk.jobs.absence import counts_as_deleted_after
from nightdesk.jobs.built_in import built_in_job, is_built_in
from nightdesk.jobs.cron_md import CronMd
from nightdesk.jobs.entry import DRAFT_ID, Entry, JobState, zone_of
from nightdesk.jobs.ids import free_id, is_valid_id
from nightdesk.jobs.timing import about
from nightdesk.profiles.settings import Profile, Settings
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Code, Fix, Problem, Remedy, did_you_mean, from_os_error
from nightdesk.schedules.durations import SECOND
from nightdesk.schedules.parse import never_due, parse_schedule
from nightdesk.schedules.schedule import Schedule
from nightdesk.store.database import Database
from nightdesk.system.clock import now
from nightdesk.system.files import fingerprint, read_text
from nightdesk.system.paths import DREAM_ID, JOB_FILE, visible_folders

_STATE, _JOB = msgspec.json.Decoder(JobState), msgspec.json.Decoder(Job)
_READ_BY = f"{__version__} {zlib.crc32(repr(Job()).encode())} ".encode()
"""Marks a stored parse, which is of no use to another version or with other keys."""


class Observer(Protocol):
    def leaving_schedule(self, entry: Entry) -> None:
        """The entry's schedule is about to be replaced or paused."""

    def reloaded(self, entry: Entry) -> None: ...


class Catalog:
    """Callers hold the database's lock."""

    def __init__(self, settings: Settings, database: Database, observer: Observer | None) -> None:
        """Without an observer the catalog only reads, and stores nothing."""
        self._settings = settings
        self._database = database
        self._observer = observer
        self._entries: dict[tuple[str, str], Entry] = {}
        self._scanned = False

    def entries(self, *, built_in: bool = False) -> list[Entry]:
        if not self._scanned:
            self.scan()
        return [e for e in list(self._entries.values()) if e.stamp is not None and (built_in or not e.is_built_in)]

    def vanished(self) -> list[Entry]:
        """The jobs whose file has gone, other than by a command."""
        return [e for e in self._entries.values() if e.stamp is None and e.uid and not e.is_built_in]

    def scan(self) -> None:
        on_disk = [
            (profile, job_id)
            for profile in self._settings.profiles()
            for job_id in (*visible_folders(profile.folder.jobs), DREAM_ID)
        ]
        with self._database.transaction():
            for profile, job_id in dict.fromkeys([*on_disk, *((e.profile, e.id) for e in self._entries.values())]):
                self.refresh(profile, job_id)
            if self._observer and not self._scanned:
                self._note_earlier_deletions()
        self._scanned = True

    def refresh(self, profile: Profile, job_id: str, *, force: bool = False) -> Entry | None:
        """The job as its file is now, or None if there is no file."""
        # The jobs of a folder that took the data folder's place must not go on record in this database.
        stamp = None if self._database.is_displaced() else _stamp(profile, job_id)
        entry = self._entries.get((profile.name, job_id))
        if entry is None:
            if stamp is None:
                return None
            entry = self._entries[profile.name, job_id] = self._recall(profile, job_id, None if force else stamp)
        if not entry.uid and (renamed := self._renamed_from(profile, job_id, stamp)):
            entry = self._entries[profile.name, job_id] = renamed
        if force or entry.stamp != stamp:
            with self._database.transaction():
                was_there = entry.stamp is not None
                self._reload(entry, stamp)
                if was_there and stamp is None:
                    self._note_deletion(entry)
                elif stamp is not None and not was_there:
                    entry.returned_at = now()
        return None if entry.stamp is None else entry

    def split(self, wanted: str, profile_name: str | None) -> tuple[Profile, str]:
        prefix, _, rest = wanted.partition("/")
        if rest and prefix in self._settings.home.profile_names():
            return self._settings.profile(prefix), rest
        return self._settings.profile(profile_name), wanted

    def find(self, wanted: str, profile_name: str | None) -> Entry:
        """`wanted` is an id, a name, or profile/id."""
        profile, wanted = self.split(wanted, profile_name)
        if is_valid_id(wanted) and (entry := self.refresh(profile, wanted)):
            return entry
        self.scan()
        own = [entry for entry in self.entries() if entry.profile is profile]
        matches = [entry for entry in own if entry.id == wanted]
        matches = matches or [entry for entry in own if entry.name.casefold() == wanted.casefold()]
        if len(matches) > 1:
            raise AmbiguousName(
                f'Several jobs are named "{wanted}".', f"Use an id: {', '.join(e.id for e in matches)}."
            )
        if not matches:
            hint = did_you_mean(wanted, [entry.id for entry in own])
            listing = [] if hint else [Remedy(Fix.LIST_JOBS)]
            raise Problem(f'There is no job "{wanted}".', hint, *listing, code=Code.NOT_FOUND)
        return matches[0]

    def draft_entry(self, profile: Profile) -> Entry:
        entry = self._recall(profile, DRAFT_ID)
        self.save(entry, entry.state)
        return entry

    def save(self, entry: Entry, state: JobState, schedule: Schedule | None = None) -> None:
        if self._observer and (state != entry.state or schedule or not entry.uid):
            with self._database.transaction():
                self._undo_on_rollback(entry)
                entry.uid = self._database.write(
                    "INSERT INTO jobs (uid, profile, id, state, role) VALUES (?, ?, ?, ?, ?) "
                    "ON CONFLICT (uid) DO UPDATE SET state = excluded.state RETURNING uid",
                    (
                        entry.uid or None,
                        entry.profile.name,
                        entry.id,
                        msgspec.json.encode(state),
                        "chat"
                        if entry.is_chat
                        else "dream"
                        if entry.is_dream
                        else "draft"
                        if entry.id == DRAFT_ID
                        else "job",
                    ),
                )[0][0]
        entry.state, entry.schedule = state, schedule or entry.schedule

    def forget(self, profile: Profile, job_id: str) -> None:
        """Its state has moved, so the next job of this id starts from the database."""
        entry = self._entries.pop((profile.name, job_id), None)
        if entry:
            self._database.after_rollback(lambda: self._entries.update({(profile.name, job_id): entry}))
            self._reload(entry, None)

    def built_in(self, profile: Profile, job_id: str) -> Entry:
        entry = self.refresh(profile, job_id)
        if entry is None:
            raise Problem(f'The profile "{profile.name}" is gone.', f"Look for {profile.folder.root}.")
        return entry

    def forget_profile(self, name: str) -> None:
        for entry in [entry for entry in self._entries.values() if entry.profile.name == name]:
            self.forget(entry.profile, entry.id)

    def follow_rename(self) -> None:
        self._entries = {(entry.profile.name, entry.id): entry for entry in self._entries.values()}

    def _recall(self, profile: Profile, job_id: str, stamp: Hashable = None) -> Entry:
        """A file that is as it was need not be parsed again, which halves the start with many jobs."""
        rows = self._database.read(
            "SELECT uid, state, CASE WHEN file = ? THEN parsed END FROM jobs "
            "WHERE profile = ? AND id = ? AND trash IS NULL",
            (repr(stamp), profile.name, job_id),
        )
        if not rows:
            return Entry(profile, job_id, 0, JobState())
        uid, stored, parsed = rows[0]
        state = _STATE.decode(stored)
        job = None
        with suppress(msgspec.DecodeError):  # the file is read instead
            job = _JOB.decode(parsed.removeprefix(_READ_BY)) if parsed and parsed.startswith(_READ_BY) else None
        return Entry(profile, job_id, uid, state, job, schedule=schedule_of(state))

    def _renamed_from(self, profile: Profile, job_id: str, stamp: Hashable) -> Entry | None:
        """A renamed folder is the same job: what has fired must not fire again, and its history goes along."""
        if is_built_in(job_id):
            return None
        query = "SELECT profile, id FROM jobs WHERE file = ? AND trash IS NULL"
        for old_profile, old_id in self._database.read(query, (repr(stamp),)):
            old = self._settings.home.profile(old_profile)
            if not os.path.lexists(old.jobs / old_id if old_profile == profile.name else old.root):
                with self._database.transaction():
                    return self._take_over(Profile(old_profile, old), old_id, profile, job_id)
        return None

    def _take_over(self, old_profile: Profile, old_id: str, profile: Profile, job_id: str) -> Entry:
        entry = self._entries.pop((old_profile.name, old_id), None) or self._recall(old_profile, old_id)
        self._undo_on_rollback(entry)
        self._database.after_rollback(lambda: self._entries.update({(old_profile.name, old_id): entry}))
        self._database.after_rollback(lambda: self._entries.pop((profile.name, job_id), None))
        output = entry.output_folder
        entry.profile, entry.id, entry.stamp, entry.job = profile, job_id, None, None
        if self._observer:
            self._database.write("UPDATE jobs SET profile = ?, id = ? WHERE uid = ?", (profile.name, job_id, entry.uid))
            if output.exists() and not entry.output_folder.exists():
                output.rename(entry.output_folder)
        return entry

    def _note_deletion(self, entry: Entry) -> None:
        if entry.state.deleted_at or not due.is_used_up_or_once(entry) or self._database.is_displaced():
            return
        if wait := counts_as_deleted_after(entry):
            self.save(entry, replace(entry.state, deleted_at=now() + wait))

    def _note_earlier_deletions(self) -> None:
        """Those that no daemon saw."""
        profiles = {profile.name: profile for profile in self._settings.profiles()}
        for name, job_id in self._database.read("SELECT profile, id FROM jobs WHERE trash IS NULL"):
            if name in profiles and (name, job_id) not in self._entries and is_valid_id(job_id):
                self._note_deletion(self._recall(profiles[name], job_id))

    def _end_deletion(self, entry: Entry, job: Job) -> None:
        """A file that was written since is a new job's. One that was moved or copied back has its old time."""
        state = replace(entry.state, deleted_at=0)
        if job.schedule and entry.path.stat().st_mtime * SECOND >= entry.state.deleted_at:
            with about("schedule"):
                if parse_schedule(job.schedule, zone_of(job.timezone), now()).next_after(now()):
                    state = replace(state, schedule=None)
        self.save(entry, state)

    def _reload(self, entry: Entry, stamp: Hashable) -> None:
        self._undo_on_rollback(entry)
        recalled = entry.job if entry.stamp is None else None
        entry.stamp, entry.job, entry.error = stamp, None, None
        if stamp is not None:
            try:
                self._adopt(entry, recalled)
            except OSError as error:
                entry.error = from_os_error(error, f"read {JOB_FILE}")
            except Problem as error:
                entry.error = error.with_traceback(None)
            self.save(entry, entry.state)
        if self._observer:
            if stamp is not None and not (recalled and entry.job):
                parsed = _READ_BY + msgspec.json.encode(entry.job) if entry.job and not entry.is_built_in else None
                storing = "UPDATE jobs SET file = ?1, parsed = ?2 WHERE uid = ?3 AND (file, parsed) IS NOT (?1, ?2)"
                self._database.write(storing, (repr(stamp), parsed, entry.uid))
            self._observer.reloaded(entry)

    def _adopt(self, entry: Entry, recalled: Job | None) -> None:
        if not (is_valid_id(entry.id) or entry.is_built_in):
            better = free_id(entry.id, lambda _: False)
            raise Problem(f'The folder name "{entry.id}" is not a job id.', f'Rename it, say to "{better}".')
        if (
            recalled
            and not entry.state.deleted_at
            and not due.starts_afresh(entry.state, recalled)
            and bool(entry.schedule) == bool(recalled.schedule)
        ):
            entry.job = recalled
            return
        file, moment = None if entry.is_built_in else CronMd.split(read_text(entry.path)), now()
        try:
            job = file.job() if file else built_in_job(entry.profile, entry.id)
            if entry.state.deleted_at:
                self._end_deletion(entry, job)
            schedule = self._schedule(entry, job, moment)
            # A copy keeps the time of the original's last change, but not its status time.
            saved = round(max((found := entry.path.stat()).st_mtime, found.st_ctime) * SECOND) if file else moment
            state = due.adopt(entry.state, job, schedule, moment, saved)
            if schedule and job.schedule != entry.state.schedule and schedule.next_after(state.cursor) is None:
                raise never_due(schedule).about("schedule")
        except Problem as error:
            raise (file.locate(error) if file else error) from None
        if self._observer and due.starts_afresh(entry.state, job):
            self._observer.leaving_schedule(entry)
            state = due.adopt(entry.state, job, schedule, moment, saved)
        entry.job, entry.schedule = job, schedule
        self.save(entry, state)

    def _schedule(self, entry: Entry, job: Job, moment: int) -> Schedule | None:
        same_text = job.schedule == entry.state.schedule
        if same_text and job.timezone == entry.state.timezone and entry.schedule:
            return entry.schedule
        with about("schedule"):
            anchor = entry.state.anchor if same_text else moment
            return parse_schedule(job.schedule, zone_of(job.timezone), anchor) if job.schedule else None

    def _undo_on_rollback(self, entry: Entry) -> None:
        before = vars(entry).copy()
        self._database.after_rollback(lambda: vars(entry).update(before))


class AmbiguousName(Problem):
    pass


def schedule_of(state: JobState) -> Schedule | None:
    try:
        return parse_schedule(state.schedule, zone_of(state.timezone), state.anchor) if state.schedule else None
    except Problem:
        return None  # reading the file reports it


def _stamp(profile: Profile, job_id: str) -> Hashable:
    if is_built_in(job_id):
        return (job_id, fingerprint(profile.folder.settings)) if profile.folder.root.is_dir() else None
    return fingerprint(f"{profile.folder.jobs}/{job_id}/{JOB_FILE}")
