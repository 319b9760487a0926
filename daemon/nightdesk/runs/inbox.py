"""Results and alerts that wait for the user."""

from collections.abc import Sequence

import msgspec

from nightdesk.runs.records import InboxItem, ItemKind
from nightdesk.schedules.zones import to_datetime
from nightdesk.store.changes import Changed, Changes
from nightdesk.store.database import Database
from nightdesk.system.clock import local_zone, now

SUMMARY_LENGTH = 500
_VISIBLE = "FROM inbox LEFT JOIN jobs ON jobs.uid = inbox.job WHERE trash IS NULL"


class Inbox:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database = database
        self._changes = changes

    def add(self, kind: ItemKind, title: str, text: str, job: int | None = None, run: int | None = None) -> None:
        text = text.strip()
        summary = text if len(text) <= SUMMARY_LENGTH else text[: SUMMARY_LENGTH - 1] + "…"
        self._write(
            "INSERT INTO inbox (job, run, kind, title, summary, created_at) VALUES (?, ?, ?, ?, ?, ?)",
            (job, run, kind, title, summary, now()),
        )

    def items(
        self, limit: int, *, unread: bool = False, job: int | None = None, profile: str | None = None
    ) -> list[InboxItem]:
        filters = {"job = ?": job, "(profile = ? OR job IS NULL)": profile}
        chosen = {condition: value for condition, value in filters.items() if value is not None}
        conditions = "".join(f" AND {condition}" for condition in [*chosen, *["NOT read"] * unread])
        return self._select(f"{conditions} ORDER BY inbox.id DESC LIMIT ?", *chosen.values(), limit)

    def unread_count(self) -> int:
        return int(self._database.read(f"SELECT count(*) {_VISIBLE} AND NOT read")[0][0])

    def mark(self, items: Sequence[int] | None, *, read: bool) -> None:
        """None marks all. What the user has seen needs no notification."""
        which = "NOT read" if items is None else "id IN (SELECT value FROM json_each(?))"
        values = () if items is None else (msgspec.json.encode(items).decode(),)
        self._write(f"UPDATE inbox SET read = ?, announced = 1 WHERE {which}", (read, *values))

    def withdraw_alerts(self, job: int) -> None:
        self._write("UPDATE inbox SET read = 1, announced = 1 WHERE job = ? AND kind = 'alert' AND NOT read", (job,))

    def take_unannounced(self) -> list[InboxItem]:
        """Each item is handed out once, so two notifiers never both show it."""
        with self._database.transaction(durable=False):
            items = self._select("AND NOT announced ORDER BY inbox.id")
            self._database.write("UPDATE inbox SET announced = 1 WHERE NOT announced")
        return items

    def _write(self, statement: str, values: Sequence[object]) -> None:
        self._database.write(statement, values)
        self._changes.publish(Changed(inbox=True))

    def _select(self, rest: str, *values: object) -> list[InboxItem]:
        columns = "inbox.id, jobs.id, profile, run, kind, title, summary, created_at, read"
        zone = local_zone()
        return [
            InboxItem(item, job, profile, run, ItemKind(kind), title, summary, to_datetime(at, zone), bool(read))
            for item, job, profile, run, kind, title, summary, at, read in self._database.read(
                f"SELECT {columns} {_VISIBLE} {rest}", values
            )
        ]
