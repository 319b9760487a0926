"""Turns a profile's MCP settings into what a worker needs to reach each server."""

from functools import cache, partial

from nightdesk.agent.messages import ToolServer
from nightdesk.jobs.catalog import Catalog
from nightdesk.models.known_keys import KnownKeys
from nightdesk.profiles.settings import Profile, Settings
from nightdesk.protocol.profiles import McpServer
from nightdesk.sandbox.grants import Grant, reach_of
from nightdesk.sandbox.reach import Sandbox
from nightdesk.workspace.access import exposed_folders, server_grants


class McpServers:
    def __init__(self, settings: Settings, catalog: Catalog, keys: KnownKeys, sandbox: Sandbox) -> None:
        self._settings, self._catalog, self._keys, self._sandbox = settings, catalog, keys, sandbox

    def prepare(self, profile: Profile, name: str, server: McpServer) -> ToolServer:
        """A stdio server gets the reach that its own settings declare, not the job's."""
        if server.url:
            return ToolServer(name, url=server.url, token=self._keys.secret(server.token) if server.token else "")
        self._sandbox.check()
        scripts = Grant(profile.folder.scripts, False, "mcp")
        exposed = cache(partial(exposed_folders, self._catalog, self._settings))
        grants = [scripts, *server_grants(server)]
        reach = reach_of(scripts.path, grants, exposed, self._settings.home, network=server.network)
        secrets = {secret: self._keys.secret(secret) for secret in server.secrets}
        return ToolServer(name, server.command, reach, server.env | secrets)

    def secrets(self) -> tuple[str, ...]:
        """To redact from what a server says."""
        return tuple(self._keys.values())
