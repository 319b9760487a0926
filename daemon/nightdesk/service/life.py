"""What requests may know and ask of the daemon's process."""

from typing import Protocol

from nightdesk.protocol.daemon import Owner


class Life(Protocol):
    owner: Owner
    stopping: bool

    @property
    def has_app(self) -> bool: ...

    @property
    def is_supervised(self) -> bool:
        """Whether it is restarted after a crash."""

    def stop(self, *, wait_for_runs: bool = False) -> None: ...
