"""Keeps jobs right when the computer changes time zone, or its clock turns out to have been far off."""

import logging

from msgspec.structs import replace

from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry, JobState
from nightdesk.jobs.stored_entries import schedule_of
from nightdesk.protocol.daemon import Changed
from nightdesk.schedules.durations import HOUR, Millis
from nightdesk.schedules.schedule import Calendar, Interval, Once
from nightdesk.schedules.zones import to_datetime
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.system.clock import local_zone

log = logging.getLogger(__name__)

LONGEST_WAITED_OUT = 25 * HOUR
"""After a shorter step back, jobs wait for the clock to pass what has already run."""


class Jumps:
    def __init__(self, database: Database, catalog: Catalog, changes: Changes) -> None:
        self._database, self._catalog, self._changes = database, catalog, changes
        self._zone = local_zone()
        self._latest: Millis | None = None

    def follow_clock(self, moment: Millis) -> None:
        if self._latest is None or abs(moment - self._latest) > LONGEST_WAITED_OUT:
            with self._database.transaction():
                for entry in self._catalog.with_dreams():
                    self._rewind_or_return(entry, moment)
            self._latest = moment
        self._latest = max(self._latest, moment)

    def follow_zone(self, moment: Millis) -> bool:
        """Call it once what was due in the old zone is accounted for."""
        before, zone = self._zone, local_zone()
        if str(zone) == str(before):
            return False
        log.info("The time zone changed from %s to %s", before, zone)
        eastward = to_datetime(moment, zone).replace(tzinfo=None) > to_datetime(moment, before).replace(tzinfo=None)
        with self._database.transaction():
            for entry in self._catalog.with_dreams():
                if entry.schedule and str(entry.schedule.zone) == str(before) and not entry.state.timezone:
                    # Going east skips wall times, which are caught up. Going west must not bring back past ones.
                    keep = eastward or not isinstance(entry.schedule, Calendar)
                    self._adopt(
                        entry, entry.state if keep else replace(entry.state, cursor=max(entry.state.cursor, moment))
                    )
            self._changes.publish(Changed(status=True))
        self._zone = zone
        return True

    def _rewind_or_return(self, entry: Entry, moment: Millis) -> None:
        state = entry.state
        if entry.schedule is None or isinstance(entry.schedule, Once):
            return
        if 0 < state.rewound_from <= moment + LONGEST_WAITED_OUT:
            # It was the step back that was wrong, as after a boot with a flat clock battery.
            self._adopt(entry, replace(state, cursor=max(state.cursor, state.rewound_from), rewound_from=0))
        elif state.cursor > moment + LONGEST_WAITED_OUT:
            log.warning("The clock went back by more than a day, so %s counts from now", entry.reference)
            anchor = state.anchor
            if isinstance(entry.schedule, Interval) and anchor > moment:
                anchor = moment - (moment - anchor) % entry.schedule.length
            self._adopt(
                entry, replace(state, anchor=anchor, cursor=moment, rewound_from=max(state.cursor, state.rewound_from))
            )

    def _adopt(self, entry: Entry, state: JobState) -> None:
        self._catalog.save(entry, state, schedule_of(state))
        self._catalog.announce(entry)
