"""Bounds history and output. It never touches a definition, an unread or snoozed result, or a job's last run."""

from nightdesk.memory.files import MemoryFiles
from nightdesk.runs.desk import Desk
from nightdesk.runs.ledger import REPORT
from nightdesk.schedules.durations import DAY
from nightdesk.store.changes import Changed
from nightdesk.system.clock import now

EVENTS_KEPT_DAYS = 14
_BATCH = 200
_EXPIRED = f"""
    SELECT id, output_file FROM runs
    WHERE job = ?1 AND id > ?2 AND finished_at NOT NULL
        AND id < (SELECT max(id) FROM runs WHERE job = ?1)
        AND id IS NOT (SELECT id FROM runs WHERE job = ?1 AND output_file NOT NULL ORDER BY id DESC LIMIT 1)
        AND id IS NOT (SELECT id FROM runs WHERE job = ?1 AND {REPORT} ORDER BY id DESC LIMIT 1)
        AND (id <= ?3 OR finished_at < ?4)
        AND NOT EXISTS (SELECT 1 FROM actions WHERE run = runs.id AND state = 'staged')
        AND NOT EXISTS (SELECT 1 FROM inbox WHERE run = runs.id AND (NOT read OR snoozed_until NOT NULL))
    ORDER BY id LIMIT ?5
"""


def prune(desk: Desk) -> None:
    """Raises UserError if config.toml is broken: the defaults may keep less than the user asked for."""
    limits, database = desk.settings.config.read().retention, desk.database
    cutoff = now() - limits.days * DAY
    for uid, profile, job_id in database.read("SELECT uid, profile, id FROM jobs WHERE trash IS NULL"):
        surplus = database.read(
            "SELECT id FROM runs WHERE job = ? ORDER BY id DESC LIMIT 1 OFFSET ?", (uid, limits.runs)
        )
        folder, reached, values = (
            desk.home.profile(profile).output / job_id,
            0,
            (surplus[0][0] if surplus else 0, cutoff),
        )
        # Looked for without the lock, and taken in batches, so that the clock never waits long.
        while database.read(_EXPIRED, (uid, reached, *values, 1)):
            with database.transaction(durable=False):
                if not database.read("SELECT 1 FROM jobs WHERE uid = ? AND id = ? AND trash IS NULL", (uid, job_id)):
                    break
                for reached, output_file in database.read(_EXPIRED, (uid, reached, *values, _BATCH)):  # noqa: B020
                    if output_file:
                        (folder / output_file).unlink(missing_ok=True)
                    database.write("DELETE FROM runs WHERE id = ?", (reached,))
                desk.changes.publish(Changed(jobs={uid}, inbox=True))
    for each in desk.settings.profiles():
        MemoryFiles(each.folder).prune_notes()
    old = "created_at < ? AND state NOT IN ('pending', 'gathered')"
    database.write(f"DELETE FROM events WHERE {old}", (now() - EVENTS_KEPT_DAYS * DAY,))
    database.write("DELETE FROM proposals WHERE state != 'pending' AND created_at < ?", (cutoff,))
    database.write("DELETE FROM incidents WHERE recovered_at < ? AND NOT acknowledged", (cutoff,))
    database.write(
        "DELETE FROM inbox WHERE run IS NULL AND read AND snoozed_until IS NULL AND created_at < ?", (cutoff,)
    )
