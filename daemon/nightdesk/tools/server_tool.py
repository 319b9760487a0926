"""Any tool of an MCP server. The worker holds the connection, so it makes the call."""

import subprocess
from collections.abc import Iterable
from typing import Any

from nightdesk.agent.messages import GoAhead, Ruling, ServerCall, ToolServer, encode
from nightdesk.jobs.entry import Entry
from nightdesk.profiles.policy import MCP, Verdict
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Problem
from nightdesk.system.processes import ask_child
from nightdesk.tools.actions import Effect
from nightdesk.tools.tool import Tool, ToolCall, Toolkit, ToolRun
from nightdesk.workspace.undo.calls import Scope

_APPLY_SECONDS = 300
ServerArguments = dict[str, Any]


class MayHaveActed(Problem):
    pass


class ServerTool(Tool[ServerArguments]):
    category = MCP

    def __init__(self, name: str, *, read_only: bool) -> None:
        self.name, self._read_only = name, read_only

    def parse(self, given: dict[str, Any]) -> ServerArguments:
        """The server checks them."""
        return given

    def verdict(self, run: ToolRun) -> Verdict:
        return run.access.policy.verdict(MCP, self.name, read_only=self._read_only)

    def is_staged_in_a_dry_run(self, call: ToolCall[ServerArguments]) -> bool:
        return not self._read_only

    def scope(self, call: ToolCall[ServerArguments], run: ToolRun) -> Scope:
        return self._scope_among(run.servers)

    def scope_when_applied(self, effect: Effect, entry: Entry, kit: Toolkit) -> Scope:
        return self._scope_among(self._servers(entry, kit))

    def act(self, call: ToolCall[ServerArguments], run: ToolRun) -> Ruling:
        run.writes.may_be_any = True
        writable = [folder for server in run.servers if server.reach for folder in server.reach.write]
        run.until_call_ends.enter_context(run.kit.guards.during_call(run.id, run.subject.name, writable, run.notes))
        return GoAhead()

    def apply(self, effect: Effect, entry: Entry, job: Job, kit: Toolkit) -> None:
        order = encode(ServerCall(self._servers(entry, kit), self.name, effect.arguments, kit.servers.secrets()))
        try:
            code, complaint = ask_child("nightdesk.agent.mcp_client", order, _APPLY_SECONDS)
        except subprocess.TimeoutExpired:
            raise MayHaveActed(f"{self.name} gave no answer in time.", "Check whether it acted.") from None
        if code:
            raise Problem(f"{self.name} failed. {complaint.decode(errors='replace')}")

    def _servers(self, entry: Entry, kit: Toolkit) -> tuple[ToolServer, ...]:
        own = [named for named in entry.profile.file.read().mcp.items() if self.name.startswith(f"{named[0]}_")]
        return tuple(kit.servers.prepare(entry.profile, name, server) for name, server in own)

    def _scope_among(self, servers: Iterable[ToolServer]) -> Scope:
        return Scope.of(
            *(server.reach for server in servers if server.reach and self.name.startswith(f"{server.name}_"))
        )
