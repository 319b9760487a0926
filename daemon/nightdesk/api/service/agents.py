"""What agent jobs have beyond their keys: notepads, spending, MCP servers and skills."""

import re
from datetime import timedelta

import msgspec

from nightdesk.api import setup_requests
from nightdesk.api.service.state import Service, handles
from nightdesk.api.views import SkillInfo, Tools, Usage
from nightdesk.errors import UserError, did_you_mean
from nightdesk.profiles.skills import load_skill, skill_names
from nightdesk.runs.access import server_grants
from nightdesk.runs.spending import today
from nightdesk.sandbox.grants import check_grant
from nightdesk.store.changes import Changed


@handles
def read_notepad(service: Service, request: setup_requests.ReadNotepad) -> dict[str, str]:
    return service.desk.notepads.read(service.find(request.job, request.profile).uid)


@handles
def write_notepad(service: Service, request: setup_requests.WriteNotepad) -> None:
    service.desk.notepads.write(service.find(request.job, request.profile).uid, request.key, request.value)


@handles
def get_usage(service: Service, request: setup_requests.GetUsage) -> Usage:
    profile, spending = service.desk.settings.profile(request.profile), service.desk.spending
    settings, (cost, tokens) = profile.file.read(), spending.this_month(profile.name)
    since = today() - timedelta(days=min(request.days, 36_500) - 1)
    return Usage(spending.by_day(profile.name, since), cost, settings.monthly_budget, tokens, settings.monthly_tokens)


@handles
def list_tools(service: Service, request: setup_requests.ListTools) -> Tools:
    profile, skills = service.desk.settings.profile(request.profile), []
    for name in skill_names(profile.folder):
        try:
            skills.append(SkillInfo(name, load_skill(profile.folder, name).description))
        except UserError as error:
            skills.append(SkillInfo(name, str(error)))
    return Tools(profile.file.read().mcp, skills, str(profile.folder.skills))


@handles
def set_mcp_server(service: Service, request: setup_requests.SetMcpServer) -> None:
    desk, name, server = service.desk, request.name, request.server
    profile = desk.settings.profile(request.profile)
    if server is None and name not in (known := profile.file.read().mcp):
        raise UserError(f'There is no MCP server "{name}".', did_you_mean(name, known) or "See: nightdesk mcp list")
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,23}", name):
        raise UserError(f'"{name}" can\'t name a server.', "Use up to 24 lower-case letters, digits and dashes.")
    for grant in server_grants(server) if server else ():
        check_grant(grant, desk.home, profile.folder)
    with desk.lock:
        profile.file.change({("mcp", name): server and msgspec.json.decode(msgspec.json.encode(server))})
    desk.changes.publish(Changed(status=True))
