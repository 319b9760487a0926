"""Making, renaming, removing and restoring profiles."""

import re
import time
from contextlib import suppress

from msgspec.structs import replace

from nightdesk.jobs.guide import prepare_profile
from nightdesk.jobs.ids import free_id
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.jobs import JobInfo, ListJobs
from nightdesk.protocol.problems import Fix, Problem, Remedy
from nightdesk.protocol.profiles import CreateProfile, ProfileInfo, RemoveProfile, RenameProfile, RestoreProfile
from nightdesk.service.editing import rewrite
from nightdesk.service.listing import list_jobs
from nightdesk.service.profile_moves import SHELF, move_profile, set_leftovers_aside
from nightdesk.service.profile_paths import ProfilePaths
from nightdesk.service.profiles import describe_profile
from nightdesk.service.state import Service, handles
from nightdesk.system.paths import DEFAULT_PROFILE, visible_folders


@handles
def create_profile(service: Service, request: CreateProfile) -> ProfileInfo:
    with service.desk.lock:
        name = _free_name(service, request.name)
        set_leftovers_aside(service.desk, name)
        prepare_profile(service.desk.home.profile(name))
        return _arrived(service, name)


@handles
def rename_profile(service: Service, request: RenameProfile) -> ProfileInfo:
    desk = service.desk
    with desk.lock:
        profile, name = _movable(service, request.name, "renamed"), _free_name(service, request.new_name)
        if run := next((run for run in service.active_runs() if run.entry.profile is profile), None):
            stop = Remedy(Fix.CANCEL_RUN, str(run.id))
            raise Problem(
                f'"{profile.name}" has a run going on, of "{run.entry.name}".', "Wait for it, or stop it.", stop
            )
        set_leftovers_aside(desk, name)
        move_profile(desk, profile.name, name)
        desk.settings.renamed(profile, name)
        desk.catalog.follow_rename()
        ProfilePaths(desk, request.name, name).follow_rename()
        for entry in desk.catalog.entries():
            for key in ("after", "context_from"):
                links = list(getattr(entry.job, key, ()))
                if (moved := [re.sub(f"^{re.escape(request.name)}/", f"{name}/", link) for link in links]) != links:
                    with suppress(Problem):  # the doctor reports a link that leads nowhere
                        rewrite(desk, entry, {key: moved})
        return _arrived(service, name)


@handles
def remove_profile(service: Service, request: RemoveProfile) -> list[JobInfo]:
    desk = service.desk
    while True:
        with desk.lock:
            profile = _movable(service, request.name, "removed")
            active = [run for run in service.active_runs() if run.entry.profile is profile]
            if not active:
                return _put_in_trash(service, profile)
            for run in active:
                service.live().runner.cancel(run, "Its profile was removed.")
        for run in active:
            run.wait()


@handles
def restore_profile(service: Service, request: RestoreProfile) -> ProfileInfo:
    desk = service.desk
    with desk.lock:
        name = _free_name(service, request.name)
        shelf = desk.home.trash / SHELF / name
        removals = [when for when in visible_folders(shelf) if (shelf / when / "profile").is_dir()]
        if not removals:
            raise Problem(f'There is no profile "{name}" in the trash.', f"Look in {shelf.parent}.")
        set_leftovers_aside(desk, name)
        move_profile(desk, f"{SHELF}/{name}/{removals[-1]}", name)
        return _arrived(service, name)


def _put_in_trash(service: Service, profile: Profile) -> list[JobInfo]:
    desk, jobs = service.desk, list_jobs(service, ListJobs(profile.name))
    entries = [entry for entry in desk.catalog.entries(built_in=True) if entry.profile is profile]
    with desk.database.transaction():
        for entry in entries:
            desk.end_leftover_runs(profile, entry.id)
            desk.leaving_schedule(entry)
            desk.catalog.save(entry, replace(entry.state, enabled=False))  # its time in the trash counts as a pause
    try:
        move_profile(desk, profile.name, f"{SHELF}/{profile.name}/{time.time_ns() // 1000}")
    finally:
        with desk.database.transaction():
            desk.catalog.forget_profile(profile.name)
            desk.catalog.scan()
    desk.changes.publish(Changed(inbox=True, status=True))
    return jobs


def _arrived(service: Service, name: str) -> ProfileInfo:
    desk = service.desk
    desk.catalog.scan()
    moved = {entry.uid for entry in desk.catalog.entries() if entry.profile.name == name}
    desk.changes.publish(Changed(jobs=moved, inbox=True, status=True))
    return describe_profile(service, desk.settings.profile(name))


def _movable(service: Service, name: str, verb: str) -> Profile:
    if name == DEFAULT_PROFILE:
        raise Problem(f"The default profile can't be {verb}.", "It is the one that commands use unless told otherwise.")
    return service.desk.settings.profile(name)


def _free_name(service: Service, name: str) -> str:
    if name != (usable := free_id(name, lambda _: False)):
        remedy = f'Use lower-case letters, digits and dashes, like "{usable if name.strip() else "work"}".'
        raise Problem(f'"{name}" can\'t name a profile.', remedy, field="name")
    if name in service.desk.home.profile_names():
        raise Problem(f'There is a profile "{name}" already.', "Choose another name.", field="name")
    return name
