"""Gives a new job its folder."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.ids import free_id
from nightdesk.jobs.trash import Trash
from nightdesk.profiles.settings import Profile
from nightdesk.system.files import write_whole
from nightdesk.system.paths import JOB_FILE, Home, make_folder


class NewJobs:
    def __init__(self, home: Home, catalog: Catalog, trash: Trash) -> None:
        self._home, self._catalog, self._trash = home, catalog, trash

    def add(self, profile: Profile, name: str, definition: bytes, files: Mapping[str, Path] | None = None) -> Entry:
        """The job appears whole, and without the past of an earlier job whose folder was deleted by hand."""
        draft = profile.folder.jobs / f".new-{os.urandom(4).hex()}"
        try:
            make_folder(draft, inside=self._home.root)
            for target, source in (files or {}).items():
                if source.is_dir():
                    shutil.copytree(source, draft / target, symlinks=True, dirs_exist_ok=True)
                else:
                    shutil.copy(source, draft / target)
            draft.chmod(0o700)
            (draft / JOB_FILE).unlink(missing_ok=True)  # it may be a link to the original
            write_whole(draft / JOB_FILE, definition)
            with self._catalog.steady:
                job_id = id_for(profile, name)
                self._trash.put(profile, job_id)
                draft.rename(profile.folder.jobs / job_id)
                return self._catalog.find(job_id, profile.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def id_for(profile: Profile, name: str) -> str:
    return free_id(name, lambda candidate: os.path.lexists(profile.folder.jobs / candidate))
