"""Calls one MCP tool outside any run: a step of a plan that the user applies."""

import subprocess
from typing import Any

from nightdesk.agent.messages import ServerCall, encode
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Problem
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan, exposed_folders, tool_server
from nightdesk.sandbox.unconfined import Unconfined
from nightdesk.system.processes import ask_child

_APPLY_SECONDS = 300


class MayHaveActed(Problem):
    pass


def call_server_tool(desk: Desk, entry: Entry, tool: str, arguments: dict[str, Any]) -> None:
    plan, configured = Plan(Job(), Unconfined()), entry.profile.file.read().mcp
    names = [name for name in configured if tool.startswith(f"{name}_")]
    servers = [tool_server(desk, entry, plan, name, configured[name], lambda: exposed_folders(desk)) for name in names]
    call = encode(ServerCall(tuple(servers), tool, arguments, tuple(plan.secrets)))
    try:
        code, complaint = ask_child("nightdesk.agent.mcp_tools", call, _APPLY_SECONDS)
    except subprocess.TimeoutExpired:
        raise MayHaveActed(f"{tool} gave no answer in time.", "Check whether it acted.") from None
    if code:
        raise Problem(f"{tool} failed. {complaint.decode(errors='replace')}")
