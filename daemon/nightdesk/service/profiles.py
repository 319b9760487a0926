"""A profile's settings, and the jobs that a change of its default model affects."""

from pathlib import Path

from msgspec.structs import asdict, replace

from nightdesk.jobs.built_in import dream_schedule
from nightdesk.jobs.entry import Entry
from nightdesk.models.choice import default_model, has_drifted, split_model
from nightdesk.profiles.settings import Profile, ProfileSettings
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.job_fields import convert
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.profiles import EditProfile, ListProfiles, ProfileInfo, SettleDrift
from nightdesk.sandbox.grants import Grant, check_grant
from nightdesk.schedules.parse import parse_future
from nightdesk.service.editing import rewrite
from nightdesk.service.state import Service, handles
from nightdesk.system.clock import local_zone, now
from nightdesk.system.paths import DREAM_ID

# These are written like the job key that each is mapped to.
_READ_LIKE = {
    "mode": "mode",
    "monthly_budget": "monthly_budget",
    "monthly_tokens": "repeat",
    **dict.fromkeys(("allow_agent_scheduling", "scheduling", "review_proposals"), "delegate"),
}


@handles
def list_profiles(service: Service, request: ListProfiles) -> list[ProfileInfo]:
    return [describe_profile(service, profile) for profile in service.desk.settings.profiles()]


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
            raise Problem(cause, "Choose one that exists. Its path may start with ~/.", field="workspace")
        check_grant(Grant(folder, True, "workspace"), desk.home, profile.folder)
    given = {key: text for key, text in asdict(request).items() if key != "name" and text is not None}
    values = {key: _read(key, text) if text else None for key, text in given.items()}
    if request.dream_at and (schedule := dream_schedule(request.dream_at)):
        try:
            parse_future(schedule, local_zone(), now())
        except Problem:
            raise Problem(f'"{request.dream_at}" is not a time of day.', "Write it like 03:00, or off.") from None
    if request.dream_model:
        provider, model = split_model(request.dream_model, profile.file.read().provider, desk.settings)
        values["dream_model"] = f"{desk.settings.provider(provider or '').name}/{model}"
    with desk.database.transaction():
        desk.take_snapshots()
        profile.file.change({(key,): str(value) if isinstance(value, str) else value for key, value in values.items()})
        desk.take_snapshots()
        desk.catalog.refresh(profile, DREAM_ID)
        service.unblock_agents(entries := _entries(service, profile))
        desk.changes.publish(Changed(jobs={entry.uid for entry in entries}, status=True))
    return describe_profile(service, profile)


@handles
def settle_drift(service: Service, request: SettleDrift) -> list[str]:
    desk = service.desk
    with desk.lock:
        chosen = service.find(request.job, request.profile) if request.job else None
        profile = chosen.profile if chosen else desk.settings.profile(request.profile)
        entries = [entry for entry in _drifted(service, profile) if chosen in (None, entry)]
        for entry in entries:
            assert entry.state.snapshot
            if request.choice == "keep" and entry.is_dream:
                profile.file.change({("dream_model",): "/".join(entry.state.snapshot)})
                desk.catalog.refresh(profile, DREAM_ID)
            elif request.choice == "keep":
                rewrite(desk, entry, dict(zip(("provider", "model"), entry.state.snapshot, strict=True)))
            else:
                desk.catalog.save(entry, replace(entry.state, snapshot=default_model(profile)))
                desk.alert(entry, None)
                desk.changed(entry)
    return [entry.id for entry in entries]


def _entries(service: Service, profile: Profile) -> list[Entry]:
    with service.desk.lock:
        return [entry for entry in service.desk.catalog.entries(built_in=True) if entry.profile is profile]


def _drifted(service: Service, profile: Profile) -> list[Entry]:
    return [
        entry
        for entry in _entries(service, profile)
        if entry.job and not entry.is_chat and has_drifted(entry.job, profile, entry.state)
    ]


def describe_profile(service: Service, profile: Profile) -> ProfileInfo:
    """A broken profile is still listed, or it could be neither found nor removed."""
    own, workspace, drifted, problem = ProfileSettings(), profile.folder.workspace, [], None
    try:
        own, workspace, drifted = profile.file.read(), profile.workspace(), _drifted(service, profile)
    except Problem as error:
        problem = str(error)
    settings = {key: value for key, value in asdict(own).items() if key in ProfileInfo.__struct_fields__}
    settings["workspace"] = str(workspace)
    return ProfileInfo(
        **settings,
        name=profile.name,
        path=str(profile.folder.root),
        problem=problem,
        drifted=[entry.id for entry in drifted],
    )


def _read(key: str, text: str) -> object:
    like = _READ_LIKE.get(key, "name")
    try:
        return convert(like, text)
    except Problem as error:
        raise Problem(error.cause.replace(like, key, 1), error.advice, field=key) from None
