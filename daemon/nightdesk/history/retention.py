"""Bounds history and output. It never touches a definition, an unread or snoozed result, or a job's last run."""

import logging
from pathlib import Path

from nightdesk.events.stored import OPEN
from nightdesk.history.ledger import REPORT
from nightdesk.memory.files import MemoryFiles
from nightdesk.protocol.daemon import Changed
from nightdesk.runs.desk import Desk
from nightdesk.schedules.durations import DAY, Millis
from nightdesk.system.clock import now

log = logging.getLogger(__name__)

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
    """Raises Problem if config.toml is broken: the defaults may keep less than the user asked for."""
    limits, database = desk.settings.config.read().retention, desk.database
    cutoff = now() - limits.days * DAY
    for uid, profile, job_id in database.read("SELECT uid, profile, id FROM jobs WHERE trash IS NULL"):
        _prune_runs(desk, uid, profile, job_id, limits.runs, cutoff)
    for each in desk.settings.profiles():
        MemoryFiles(each.folder).prune_notes()
    old = f"created_at < ? AND NOT {OPEN}"
    database.write(f"DELETE FROM events WHERE {old}", (now() - EVENTS_KEPT_DAYS * DAY,))
    database.write("DELETE FROM proposals WHERE state != 'pending' AND created_at < ?", (cutoff,))
    database.write("DELETE FROM incidents WHERE recovered_at < ? AND NOT acknowledged", (cutoff,))
    database.write(
        "DELETE FROM inbox WHERE run IS NULL AND read AND snoozed_until IS NULL AND created_at < ?", (cutoff,)
    )


def _prune_runs(desk: Desk, uid: int, profile: str, job_id: str, kept: int, cutoff: Millis) -> None:
    database, folder = desk.database, desk.home.profile(profile).output / job_id
    surplus = database.read("SELECT id FROM runs WHERE job = ? ORDER BY id DESC LIMIT 1 OFFSET ?", (uid, kept))
    newest_surplus = surplus[0][0] if surplus else 0
    reached = 0
    # Looked for without the lock, and taken in batches, so that the clock never waits long.
    while database.read(_EXPIRED, (uid, reached, newest_surplus, cutoff, 1)):
        with database.transaction(durable=False):
            if not database.read("SELECT 1 FROM jobs WHERE uid = ? AND id = ? AND trash IS NULL", (uid, job_id)):
                return
            for run, output_file in database.read(_EXPIRED, (uid, reached, newest_surplus, cutoff, _BATCH)):
                reached = run
                if not output_file or _deleted(folder / output_file):
                    database.write("DELETE FROM runs WHERE id = ?", (run,))
            desk.changes.publish(Changed(jobs={uid}, inbox=True))


def _deleted(output: Path) -> bool:
    try:
        output.unlink(missing_ok=True)
    except OSError as error:
        log.warning("An old output is kept, with its run: %s", error)
        return False
    return True
