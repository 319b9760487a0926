"""One data folder, opened: its settings, jobs, ledger and inbox, and the rules that join them."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from nightdesk.chat.chats import Chats
from nightdesk.dreams.log import Dreams
from nightdesk.events.sources import Sources
from nightdesk.events.stored import Events
from nightdesk.history.ledger import Ledger
from nightdesk.history.notepad import Notepads
from nightdesk.history.outcome import Outcome
from nightdesk.inbox.incidents import Incidents
from nightdesk.inbox.items import Inbox
from nightdesk.jobs import due
from nightdesk.jobs.absence import counts_as_deleted_after
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.guide import prepare_profile
from nightdesk.jobs.ids import free_id
from nightdesk.jobs.trash import Trash
from nightdesk.memory.proposals import Proposals
from nightdesk.models.choice import with_snapshot
from nightdesk.models.known_keys import KnownKeys
from nightdesk.models.spending import Spending
from nightdesk.profiles.settings import Profile, Settings
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.problems import Problem, Remedies
from nightdesk.protocol.runs import Reason, Status, Trigger
from nightdesk.runs.restoring import write_off_the_gap
from nightdesk.schedules.durations import Millis
from nightdesk.schedules.schedule import Once
from nightdesk.service.profile_moves import finish_move
from nightdesk.store.backups import Backups
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.system.clock import now
from nightdesk.system.files import write_whole
from nightdesk.system.paths import JOB_FILE, Home, make_folder
from nightdesk.tools.actions import Actions
from nightdesk.workspace import script_trust


class Desk:
    def __init__(self, home: Home, *, owner: bool, check: bool = False) -> None:
        """Only the holder of the folder's lock opens it as its owner. `check` reads the whole database first."""
        self.home = home
        self.backups = Backups(home)
        if owner:
            self.backups.repair(thorough=check)
        self.settings = Settings(home)
        self.database = Database(home.database, writable=owner)
        self.lock = self.database.lock
        self.changes = Changes(self.database)
        self.ledger = Ledger(home, self.database, self.changes)
        self.inbox = Inbox(self.database, self.changes)
        self.incidents = Incidents(self.database, self.changes)
        self.notepads = Notepads(home, self.database, self.changes)
        self.spending = Spending(self.database)
        self.actions = Actions(self.database, self.changes)
        self.proposals = Proposals(self.database, self.changes)
        self.dreams = Dreams(home, self.database, self.proposals)
        self.chats = Chats(self.database)
        self.keys = KnownKeys(self.settings)
        self.events = Events(self.database, self.changes, self.keys)
        self.sources = Sources(self.database, self.changes, self.inbox)
        self.followers: set[Entry] = set()
        """The jobs that have `after`."""
        self.trash = Trash(home, self.database)
        self.catalog = Catalog(self.settings, self.database, self if owner else None)
        self.all_paused_until: Millis = self.database.fact("all_paused_until") or 0
        self.on_timing_change: list[Callable[[Entry], None]] = []
        if owner:
            finish_move(self)
            for profile in self.settings.profiles():
                prepare_profile(profile.folder)
            write_off_the_gap(self)

    def prepare_new_profiles(self) -> None:
        """A folder that has gone may only be away, and a new one would stand in the way of its return."""
        in_use = {entry.profile for entry in (*self.catalog.entries(), *self.catalog.vanished())}
        for profile in self.settings.profiles():
            needed = profile.folder.cron if profile in in_use else profile.folder.root
            if needed.is_dir():
                prepare_profile(profile.folder)

    def close(self) -> None:
        self.database.close()

    def next_due(self, entry: Entry, after: Millis = 0) -> Millis | None:
        return due.next_due(entry, self.all_paused_until, after)

    def next_run(self, entry: Entry) -> Millis | None:
        """Unlike `next_due`, passes over the times that will be skipped."""
        return due.next_due(entry, self.all_paused_until, active_only=True) if entry.job else None

    def is_paused(self, entry: Entry) -> bool:
        return due.paused_until(entry, self.all_paused_until) > now()

    def pause_all(self, until: Millis) -> None:
        """To resume, end the pause now: nothing that fell inside it is then caught up."""
        with self.database.transaction():
            before = self.all_paused_until
            self.database.after_rollback(lambda: setattr(self, "all_paused_until", before))
            entries = self.catalog.entries(built_in=True)
            for entry in entries:
                self.leaving_schedule(entry)
            self.database.set_fact("all_paused_until", until)
            self.all_paused_until = until
            for entry in entries:
                self.changed(entry)
            self.changes.publish(Changed(status=True))

    def pause_until(self, entry: Entry, until: Millis) -> None:
        with self.database.transaction():
            self.leaving_schedule(entry)
            self.catalog.save(entry, replace(entry.state, paused_until=until))
            self.changed(entry)

    def add_job(self, profile: Profile, name: str, definition: bytes, files: Mapping[str, Path] | None = None) -> Entry:
        """The job appears whole, and without the past of an earlier job whose folder was deleted by hand."""
        job_id, draft = self.free_id(profile, name), profile.folder.jobs / f".new-{os.urandom(4).hex()}"
        try:
            make_folder(draft, inside=self.home.root)
            for target, source in (files or {}).items():
                if source.is_dir():
                    shutil.copytree(source, draft / target, symlinks=True, dirs_exist_ok=True)
                else:
                    shutil.copy(source, draft / target)
            draft.chmod(0o700)
            (draft / JOB_FILE).unlink(missing_ok=True)  # it may be a link to the original
            write_whole(draft / JOB_FILE, definition)
            self.discard(profile, job_id)
            draft.rename(profile.folder.jobs / job_id)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return self.catalog.find(job_id, profile.name)

    def free_id(self, profile: Profile, name: str) -> str:
        return free_id(name, lambda candidate: os.path.lexists(profile.folder.jobs / candidate))

    def discard(self, profile: Profile, job_id: str) -> None:
        with self.database.transaction():
            self.end_leftover_runs(profile, job_id)
            self.trash.put(profile, job_id)
            self.catalog.forget(profile, job_id)
            self.changes.publish(Changed(inbox=True))

    def end_leftover_runs(self, profile: Profile, job_id: str) -> None:
        """Those of a daemon that has ended."""
        for run in self.ledger.unfinished():
            if (run.profile, run.job) == (profile.name, job_id):
                status = Status.UNKNOWN if run.started_at else Status.CANCELLED
                self.ledger.finish(run.id, Outcome(status, error="The job was removed."))
                self.actions.run_ended(run.id)

    def restore(self, profile: Profile, wanted: str, uid: int | None = None) -> str:
        with self.database.transaction():
            job_id = self.trash.take_back(profile, wanted, uid)
            self.catalog.forget(profile, job_id)
            self.changes.publish(Changed(inbox=True))
        return job_id

    def alert(
        self,
        entry: Entry,
        obstacle: str | None,
        run: int | None = None,
        state: str = "can't run",
        remedies: Remedies = (),
    ) -> None:
        """Tells the user once what keeps the job from running. None means that nothing does."""
        if obstacle == entry.state.alerted:
            return
        self.catalog.save(entry, replace(entry.state, alerted=obstacle, remedies=remedies))
        self.inbox.withdraw_alerts(entry.uid)
        if obstacle:
            self.inbox.add(ItemKind.ALERT, f"{entry.name} {state}", obstacle, entry.uid, run, remedies)
        self.changes.publish(Changed(jobs={entry.uid}))

    def take_snapshot(self, entry: Entry) -> None:
        with suppress(Problem):  # a broken profile.toml blocks the job by itself
            self.catalog.save(entry, with_snapshot(entry))

    def take_snapshots(self) -> None:
        """Jobs that were made with no default model take the first one that is set."""
        for entry in self.catalog.entries():
            self.take_snapshot(entry)

    def changed(self, entry: Entry) -> None:
        for listener in self.on_timing_change:
            self.database.after_commit(partial(listener, entry))
        self.changes.publish(Changed(jobs={entry.uid}))

    def leaving_schedule(self, entry: Entry) -> None:
        """Due times that passed under the old rules, with no daemon to run them, go on record."""
        if not isinstance(entry.schedule, Once) and (span := due.unaccounted(entry, self.all_paused_until, now())):
            self.ledger.skip(
                entry.uid,
                Trigger.SCHEDULE,
                span,
                Reason.MISSED,
                note="The job was paused or changed before it could run.",
            )
            self.catalog.save(entry, due.accounted(entry, span))

    def reloaded(self, entry: Entry) -> None:
        if entry.is_built_in:
            self.changed(entry)
            return
        self.followers.discard(entry)
        if entry.state.after and (entry.stamp is not None or self._is_only_away(entry)):
            self.followers.add(entry)
        if entry.job and self.on_timing_change:  # a change, and not the daemon's start
            self.sources.wake(entry.uid)
        if entry.error:
            self.alert(entry, str(entry.error), remedies=entry.error.remedies)
        elif entry.job:
            if entry.state.file_broken:
                self.alert(entry, None)
                self._mention_lost_one_shot(entry)
            self.catalog.save(entry, script_trust.first_sight(entry))
            self.take_snapshot(entry)
        if entry.stamp is not None:
            self.catalog.save(entry, replace(entry.state, file_broken=entry.job is None))
        self.changed(entry)

    def _is_only_away(self, entry: Entry) -> bool:
        """Its events then wait for it."""
        return entry in self.catalog.vanished() and counts_as_deleted_after(entry) is None

    def _mention_lost_one_shot(self, entry: Entry) -> None:
        last = self.ledger.newest(1, job=entry.uid)
        if entry.job and entry.state.finished and last and last[0].reason is Reason.BLOCKED_CONFIG:
            text = f"Its file was broken when it was due. Run it by hand, or give it a new time.\n\n{entry.job.text}"
            self.inbox.add(ItemKind.FAILURE, f"{entry.name} did not run", text, entry.uid)
