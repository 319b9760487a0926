"""Lets many threads make requests over one connection, and hands each its own answer."""

from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from nightdesk.protocol.client import Client, ConnectionLost, NotAnswering, answer_in
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.request import Request
from nightdesk.protocol.wire import RpcResponse


class _CancelWanted:
    pass


class Ticket:
    """One request, from when it is asked until it is answered."""

    def __init__(self, request: Request[Any]) -> None:
        self.request = request
        self.cancelled = False
        self.mailbox: SimpleQueue[RpcResponse | ConnectionLost | _CancelWanted] = SimpleQueue()

    def cancel(self) -> None:
        """Never blocks: the thread that waits for the answer tells the daemon."""
        self.cancelled = True
        self.mailbox.put(_CancelWanted())


class Exchange:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._unanswered: dict[object, Ticket] = {}

    def call(self, ticket: Ticket, patience: float | None) -> Any:
        """Waits for the answer to a cancelled request too, so that the next one can't overtake it."""
        request_id = self._client.new_id()
        self._unanswered[request_id] = ticket
        try:
            self._client.send(request_id, ticket.request)
            while isinstance(message := ticket.mailbox.get(timeout=patience), _CancelWanted):
                self._client.cancel(request_id)
        except Empty:
            self._client.cancel(request_id)
            raise NotAnswering from None
        finally:
            del self._unanswered[request_id]
        if isinstance(message, ConnectionLost):
            raise message
        return answer_in(message, ticket.request)

    def deliver(self, on_change: Callable[[Changed], object]) -> None:
        """Hands out what arrives, until it raises ConnectionLost."""
        try:
            while True:
                message = self._client.receive()
                if isinstance(message, Changed):
                    on_change(message)
                elif ticket := self._unanswered.get(message.id):
                    ticket.mailbox.put(message)
        finally:
            self._client.close()  # first, so that a request that comes too late for the loop below fails to send
            for ticket in self._unanswered.copy().values():
                ticket.mailbox.put(ConnectionLost())

    def hang_up(self) -> None:
        self._client.hang_up()
