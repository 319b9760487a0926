"""Takes a request to its handler."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from nightdesk.api.requests import Answer, Request
from nightdesk.api.service import editing, inbox, listing, profiles, providers, runs, status  # noqa: F401
from nightdesk.api.service.state import HANDLERS, Service
from nightdesk.errors import UserError, from_os_error

REQUESTS = tuple(HANDLERS)


def handle(service: Service, request: Request[Answer]) -> Answer:
    with explained():
        return cast(Answer, HANDLERS[type(request)](service, request))


@contextmanager
def explained() -> Iterator[None]:
    """Trouble with the disk is the user's to put right, so it gets a cause and a remedy."""
    try:
        yield
    except OSError as error:
        raise from_os_error(error, "use a file") from error
    except sqlite3.OperationalError as error:
        raise UserError(f"The database failed: {error}.", "Check the free disk space and the permissions.") from error
