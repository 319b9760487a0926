"""For a client's forms: choices in the words that the daemon reads, and typed text in the shape that it takes."""

from typing import Any

from nightdesk.protocol.profiles import McpServer
from nightdesk.schedules.words import WEEKDAYS, ordinal
from nightdesk.system.processes import split_command

_DAYS_IN_EVERY_MONTH = 28


def days_of_the_week() -> list[str]:
    return list(WEEKDAYS)


def days_of_the_month() -> list[str]:
    return [*map(ordinal, range(1, _DAYS_IN_EVERY_MONTH + 1)), "last day"]


def mcp_server_started_by(command_line: str, **settings: Any) -> McpServer:
    """Raises ValueError if a quote is left open."""
    return McpServer(tuple(split_command(command_line)), **settings)
