"""Finding the files that a run points to."""

from contextlib import suppress
from pathlib import Path

from nightdesk.chat.settings import chat_settings
from nightdesk.history.ledger import Ledger
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.definition import make_job
from nightdesk.profiles.settings import Settings
from nightdesk.protocol.jobs import Draft
from nightdesk.protocol.links import LocateChangedFile, LocateLink, Location
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Role, Run
from nightdesk.service.handlers import handles
from nightdesk.system.stalls import unless_stalled
from nightdesk.workspace.access import Access, access_of
from nightdesk.workspace.links import linked_path, locate


@handles
def locate_link(request: LocateLink, settings: Settings, catalog: Catalog, ledger: Ledger) -> Location:
    access = _access(ledger.get(request.run), settings, catalog, request.draft)
    folders = [grant.path for grant in access.grants]
    return unless_stalled(access.workdir, lambda: locate(linked_path(request.link, access.workdir, folders), folders))


@handles
def locate_changed_file(request: LocateChangedFile, settings: Settings, catalog: Catalog, ledger: Ledger) -> Location:
    run, path = ledger.get(request.run), Path(request.path)
    folders = []
    with suppress(Problem):  # with no folders, only symbolic links are refused
        folders = [grant.path for grant in _access(run, settings, catalog).grants]
    return unless_stalled(path, lambda: locate(path, folders))


def _access(run: Run, settings: Settings, catalog: Catalog, draft: Draft | None = None) -> Access:
    profile = settings.profile(run.profile)
    folder = profile.folder.jobs / run.job
    if draft:
        return access_of(make_job(draft.settings, draft.text), folder, profile)
    if run.role is Role.CHAT:
        return access_of(chat_settings(profile), folder, profile)
    entry = next((job for job in catalog.entries() if (job.profile.name, job.id) == (run.profile, run.job)), None)
    if entry is None or entry.job is None:
        raise Problem("The job is gone or its file has an error, so its folders are unknown.")
    return access_of(entry.job, entry.folder, profile)
