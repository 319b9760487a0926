"""Takes a request to its handler."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pkgutil import iter_modules
from typing import cast

from nightdesk.protocol.problems import Code, Fix, Problem, Remedy, from_os_error
from nightdesk.protocol.request import Answer, Request
from nightdesk.service.state import HANDLERS, Service
from nightdesk.store.database import is_damage

# Importing a module registers its handlers.
for _module in iter_modules([os.path.dirname(__file__)]):
    import_module(f"{__package__}.{_module.name}")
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
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            advice = "Nightdesk goes back to the last backup when it starts."
            raise Problem("The database is damaged.", advice, Remedy(Fix.START_DAEMON), code=Code.DISK) from error
        raise Problem(f"The database failed: {error}.", "Check the free disk space and the permissions.") from error
