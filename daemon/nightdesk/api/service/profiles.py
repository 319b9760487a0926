"""A profile's settings."""

from pathlib import Path

from nightdesk.api.requests import EditProfile, ListProfiles
from nightdesk.api.service.state import Service, handles
from nightdesk.api.views import ProfileInfo
from nightdesk.errors import UserError
from nightdesk.jobs.fields import as_typed, convert
from nightdesk.profiles.settings import Profile
from nightdesk.sandbox.grants import Grant, check_grant
from nightdesk.store.changes import Changed


@handles
def list_profiles(service: Service, request: ListProfiles) -> list[ProfileInfo]:
    return [_info(service.desk.settings.profile(name)) for name in service.desk.home.profile_names()]


@handles
def edit_profile(service: Service, request: EditProfile) -> ProfileInfo:
    desk = service.desk
    profile = desk.settings.profile(request.name)
    if request.provider:
        desk.settings.provider(request.provider)
    if request.workspace:
        folder = Path(request.workspace).expanduser()
        if not folder.is_absolute() or not folder.is_dir():
            raise UserError(
                f'"{request.workspace}" is not the full path of a folder.',
                "Choose one that exists.",
                field="workspace",
            )
        check_grant(Grant(folder, True, "workspace"), desk.home, profile.folder)
    given = {
        "provider": request.provider,
        "model": request.model,
        "mode": request.mode and as_typed(convert("mode", request.mode)),
        "workspace": request.workspace,
    }
    with desk.lock:
        profile.file.change({(key,): str(value).strip() or None for key, value in given.items() if value is not None})
    desk.changes.publish(Changed(status=True))
    return _info(profile)


def _info(profile: Profile) -> ProfileInfo:
    settings = profile.file.read()
    workspace, path = str(profile.workspace()), str(profile.folder.root)
    return ProfileInfo(profile.name, settings.provider, settings.model, settings.mode, workspace, path)
