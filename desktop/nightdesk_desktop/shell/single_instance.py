"""One app for each data folder. A second launch raises the first."""

import hashlib
import os
import time
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

_PATIENCE_SECONDS = 5


class SingleInstance(QObject):
    asked_to_open = Signal(object)
    """With an inbox item's id, or None."""

    asked_to_quit = Signal()

    def __init__(self, data_folder: Path) -> None:
        super().__init__()
        self._name = f"nightdesk-app-{hashlib.sha256(os.fsencode(data_folder)).hexdigest()[:16]}"
        self._lock = QLockFile(str(data_folder / "app.lock"))
        self._lock.setStaleLockTime(0)  # a lock never expires by age, only when its process ends
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._hear)

    def claim(self) -> bool:
        if not self._lock.tryLock(0):
            return False
        QLocalServer.removeServer(self._name)
        self._server.listen(self._name)
        return True

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def end_first(self) -> bool:
        """Asks the running app to quit, and waits until it has."""
        return self._tell_first("quit") and self._lock.tryLock(_PATIENCE_SECONDS * 1000)

    def ask_first_to_open(self, item: int | None) -> bool:
        return self._tell_first("" if item is None else str(item))

    def _tell_first(self, words: str) -> bool:
        socket, deadline = QLocalSocket(self), time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            socket.connectToServer(self._name)
            if socket.waitForConnected(500):
                socket.write(f"{words}\n".encode())
                return socket.waitForBytesWritten(1000)
            time.sleep(0.05)  # the first app may not be listening yet
        return False

    def _hear(self) -> None:
        socket = self._server.nextPendingConnection()

        def read() -> None:
            line = bytes(socket.readLine(32).data()).strip()
            if line == b"quit":
                self.asked_to_quit.emit()
            else:
                self.asked_to_open.emit(int(line) if line.isdigit() else None)

        socket.readyRead.connect(read)
        socket.disconnected.connect(socket.deleteLater)
