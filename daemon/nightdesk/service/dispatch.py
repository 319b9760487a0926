"""Takes a request to its handler."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, cast, get_args

from nightdesk.protocol.client import NotRunning
from nightdesk.protocol.problems import Code, Fix, Problem, Remedy, from_os_error
from nightdesk.protocol.request import Answer, Request
from nightdesk.service.handlers import HANDLERS
from nightdesk.store.database import is_damage

# Importing a module registers its handlers.
for _module in iter_modules([os.path.dirname(__file__)]):
    import_module(f"{__package__}.{_module.name}")
REQUESTS = tuple(HANDLERS)


class Service:
    def __init__(self, parts: Mapping[Any, object]) -> None:
        """`parts` has each part under the type that handlers ask for."""
        self._parts = parts

    def handle(self, request: Request[Answer]) -> Answer:
        handler = HANDLERS[type(request)]
        wanted = {name: kind for name, kind in handler.__annotations__.items() if name not in ("request", "return")}
        with explained():
            return cast(Answer, handler(request, **{name: self._part(kind) for name, kind in wanted.items()}))

    def _part(self, kind: Any) -> object:
        if optional := get_args(kind):
            return self._parts.get(optional[0])
        if kind not in self._parts:
            raise NotRunning
        return self._parts[kind]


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
