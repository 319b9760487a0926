"""Holds monthly budgets, also while several runs spend at once.

Before each model request a run reserves the most that the request could cost. A run that might
overspend together with the others waits for them, so a budget is passed by one request at most.
"""

import threading
from functools import partial
from typing import NamedTuple

from nightdesk.agent.messages import Reserve
from nightdesk.jobs.entry import Entry
from nightdesk.models.spending import CHATS, Account, today
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Code, Fix, Problem, Remedy
from nightdesk.protocol.runs import Spent
from nightdesk.protocol.usage import dollars
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk

WARN_AT = 0.8


class Budget(NamedTuple):
    key: str
    """Tells it from every other budget, which a job's name would not."""
    name: str
    spent: float
    limit: float
    in_tokens: bool
    shared: bool
    remedy: Remedy

    def amount(self, value: float) -> str:
        return f"{value:,.0f} tokens of unknown price" if self.in_tokens else dollars(value)


def budgets_of(desk: Desk, entry: Entry, job: Job) -> list[Budget]:
    profile, settings = entry.profile.name, entry.profile.file.read()
    cost, tokens = desk.spending.this_month(profile)
    name = f'profile "{profile}"'
    raise_its = partial(Remedy, Fix.EDIT_PROFILE, profile)
    found = [
        Budget(f"{profile} dollars", name, cost, settings.monthly_budget, False, True, raise_its("monthly_budget")),
        Budget(f"{profile} tokens", name, tokens, settings.monthly_tokens, True, True, raise_its("monthly_tokens")),
    ]
    if job.monthly_budget is not None:
        remedy = Remedy(Fix.EDIT_JOB, entry.reference, "monthly_budget")
        # A job and those that its runs made have one budget between them.
        maker = job.origin or entry.id
        family = [
            other.uid
            for other in desk.catalog.entries()
            if other.profile is entry.profile and other.job and maker in (other.id, other.job.origin)
        ]
        own = desk.spending.of_family(profile, desk.spending.maker_of(profile, job.origin) or entry.uid, family)
        found.append(Budget(f"job {entry.uid}", f'job "{entry.name}"', own, job.monthly_budget, False, False, remedy))
    return found


def refuse_if_spent(budgets: list[Budget]) -> None:
    for budget in budgets:
        if budget.spent >= budget.limit:
            raise Problem(
                f"The {budget.name} has used its monthly budget of {budget.amount(budget.limit)}.",
                "Raise it, or wait for the next month.",
                budget.remedy,
                code=Code.BUDGET,
            )


class Budgets:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._settled = threading.Condition()
        self._reserved: dict[ActiveRun, Reserve] = {}

    def check(self, entry: Entry, job: Job) -> None:
        """Before a worker starts. The profile's budgets wait for the request, which knows if it counts towards them."""
        refuse_if_spent([budget for budget in budgets_of(self._desk, entry, job) if not budget.shared])

    def reserve(self, run: ActiveRun, job: Job, wanted: Reserve) -> None:
        """Raises Problem if the request may not be made."""
        if wanted.cost is None and wanted.remote and (job.max_cost is not None or job.monthly_budget is not None):
            raise Problem("This job has a cost limit, but its model's price is unknown.", "", Remedy(Fix.SET_PRICE))
        with self._settled:
            self._reserved.pop(run, None)
            while not run.stopped:
                budgets = [budget for budget in budgets_of(self._desk, run.entry, job) if _share(wanted, budget)]
                others = [held for other, held in self._reserved.items() if other.entry.profile is run.entry.profile]
                # While others are at work the total holds their estimates, which may yet fall.
                refuse_if_spent([budget for budget in budgets if not (budget.shared and others)])
                if all(not b.shared or b.spent + sum(_share(held, b) for held in others) < b.limit for b in budgets):
                    self._reserved[run] = wanted
                    return
                self._settled.wait(0.5)

    def account(self, run: ActiveRun, job: Job) -> Account:
        profile = run.entry.profile.name
        maker = self._desk.spending.maker_of(profile, job.origin)
        return Account(profile, today(), CHATS if run.entry.is_chat else run.entry.uid, maker)

    def count(self, run: ActiveRun, account: Account, before: Spent, after: Spent) -> None:
        with self._desk.database.transaction(durable=False):
            self._desk.ledger.progress(run.id, after)
            self._desk.spending.add(account, before, after)

    def settle(self, run: ActiveRun, job: Job, account: Account, before: Spent, after: Spent) -> None:
        """A request has ended."""
        desk = self._desk
        with desk.database.transaction():
            self.count(run, account, before, after)
            for budget in budgets_of(desk, run.entry, job):
                fact, period = f"warned {budget.key}", f"{today():%Y-%m} {budget.limit}"
                if budget.spent >= WARN_AT * budget.limit > 0 and desk.database.fact(fact) != period:
                    desk.database.set_fact(fact, period)
                    used = f"{budget.amount(budget.spent)} of its {budget.amount(budget.limit)}"
                    text = f"The {budget.name} has used {used} this month. At the limit, its runs are skipped."
                    desk.inbox.add(ItemKind.ALERT, "80% of a budget is used", text, remedies=(budget.remedy,))
        self.release(run)

    def release(self, run: ActiveRun) -> None:
        with self._settled:
            self._reserved.pop(run, None)
            self._settled.notify_all()


def _share(request: Reserve, budget: Budget) -> float:
    if budget.in_tokens:
        return request.tokens if request.cost is None and request.remote else 0
    return request.cost or 0
