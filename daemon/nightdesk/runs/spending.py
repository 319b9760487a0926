"""What was spent, by day and job. It is kept apart from the runs, so neither retention nor removing a job resets it."""

from datetime import date

from nightdesk.agent.protocol import Spent
from nightdesk.runs.records import DaySpend, Totals
from nightdesk.store.database import Database
from nightdesk.store.rows import records
from nightdesk.system.clock import local_time, now
from nightdesk.system.paths import DREAM_ID

NOTHING = Spent(0, 0, None)
CHATS = -1
"""Stands for the job, so that all chats are one line."""


def today() -> date:
    return local_time(now()).date()


class Spending:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, profile: str, job: int, before: Spent, after: Spent) -> None:
        """Job 0 stands for calls outside any job, such as testing a provider."""
        self._database.write(
            "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET tokens = tokens + ?4, "
            "cost = cost + ?5, unpriced = unpriced + ?6, unpriced_remote = unpriced_remote + ?7",
            (
                profile,
                today().isoformat(),
                job,
                after.tokens - before.tokens,
                (after.cost or 0) - (before.cost or 0),
                after.unpriced - before.unpriced,
                after.unpriced_remote - before.unpriced_remote,
            ),
        )

    def this_month(self, profile: str, job: int | None = None) -> tuple[float, int]:
        """Dollars, and tokens of remote models with no known price."""
        cost, tokens = self._database.read(
            "SELECT total(cost), total(unpriced_remote) FROM spending "
            "WHERE profile = ? AND day >= ? AND job = coalesce(?, job)",
            (profile, today().replace(day=1).isoformat(), job),
        )[0]
        return cost, int(tokens)

    def by_day(self, profile: str | None, since: date) -> list[DaySpend]:
        query = (
            f"SELECT day || '/' || job, day, CASE WHEN job = {CHATS} THEN '(chat)' WHEN jobs.id = '{DREAM_ID}' "
            "THEN '(dream)' ELSE coalesce(jobs.id, '(tests)') END, spending.profile, tokens, "
            "CASE WHEN tokens > unpriced THEN cost END, unpriced FROM spending LEFT JOIN jobs ON jobs.uid = job "
            "WHERE spending.profile = coalesce(?, spending.profile) AND day >= ? AND tokens "
            "ORDER BY day DESC, cost DESC"
        )
        return records(DaySpend, self._database.read(query, (profile, since.isoformat())))

    def typical_run(self, job: int) -> Totals:
        """The last twenty runs that called a model."""
        runs, tokens, cost, unpriced = self._database.read(
            "SELECT count(*), total(tokens), total(cost), total(tokens * (cost IS NULL)) "
            "FROM (SELECT tokens, cost FROM runs WHERE job = ? AND tokens ORDER BY id DESC LIMIT 20)",
            (job,),
        )[0]
        return Totals(runs, int(tokens), cost, int(unpriced))
