"""Serves one request in the caller's own process, when no daemon runs."""

from contextlib import closing

from nightdesk.protocol.request import Answer, Request, Requires
from nightdesk.runs.desk import Desk
from nightdesk.service.dispatch import explained, handle
from nightdesk.service.state import Service
from nightdesk.system.paths import Home


def serve_without_daemon(home: Home, request: Request[Answer]) -> Answer:
    """For a request that writes, the caller holds the data folder's lock."""
    with explained(), closing(Desk(home, owner=request.needs is Requires.LOCK)) as desk:
        return handle(Service(desk), request)
