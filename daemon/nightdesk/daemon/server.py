"""Serves the service on a Unix socket or a named pipe, to clients that know the token."""

import hmac
import logging
import multiprocessing.connection
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from nightdesk import __version__
from nightdesk.daemon.lifetime import Lifetime
from nightdesk.protocol import wire
from nightdesk.protocol.daemon import Hello, ReportWindow, Stop, Subscribe
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.request import Request
from nightdesk.service.dispatch import REQUESTS
from nightdesk.store.changes import Changes, Listener
from nightdesk.system.files import once_free, write_whole
from nightdesk.system.paths import Home

log = logging.getLogger(__name__)

Connection = Any  # a socket's and a pipe's have no common public type
_LONGEST_SOCKET_PATH = 100
_SPARE_PREFIX = "nightdesk-"
_METHODS = {shape.__name__: shape for shape in (*REQUESTS, Hello, Subscribe)}


class Server:
    def __init__(self, home: Home, handle: Callable[[Request[Any]], Any], changes: Changes, life: Lifetime) -> None:
        self._home, self._handle, self._changes, self._life = home, handle, changes, life
        self._token = os.urandom(32).hex()
        _clear_endpoint(self._home)
        address = _address(self._home)
        self._endpoint = wire.Endpoint(address, self._token, self._home.identity())
        self._listener = multiprocessing.connection.Listener(address, wire.FAMILY, backlog=128)
        if sys.platform != "win32":
            os.chmod(address, 0o600)
        write_whole(self._home.endpoint, msgspec.json.encode(self._endpoint))
        threading.Thread(target=self._accept, name="server", daemon=True).start()

    def close(self) -> None:
        _remove_spare_socket(self._home, self._endpoint.address)
        with suppress(OSError):  # the folder may be gone or read-only
            if self._home.identity() == self._endpoint.folder:
                _clear_endpoint(self._home)

    def _accept(self) -> None:
        while True:
            try:
                threading.Thread(target=self._serve, args=(self._listener.accept(),), daemon=True).start()
            except (OSError, RuntimeError) as error:
                log.error("A client could not be accepted: %s", error)
                time.sleep(1)

    def _serve(self, connection: Connection) -> None:
        version: str | None = None
        with connection, suppress(OSError, EOFError):
            while True:
                data, call = connection.recv_bytes(wire.MAX_REQUEST_BYTES if version else 1000), None
                try:
                    call = msgspec.json.decode(data, type=wire.RpcRequest)
                    request: Request[Any] = msgspec.json.decode(call.params, type=_METHODS[call.method])
                except (KeyError, Problem, ValueError, RecursionError, msgspec.DecodeError) as error:
                    problem = wire.failure(Problem(f"The request is not valid: {error}."), wire.INVALID_REQUEST)
                    connection.send_bytes(wire.message(id=call and call.id, error=problem))
                    continue
                if isinstance(request, Hello) and hmac.compare_digest(request.token.encode(), self._token.encode()):
                    version = request.version
                    connection.send_bytes(wire.message(id=call.id, result=__version__))
                elif (
                    version is None
                    or isinstance(request, Hello)
                    or (version != __version__ and not isinstance(request, Stop))
                ):
                    refusal = Problem("The daemon needs its token and its own version first.")
                    connection.send_bytes(wire.message(id=call.id, error=wire.failure(refusal)))
                    return None
                elif isinstance(request, Subscribe):
                    return self._push_changes(connection, call, request)
                else:
                    connection.send_bytes(self._answer(call, request))

    def _answer(self, call: wire.RpcRequest, request: Request[Any]) -> bytes:
        try:
            return wire.message(id=call.id, result=self._handle(request))
        except Problem as error:
            return wire.message(id=call.id, error=wire.failure(error))
        except Exception:
            log.exception("%s met a fault", call.method)
            fault = Problem("Nightdesk met a fault of its own.", f"The details are in {self._home.log}.")
            return wire.message(id=call.id, error=wire.failure(fault, wire.INTERNAL_ERROR))

    def _push_changes(self, connection: Connection, call: wire.RpcRequest, request: Subscribe) -> None:
        changes, life = self._changes, self._life
        listener = changes.listen()
        sender = threading.Thread(target=_send_changes, args=(connection, listener), daemon=True)
        if request.app:
            life.app_attached()
        try:
            connection.send_bytes(wire.message(id=call.id, result=None))
            sender.start()
            connection.recv_bytes(1)  # returns when the client unsubscribes, or has gone
        finally:
            changes.forget(listener)
            if request.app:
                life.app_left()
                self._handle(ReportWindow(window_open=False))
            if sender.is_alive():
                sender.join()


def _send_changes(connection: Connection, listener: Listener) -> None:
    with suppress(OSError):
        while news := listener.take():
            connection.send_bytes(wire.message(method="Changed", params=news))


def _address(home: Home) -> str:
    if sys.platform == "win32":
        return rf"\\.\pipe\nightdesk-{os.urandom(16).hex()}"
    if len(os.fsencode(home.root / wire.SOCKET)) <= _LONGEST_SOCKET_PATH:
        return str(home.root / wire.SOCKET)
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    usable = len(runtime) < 60 and os.access(runtime, os.W_OK)
    return os.path.join(tempfile.mkdtemp(prefix=_SPARE_PREFIX, dir=runtime if usable else "/tmp"), wire.SOCKET)


def _clear_endpoint(home: Home) -> None:
    if (endpoint := wire.find_endpoint(home)) and endpoint.folder:
        _remove_spare_socket(home, endpoint.address)
    once_free(lambda: home.endpoint.unlink(missing_ok=True))
    (home.root / wire.SOCKET).unlink(missing_ok=True)


def _remove_spare_socket(home: Home, address: str) -> None:
    spare = Path(address)
    if spare.name == wire.SOCKET and spare.parent.name.startswith(_SPARE_PREFIX) and spare.parent != home.root:
        with suppress(OSError):
            spare.unlink()
            spare.parent.rmdir()
