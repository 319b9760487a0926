"""Lets a request that waits, such as one that follows a run, be called off by the client that made it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(Exception):
    pass


class Cancellation:
    """One request's."""

    def __init__(self) -> None:
        self.cancelled = False
        self.waiting_on: threading.Condition | None = None

    @contextmanager
    def applied(self) -> Iterator[None]:
        """To the waits of this thread."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def cancel(self) -> None:
        self.cancelled = True
        if condition := self.waiting_on:
            with condition:
                condition.notify_all()


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def wait_for(condition: threading.Condition, is_ready: Callable[[], bool]) -> None:
    """Like Condition.wait_for, but raises Cancelled if this thread's request is called off."""
    request = _current.get() or Cancellation()
    request.waiting_on = condition
    condition.wait_for(lambda: is_ready() or request.cancelled)
    if request.cancelled:
        raise Cancelled
