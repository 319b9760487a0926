"""The app's line to the daemon. Nothing here blocks the GUI thread."""

import enum
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import Any, NamedTuple

from PySide6.QtCore import QFileSystemWatcher, QObject, Signal
from shiboken6 import isValid

from nightdesk.protocol.client import PATIENCE_SECONDS, Client, NotAnswering, NotRunning, OtherVersion
from nightdesk.protocol.daemon import GetStatus, Owner, Subscribe
from nightdesk.protocol.launch import start_daemon
from nightdesk.protocol.problems import Problem, from_os_error
from nightdesk.protocol.request import Answer, Request
from nightdesk.system.paths import DEFAULT_PROFILE, Home
from nightdesk_desktop.words import for_app

_RESTARTS_A_MINUTE = 3


class Health(enum.Enum):
    CONNECTING = enum.auto()
    UP = enum.auto()
    DOWN = enum.auto()
    NOT_ANSWERING = enum.auto()
    OTHER_VERSION = enum.auto()


class _Waiting(NamedTuple):
    then: Callable[[Any], object] | None
    failed: Callable[[Problem], object] | None
    asker: QObject | None


class Link(QObject):
    changed = Signal(object)
    health_changed = Signal()
    failed = Signal(object)
    """A request failed, and its asker named no handler."""

    _answered = Signal(int, object)
    _attached = Signal()
    _detached = Signal(object)

    def __init__(self, home: Home, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.home = home
        self.health = Health.CONNECTING
        self.trouble: Problem | None = None
        self.owner = Owner.APP
        self.profile = DEFAULT_PROFILE
        """The one that the window shows."""
        self._tickets = count()
        self._waiting: dict[int, _Waiting] = {}
        self._latest: dict[Hashable, int] = {}
        self._queue: SimpleQueue[tuple[int, Request[Any]] | None] = SimpleQueue()
        self._subscription: Client | None = None
        self._attaching = self._try_again = self._start_next = self._closed = False
        self._restarts: list[float] = []
        self._answered.connect(self._hand_over)
        self._attached.connect(lambda: self._set_health(Health.UP))
        self._detached.connect(self._on_detached)
        # A daemon that starts writes its endpoint into the data folder.
        home.create()
        self._folder = QFileSystemWatcher([str(home.root)], self)
        self._folder.directoryChanged.connect(self._on_folder_changed)
        threading.Thread(target=self._serve_queue, daemon=True).start()

    def ask(
        self,
        request: Request[Answer],
        then: Callable[[Answer], object] | None = None,
        *,
        failed: Callable[[Problem], object] | None = None,
        asker: QObject | None = None,
        topic: Hashable = None,
        slow: bool = False,
    ) -> None:
        """Requests are served in order, but a `slow` one holds up no other.

        The answer is dropped if the `asker` has been deleted, or a later request has the same `topic`.
        """
        ticket = next(self._tickets)
        self._waiting[ticket] = _Waiting(then, failed, asker)
        if topic is not None:
            self.drop(topic)
            self._latest[topic] = ticket
        if slow:
            threading.Thread(target=self._serve, args=(ticket, request, None), daemon=True).start()
        else:
            self._queue.put((ticket, request))

    def load(self, request: Request[Answer], then: Callable[[Answer], object], topic: Hashable) -> None:
        """For what a view shows. It loads again when the daemon is back, so a failure needs no message."""
        self.ask(request, then, failed=lambda _: None, topic=topic)

    def drop(self, topic: Hashable) -> None:
        self._waiting.pop(self._latest.pop(topic, -1), None)

    def start(self) -> None:
        """Attaches to the running daemon, or starts the app's own."""
        self._attach(may_start=True)

    def restart(self) -> None:
        def stop() -> None:
            with suppress(Problem), Client(self.home, any_version=True) as client:
                client.stop_daemon(wait_for_runs=True)

        self._attach(may_start=True, first=stop)

    def close(self) -> None:
        self._closed = True
        self._waiting.clear()
        self._queue.put(None)
        if self._subscription:
            self._subscription.unsubscribe()

    def _attach(self, *, may_start: bool, first: Callable[[], None] = lambda: None) -> None:
        if self._attaching:
            self._try_again, self._start_next = True, self._start_next or may_start
        elif not self._closed:
            self._attaching, self._try_again, self._start_next = True, False, False
            if may_start:
                self._set_health(Health.CONNECTING)
            threading.Thread(target=self._listen, args=(may_start, first), daemon=True).start()

    def _listen(self, may_start: bool, first: Callable[[], None]) -> None:
        try:
            first()
            try:
                client = Client(self.home)
            except NotRunning:
                if not may_start:
                    raise
                start_daemon(self.home, Owner.APP)
                client = Client(self.home)
            with client:
                client.call(Subscribe(app=True), PATIENCE_SECONDS)
                self._subscription = client
                self._attached.emit()
                while not self._closed:
                    change = client.next_change()
                    if not self._closed:  # the wait may outlast this object
                        self.changed.emit(change)
        except (Problem, OSError) as error:
            if not self._closed:
                self._detached.emit(from_os_error(error, "start the daemon") if isinstance(error, OSError) else error)

    def _on_detached(self, error: Problem) -> None:
        was_attached, self._subscription, self._attaching = self._subscription is not None, None, False
        health = {OtherVersion: Health.OTHER_VERSION, NotAnswering: Health.NOT_ANSWERING}.get(type(error), Health.DOWN)
        self._set_health(health, error)
        # A daemon that was asked to stop removes its endpoint, and stays stopped.
        crashed = was_attached and self.home.endpoint.exists()
        self._restarts = [at for at in self._restarts if time.monotonic() - at < 60]
        if crashed and self.owner is Owner.APP and len(self._restarts) < _RESTARTS_A_MINUTE:
            self._restarts.append(time.monotonic())
            self._attach(may_start=True)
        elif self._try_again or was_attached or health is Health.NOT_ANSWERING:
            self._attach(may_start=self._start_next)

    def _on_folder_changed(self) -> None:
        if self.health is not Health.UP:
            self._attach(may_start=False)

    def _set_health(self, health: Health, trouble: Problem | None = None) -> None:
        if (health, str(trouble)) != (self.health, str(self.trouble)):
            self.health, self.trouble = health, trouble
            self.health_changed.emit()

    def _serve_queue(self) -> None:
        while asked := self._queue.get():
            if asked[0] in self._waiting:
                self._serve(*asked, PATIENCE_SECONDS)

    def _serve(self, ticket: int, request: Request[Any], patience: float | None) -> None:
        try:
            with Client(self.home) as client:
                answer = client.call(request, patience)
        except Problem as error:
            answer = error
        if not self._closed:
            self._answered.emit(ticket, _Box(answer))

    def _hand_over(self, ticket: int, box: "_Box") -> None:
        if self._subscription and isinstance(box.value, NotAnswering):
            self._set_health(Health.NOT_ANSWERING, box.value)
            self.load(GetStatus(), lambda _: None, "ping")
        elif self._subscription and self.health is Health.NOT_ANSWERING:
            self._set_health(Health.UP)
        waiting = self._waiting.pop(ticket, None)
        if waiting is None or (waiting.asker is not None and not isValid(waiting.asker)):
            return
        if isinstance(error := box.value, Problem):
            worded = Problem(for_app(error.cause), for_app(error.advice), field=error.field)
            (waiting.failed or self.failed.emit)(worded)
        elif waiting.then:
            waiting.then(box.value)


class _Box:
    """Keeps Qt from converting an answer, such as a long list, on its way between threads."""

    def __init__(self, value: Any) -> None:
        self.value = value
