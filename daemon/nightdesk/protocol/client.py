"""A connection to the daemon. One thread uses it at a time."""

import multiprocessing.connection
from contextlib import suppress
from typing import Self, cast

import msgspec

from nightdesk import __version__
from nightdesk.protocol import wire
from nightdesk.protocol.daemon import Changed, Hello, Stop
from nightdesk.protocol.problems import Code, Fix, Problem, Remedy
from nightdesk.protocol.request import Answer, Request
from nightdesk.system.paths import Home

PATIENCE_SECONDS = 10


class NotRunning(Problem):
    def __init__(self) -> None:
        super().__init__("The daemon is not running.", "", Remedy(Fix.START_DAEMON), code=Code.DAEMON_DOWN)


class ConnectionLost(Problem):
    def __init__(self) -> None:
        super().__init__("The daemon ended before it answered.", "", Remedy(Fix.SHOW_STATUS), code=Code.CONNECTION_LOST)


class NotAnswering(Problem):
    def __init__(self) -> None:
        super().__init__(
            "The daemon is not answering.", "Wait a moment. If it stays so, end its process.", code=Code.NOT_ANSWERING
        )


class OtherVersion(Problem):
    def __init__(self, version: str) -> None:
        super().__init__(
            f"The running daemon is version {version}, and this is {__version__}.",
            "",
            Remedy(Fix.RESTART_DAEMON),
            code=Code.OTHER_VERSION,
        )


class Client:
    def __init__(self, home: Home, *, any_version: bool = False) -> None:
        if (endpoint := wire.find_endpoint(home)) is None:
            raise NotRunning
        try:
            self._connection = multiprocessing.connection.Client(endpoint.address, wire.FAMILY)
        except OSError:
            raise NotRunning from None
        try:
            version = self.call(Hello(endpoint.token, __version__), PATIENCE_SECONDS)
            if version != __version__ and not any_version:
                raise OtherVersion(version)
        except Problem as error:
            self.close()
            # A refused token means that this daemon started after its file was read.
            raise error if isinstance(error, OtherVersion | NotAnswering) else NotRunning() from None

    def call(self, request: Request[Answer], patience: float | None = None) -> Answer:
        data = wire.message(id=1, method=type(request).__name__, params=request)
        if len(data) > wire.MAX_REQUEST_BYTES:
            raise Problem("The request is larger than 8 MB.", "Shorten its text.")
        try:
            self._connection.send_bytes(data)
            if patience is not None and not self._connection.poll(patience):
                self.close()
                raise NotAnswering
            reply = msgspec.json.decode(self._connection.recv_bytes(), type=wire.RpcResponse)
        except (OSError, EOFError):
            raise ConnectionLost from None
        if reply.error:
            raise reply.error.as_error()
        return cast(Answer, msgspec.json.decode(reply.result, type=request.answer_type()))

    def next_change(self) -> Changed:
        """After Subscribe: waits for the daemon's next notification."""
        try:
            call = msgspec.json.decode(self._connection.recv_bytes(), type=wire.RpcRequest)
        except (OSError, EOFError):
            raise ConnectionLost from None
        return msgspec.json.decode(call.params, type=Changed)

    def unsubscribe(self) -> None:
        """May be called from another thread. `next_change` then raises ConnectionLost."""
        with suppress(OSError):
            self._connection.send_bytes(b"")

    def stop_daemon(self, *, wait_for_runs: bool = False) -> None:
        """Returns when its process has let go of the data folder."""
        with suppress(ConnectionLost, OSError, EOFError):
            self.call(Stop(wait_for_runs))
            self._connection.recv_bytes()

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
