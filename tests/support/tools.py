"""Giving a model tools, and reading what its calls returned."""

import shutil
import sys
from pathlib import Path

from nightdesk.protocol.runs import GetTranscript

SERVER = Path(__file__).with_name("mcp_server.py")


def add_stdio(lab, *flags, arguments=""):
    """Adds the MCP server "shop"."""
    shutil.copy(SERVER, lab.profile.scripts)
    lab.cli("mcp", "add", "shop", "--command", f"{sys.executable} mcp_server.py {arguments}", *flags)


def results(lab, run):
    return [(step.failed, step.text) for step in lab.call(GetTranscript(run.id)) if step.kind == "result"]
