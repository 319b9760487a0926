"""Takes in what the watcher heard of the jobs' and profiles' files."""

from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.guide import prepare_profile
from nightdesk.jobs.watch_plan import Touched
from nightdesk.profiles.settings import Settings
from nightdesk.protocol.daemon import Changed
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.system.paths import DREAM_ID
from nightdesk.system.signals import Signal


class FileChanges:
    def __init__(self, settings: Settings, database: Database, catalog: Catalog, changes: Changes) -> None:
        self._settings, self._database, self._catalog, self._changes = settings, database, catalog, changes
        self.taken_in: Signal[[]] = Signal()

    def take_in(self, touched: Touched) -> None:
        try:
            with self._catalog.steady:
                self._read(touched)
        finally:
            self.taken_in.emit()

    def _read(self, touched: Touched) -> None:
        if touched is None:
            if not self._database.is_displaced():
                self._prepare_new_profiles()
            self._catalog.scan()
        else:
            profiles = {profile.name: profile for profile in self._settings.profiles()}
            self._catalog.refresh_all(
                [(profiles[name], job_id) for name, job_id in touched if name in profiles], force=True
            )
        if touched is None or any(job_id == DREAM_ID for _, job_id in touched):
            self._catalog.take_snapshots(self._catalog.entries())
            self._changes.publish(Changed(status=True))

    def _prepare_new_profiles(self) -> None:
        """A folder that has gone may only be away, and a new one would stand in the way of its return."""
        in_use = {entry.profile for entry in (*self._catalog.entries(), *self._catalog.vanished())}
        for profile in self._settings.profiles():
            needed = profile.folder.cron if profile in in_use else profile.folder.root
            if needed.is_dir():
                prepare_profile(profile.folder)
