"""What carries whole messages between a client and the daemon: a Unix socket, or a named pipe on Windows."""

import multiprocessing.connection
import socket
import sys
import threading
from contextlib import suppress
from typing import Any, Protocol

_FAMILY = "AF_PIPE" if sys.platform == "win32" else "AF_UNIX"


class Transport(Protocol):
    """One thread receives, while any may send. Once the other end has gone, both raise OSError."""

    def send(self, message: bytes) -> None: ...

    def receive(self, most_bytes: int | None = None) -> bytes: ...

    def has_message(self, within_seconds: float) -> bool: ...

    def hang_up(self) -> None:
        """For any thread. Those that wait to send or to receive get OSError."""

    def close(self) -> None:
        """For the thread that receives."""


class LocalTransport:
    """On Windows, multiprocessing opens pipes for overlapped I/O, so a read that waits doesn't hold up a write."""

    def __init__(self, connection: Any) -> None:  # a socket's and a pipe's have no common public type
        self._connection = connection
        self._sending = threading.Lock()
        self._closing = threading.Lock()

    def send(self, message: bytes) -> None:
        with self._sending:
            self._connection.send_bytes(message)

    def receive(self, most_bytes: int | None = None) -> bytes:
        try:
            message: bytes = self._connection.recv_bytes(most_bytes)
        except EOFError:
            raise ConnectionResetError from None
        return message

    def has_message(self, within_seconds: float) -> bool:
        return bool(self._connection.poll(within_seconds))

    def hang_up(self) -> None:
        with self._closing, suppress(OSError):
            if sys.platform == "win32":
                self._connection.close()  # a pipe has no shutdown, but closing it ends what waits on it
            else:
                with socket.fromfd(self._connection.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as duplicate:
                    duplicate.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        # A send that was under way must not write to the next file that gets this descriptor.
        with self._sending, self._closing:
            self._connection.close()


class LocalListener:
    def __init__(self, address: str) -> None:
        self._listener = multiprocessing.connection.Listener(address, _FAMILY, backlog=128)

    def accept(self) -> Transport:
        return LocalTransport(self._listener.accept())


def connect_locally(address: str) -> Transport:
    return LocalTransport(multiprocessing.connection.Client(address, _FAMILY))
