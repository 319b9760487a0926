"""What jobs have asked to remember. Nothing here reaches a job's prompt."""

from nightdesk.memory.entries import essence
from nightdesk.memory.records import Change
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.memory import Proposal, ProposalState
from nightdesk.protocol.problems import Fix, Problem, not_found
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.store.rows import records
from nightdesk.system.clock import now

MOST_A_RUN, MOST_A_JOB, MOST_A_PROFILE = 5, 20, 100
_FROM = "FROM proposals JOIN jobs ON jobs.uid = job WHERE trash IS NULL"
_PENDING = "proposals.state = 'pending'"


class Proposals:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database = database
        self._changes = changes

    def add(self, profile: str, job: int, run: int, change: Change) -> None:
        """One that is waiting, or was turned down, is not saved again."""
        same = f"{change.action} {essence(change.old)}\n{essence(change.text)}"
        with self._database.transaction():
            if self._count("profile = ? AND essence = ? AND proposals.state != 'accepted'", profile, same):
                return
            if (
                self._count(f"{_PENDING} AND run = ?", run) >= MOST_A_RUN
                or self._count(f"{_PENDING} AND job = ?", job) >= MOST_A_JOB
                or self._count(f"{_PENDING} AND profile = ?", profile) >= MOST_A_PROFILE
            ):
                raise Problem("Too many proposals are waiting already, so this one was not saved.")
            self._database.write(
                "INSERT INTO proposals VALUES (NULL, ?, ?, 'pending', ?, ?, ?, ?, ?)",
                (job, run, change.action, change.text, change.old, same, now()),
            )
            self._changes.publish(Changed(inbox=True))

    def pending(self, profile: str | None) -> list[Proposal]:
        return self._select(f"{_PENDING} AND profile = coalesce(?, profile) ORDER BY proposals.id", profile)

    def pending_counts(self) -> dict[str, int]:
        return dict(self._database.read(f"SELECT profile, count(*) {_FROM} AND {_PENDING} GROUP BY profile"))

    def get(self, proposal: int) -> Proposal:
        for found in self._select("proposals.id = ?", proposal):
            return found
        raise not_found(f"There is no proposal {proposal}.", Fix.LIST_PROPOSALS)

    def settle(self, proposal: int, state: ProposalState) -> None:
        self._database.write("UPDATE proposals SET state = ? WHERE id = ?", (state, proposal))
        self._changes.publish(Changed(inbox=True))

    def _count(self, condition: str, *values: object) -> int:
        return int(self._database.read(f"SELECT count(*) {_FROM} AND {condition}", values)[0][0])

    def _select(self, rest: str, *values: object) -> list[Proposal]:
        columns = "proposals.id, jobs.id, profile, run, proposals.state, action, text, old, created_at"
        return records(Proposal, self._database.read(f"SELECT {columns} {_FROM} AND {rest}", values))
