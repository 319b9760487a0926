"""Looks for whatever keeps jobs from running. It changes nothing."""

import shutil
from collections.abc import Callable, Iterator

from nightdesk.inbox.announcer import DELIVERY_FAILED
from nightdesk.jobs.catalog import Catalog
from nightdesk.profiles.settings import Settings
from nightdesk.protocol.health import Finding
from nightdesk.protocol.problems import Fix, Remedy, raised_by
from nightdesk.sandbox.reach import Sandbox
from nightdesk.service.folder_problems import folder_problems
from nightdesk.service.job_doctor import JobDoctor
from nightdesk.store.database import Database
from nightdesk.system.paths import JOB_FILE, visible_folders

LOW_DISK_BYTES = 500_000_000


class Doctor:
    def __init__(
        self, settings: Settings, database: Database, catalog: Catalog, sandbox: Sandbox, jobs: JobDoctor
    ) -> None:
        self._settings, self._database, self._catalog = settings, database, catalog
        self._sandbox, self._jobs = sandbox, jobs

    def findings(self, *, daemon_running: bool) -> list[Finding]:
        of_jobs = self._jobs.findings(self._catalog.entries(), daemon_running=daemon_running)
        return list(dict.fromkeys([*self._of_the_whole(daemon_running=daemon_running), *of_jobs]))

    def _of_the_whole(self, *, daemon_running: bool) -> Iterator[Finding]:
        home, profiles = self._settings.home, self._settings.profiles()
        if not daemon_running:
            yield Finding(
                "daemon_down",
                None,
                None,
                "The daemon is not running, so nothing fires.",
                "",
                (Remedy(Fix.START_DAEMON),),
            )
        checks: list[tuple[str, Callable[[], object]]] = [
            ("no_sandbox", self._sandbox.check),
            ("settings", self._settings.config.read),
        ]
        for name, check in [*checks, *(("settings", profile.workspace) for profile in profiles)]:
            if error := raised_by(check):
                yield Finding(name, None, None, error.cause, error.advice, error.remedies)
        yield from folder_problems(home, self._database, self._catalog)
        known = {entry.folder for entry in self._catalog.entries()}
        for profile in profiles:
            for name in visible_folders(profile.folder.jobs):
                if (folder := profile.folder.jobs / name) not in known:
                    yield Finding(
                        "no_job_file",
                        name,
                        profile.name,
                        f"{folder} has no {JOB_FILE}.",
                        "Add it, with exactly that name.",
                    )
        if home.root.exists() and (free := shutil.disk_usage(home.root).free) < LOW_DISK_BYTES:
            problem = f"Only {free / 1e6:,.0f} MB are free where the data folder is. On a full disk no job can start."
            yield Finding("low_disk", None, None, problem, "Free some space, or keep less history.")
        if self._database.fact(DELIVERY_FAILED):
            remedy = "The result is in the inbox. Check that the desktop's notifications are on."
            yield Finding(DELIVERY_FAILED, None, None, "The last notification could not be shown.", remedy)
