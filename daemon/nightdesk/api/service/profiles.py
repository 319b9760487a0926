"""A profile's settings, and the jobs that a change of its default model affects."""

from pathlib import Path

from msgspec.structs import asdict, replace

from nightdesk.api.requests import EditProfile, ListProfiles, SettleDrift
from nightdesk.api.service.editing import rewrite
from nightdesk.api.service.state import Service, handles
from nightdesk.api.views import ProfileInfo
from nightdesk.errors import UserError
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.fields import convert
from nightdesk.profiles.settings import Profile
from nightdesk.runs.model_access import default_model, has_drifted
from nightdesk.sandbox.grants import Grant, check_grant
from nightdesk.store.changes import Changed

# These are written like the job key that each is mapped to.
_READ_LIKE = {
    "mode": "mode",
    "monthly_budget": "monthly_budget",
    "monthly_tokens": "repeat",
    "allow_agent_scheduling": "delegate",
}


@handles
def list_profiles(service: Service, request: ListProfiles) -> list[ProfileInfo]:
    return [_info(service, service.desk.settings.profile(name)) for name in service.desk.home.profile_names()]


@handles
def edit_profile(service: Service, request: EditProfile) -> ProfileInfo:
    desk = service.desk
    profile = desk.settings.profile(request.name)
    if request.provider:
        desk.settings.provider(request.provider)
    if request.workspace:
        folder = Path(request.workspace).expanduser()
        if not folder.is_absolute() or not folder.is_dir():
            cause = f'"{request.workspace}" is not the full path of a folder.'
            raise UserError(cause, "Choose one that exists.", field="workspace")
        check_grant(Grant(folder, True, "workspace"), desk.home, profile.folder)
    given = {key: text for key, text in asdict(request).items() if key != "name" and text is not None}
    values = {key: convert(_READ_LIKE.get(key, "name"), text) for key, text in given.items()}
    with desk.database.transaction():
        desk.take_snapshots()
        profile.file.change({(key,): str(value) if isinstance(value, str) else value for key, value in values.items()})
        desk.take_snapshots()
        for entry in _entries(service, profile):
            if entry.state.alerted and entry.job and entry.job.kind == "agent":
                desk.alert(entry, None)  # its next run says whether it is still blocked
            desk.changes.publish(Changed(jobs={entry.uid}))
        desk.changes.publish(Changed(status=True))
    return _info(service, profile)


@handles
def settle_drift(service: Service, request: SettleDrift) -> list[str]:
    desk = service.desk
    with desk.lock:
        chosen = service.find(request.job, request.profile) if request.job else None
        profile = chosen.profile if chosen else desk.settings.profile(request.profile)
        entries = [entry for entry in _drifted(service, profile) if chosen in (None, entry)]
        for entry in entries:
            assert entry.state.snapshot
            if request.choice == "keep":
                rewrite(desk, entry, dict(zip(("provider", "model"), entry.state.snapshot, strict=True)))
            else:
                desk.catalog.save(entry, replace(entry.state, snapshot=default_model(profile)))
                desk.alert(entry, None)
                desk.changed(entry)
    return [entry.id for entry in entries]


def _entries(service: Service, profile: Profile) -> list[Entry]:
    with service.desk.lock:
        return [entry for entry in service.desk.catalog.entries() if entry.profile is profile]


def _drifted(service: Service, profile: Profile) -> list[Entry]:
    return [entry for entry in _entries(service, profile) if entry.job and has_drifted(entry.job, profile, entry.state)]


def _info(service: Service, profile: Profile) -> ProfileInfo:
    own = profile.file.read()
    return ProfileInfo(
        profile.name,
        own.provider,
        own.model,
        own.mode,
        str(profile.workspace()),
        str(profile.folder.root),
        own.jobs_model,
        own.monthly_budget,
        own.monthly_tokens,
        own.allow_agent_scheduling,
        [entry.id for entry in _drifted(service, profile)],
    )
