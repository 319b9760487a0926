"""Puts each of a run's requests on record as it is sent, and corrects it when it has ended."""

from collections.abc import Callable
from dataclasses import dataclass

from nightdesk.agent.messages import Reserve
from nightdesk.history.ledger import Ledger
from nightdesk.jobs.entry import Subject
from nightdesk.models.budgets import Budgets
from nightdesk.models.spending import Spending
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.runs import Spent
from nightdesk.store.database import Database


@dataclass(frozen=True)
class Accounting:
    database: Database
    ledger: Ledger
    spending: Spending
    budgets: Budgets


class Tab:
    """One run's."""

    def __init__(self, books: Accounting, run: int, subject: Subject, job: Job, spent: Spent) -> None:
        self._books, self._run, self._subject, self._job = books, run, subject, job
        self._account = books.budgets.account(subject, job)
        self.spent = spent

    def reserve(self, wanted: Reserve, is_stopped: Callable[[], bool]) -> None:
        """Raises Problem if the request may not be made."""
        self._books.budgets.reserve(self._run, self._subject, self._job, wanted, is_stopped)
        self._account = self._books.budgets.account(self._subject, self._job)

    def sent(self, estimate: Spent) -> None:
        with self._books.database.transaction(durable=False):
            self._count(estimate)
        self.spent = estimate

    def settled(self, total: Spent) -> None:
        with self._books.database.transaction():
            self._count(total)
        self.spent = total
        self.release()
        self._books.budgets.warn_if_nearly_spent(self._subject, self._job)

    def release(self) -> None:
        self._books.budgets.release(self._run)

    def _count(self, total: Spent) -> None:
        self._books.ledger.progress(self._run, total)
        self._books.spending.add(self._account, self.spent, total)
