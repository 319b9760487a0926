"""Tells the user once what keeps a job from running, and takes that back when it no longer does."""

from nightdesk.history.ledger import Ledger
from nightdesk.inbox.items import Inbox
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.problems import Remedies
from nightdesk.protocol.runs import Reason, Role
from nightdesk.store.database import Database


class JobAlerts:
    def __init__(self, database: Database, catalog: Catalog, inbox: Inbox, ledger: Ledger) -> None:
        self._database, self._catalog, self._inbox, self._ledger = database, catalog, inbox, ledger
        catalog.reloaded.connect(self._file_was_read)

    def raise_once(
        self, entry: Entry, obstacle: str, remedies: Remedies = (), run: int | None = None, state: str = "can't run"
    ) -> None:
        if obstacle != entry.state.alerted:
            with self._database.transaction():
                self._set(entry, obstacle, remedies)
                self._inbox.add(ItemKind.ALERT, f"{entry.name} {state}", obstacle, entry.uid, run, remedies)

    def withdraw(self, *entries: Entry) -> None:
        if alerted := [entry for entry in entries if entry.state.alerted]:
            with self._database.transaction():
                for entry in alerted:
                    self._set(entry, None, ())

    def _set(self, entry: Entry, obstacle: str | None, remedies: Remedies) -> None:
        self._catalog.update(entry, alerted=obstacle, remedies=remedies)
        self._inbox.withdraw_alerts(entry.uid)
        self._catalog.announce(entry)

    def _file_was_read(self, entry: Entry) -> None:
        if entry.role is not Role.JOB or entry.stamp is None:
            return
        if entry.error:
            self.raise_once(entry, str(entry.error), entry.error.remedies)
        elif entry.state.file_broken:
            self.withdraw(entry)
            self._mention_lost_one_shot(entry)
        if entry.state.file_broken != (entry.job is None):
            self._catalog.update(entry, file_broken=entry.job is None)

    def _mention_lost_one_shot(self, entry: Entry) -> None:
        last = self._ledger.newest(1, job=entry.uid)
        if entry.job and entry.state.finished and last and last[0].reason is Reason.BLOCKED_CONFIG:
            text = f"Its file was broken when it was due. Run it by hand, or give it a new time.\n\n{entry.job.text}"
            self._inbox.add(ItemKind.FAILURE, f"{entry.name} did not run", text, entry.uid)
