"""Alerts that belong to no job. Each is raised once, also across restarts, and withdrawn when its cause has gone."""

from collections.abc import Collection

import msgspec

from nightdesk.inbox.items import Inbox
from nightdesk.protocol.health import Finding
from nightdesk.protocol.inbox import ItemKind
from nightdesk.store.database import Database

_FACT = "standing_alerts"


class StandingAlerts:
    def __init__(self, database: Database, inbox: Inbox) -> None:
        self._database = database
        self._inbox = inbox

    def raise_once(self, title: str, finding: Finding) -> None:
        with self._database.transaction():
            items = self._items()
            if finding.problem not in items:
                self._inbox.add(ItemKind.ALERT, title, f"{finding.problem} {finding.remedy}")
                self._store(items | {finding.problem: self._database.read("SELECT max(id) FROM inbox")[0][0]})

    def withdraw_all_but(self, findings: Collection[Finding]) -> None:
        problems = {finding.problem for finding in findings}
        items = self._items()
        if over := [item for problem, item in items.items() if problem not in problems]:
            with self._database.transaction():
                self._inbox.mark(over, read=True)
                self._store({problem: item for problem, item in items.items() if problem in problems})

    def _items(self) -> dict[str, int]:
        """The inbox item of each problem."""
        return msgspec.json.decode(self._database.fact(_FACT) or "{}", type=dict[str, int])

    def _store(self, items: dict[str, int]) -> None:
        self._database.set_fact(_FACT, msgspec.json.encode(items).decode())
