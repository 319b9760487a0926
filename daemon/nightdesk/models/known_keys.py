"""Every provider key that the daemon can read, so that none shows in any job's output."""

import logging
import time
from contextlib import suppress

from nightdesk.models.choice import read_key, read_secret
from nightdesk.profiles.settings import Settings
from nightdesk.protocol.problems import Problem
from nightdesk.system.capture import Redactor

_ASK_AGAIN_SECONDS = 60


class KnownKeys(logging.Formatter):
    """It also formats the log, which must hold none of them either."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._settings = settings
        self._values: set[str] = set()
        self._next_look: dict[str, float] = {}

    def add(self, *values: str) -> None:
        self._values.update(values)  # in place, so that two threads lose neither's key

    def secret(self, name: str) -> str:
        """From the keyring. From now on it is redacted too."""
        self.add(value := read_secret(self._settings.home, name))
        return value

    def values(self) -> list[str]:
        """The keyring is asked once for each provider, and again later if it could not answer."""
        for name in self._settings.config_or_defaults().providers:
            if time.monotonic() >= self._next_look.get(name, 0):
                next_look = time.monotonic() + _ASK_AGAIN_SECONDS
                with suppress(Problem):
                    provider = self._settings.provider(name)
                    self.add(read_key(self._settings.home, provider) if provider.key != "missing" else "")
                    next_look = float("inf")
                self._next_look[name] = next_look
        return list(self._values)

    def redactor(self) -> Redactor:
        """For those that are known already: it never waits for the keyring."""
        return Redactor(self._values.copy())

    def look_again(self) -> None:
        self._next_look = {}

    def format(self, record: logging.LogRecord) -> str:
        return self.redactor().text(super().format(record))
