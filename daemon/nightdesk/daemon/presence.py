"""Waits for what is away, be it the data folder or a job's files, and alerts if that lasts."""

import enum
import os
import sqlite3
import sys
import time
from collections.abc import Callable
from pathlib import Path

from nightdesk.daemon.lifetime import Lifetime
from nightdesk.inbox.items import Inbox
from nightdesk.inbox.standing_alerts import StandingAlerts
from nightdesk.jobs.absence import LASTING, missing_paths
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.schedules.durations import MINUTE, SECOND, Millis
from nightdesk.service.folder_problems import data_folder_away, described, refused_profiles
from nightdesk.store.database import Database
from nightdesk.system.alarm import CheckingAlarm
from nightdesk.system.clock import now
from nightdesk.system.notifications import Notice
from nightdesk.system.paths import Home
from nightdesk.system.ticker import Ticker

_TITLE = "Jobs can't run"
_TIME_TO_NOTIFY = 2 * SECOND


class _Fate(enum.Enum):
    """Of a data folder that is not in its place."""

    MOVED = enum.auto()
    DELETED = enum.auto()
    REPLACED = enum.auto()


class Presence:
    """Wake its ticker when something may have come or gone. It looks by itself only while something is away."""

    def __init__(
        self,
        home: Home,
        database: Database,
        catalog: Catalog,
        inbox: Inbox,
        life: Lifetime,
        on_return: Callable[[], None],
        notify: Callable[[Notice], None],
    ) -> None:
        self._home, self._database, self._catalog = home, database, catalog
        self._life = life
        self._on_return = on_return
        self._notify = notify
        self._alerts = StandingAlerts(database, inbox)
        # An open file knows whether it was deleted or only moved. Windows allows neither.
        self._lock_file = None if sys.platform == "win32" else os.open(home.lock, os.O_RDONLY)
        self._fate: tuple[_Fate, Millis] | None = None
        self._told_of_fate = False
        self._missing_since: dict[Path, Millis] = {}
        self.ticker = Ticker("look for missing files", self._tick, CheckingAlarm())
        catalog.changed.connect(self._await_if_gone)

    def _await_if_gone(self, entry: Entry) -> None:
        if entry.stamp is None:
            self.ticker.wake()

    def _tick(self) -> Millis | None:
        if self._database.is_displaced():
            return self._await_data_folder()
        if self._fate:
            self._fate, self._told_of_fate = None, False
            self._on_return()
        return self._await_job_files()

    def _await_data_folder(self) -> Millis:
        fate = self._find_fate()
        if self._fate is None or self._fate[0] is not fate:
            self._fate = fate, _uptime()
        lasted = _uptime() - self._fate[1]
        if lasted >= LASTING:
            if fate is _Fate.REPLACED:
                self._life.stop_for_new_folder()
            else:
                self._tell_once(fate)
            if fate is _Fate.DELETED and lasted >= LASTING + _TIME_TO_NOTIFY:
                self._life.stop()
        return _next_look(lasted)

    def _find_fate(self) -> _Fate:
        home = self._home
        if os.path.exists(home.database) or os.path.exists(home.lock):
            return _Fate.REPLACED
        if self._lock_file is not None and os.fstat(self._lock_file).st_nlink == 0:
            return _Fate.DELETED
        return _Fate.MOVED

    def _tell_once(self, fate: _Fate) -> None:
        if self._told_of_fate:
            return
        self._told_of_fate = True
        finding = data_folder_away(self._home)
        if fate is _Fate.DELETED:
            self._notify(Notice("Nightdesk has stopped", finding.problem))
            return
        try:
            self._alerts.raise_once(_TITLE, finding)  # the open database has moved along, and still works
        except sqlite3.DatabaseError:
            self._notify(Notice(_TITLE, f"{finding.problem} {finding.remedy}"))

    def _await_job_files(self) -> Millis | None:
        moment, missing = _uptime(), missing_paths(self._home, self._catalog.vanished())
        if self._missing_since.keys() - missing or self._has_unnoticed_return():
            self._on_return()
        self._missing_since = {path: self._missing_since.get(path, moment) for path in missing}
        lasting = {path for path, since in self._missing_since.items() if moment - since >= LASTING}
        refused = refused_profiles(self._home)
        self._alerts.withdraw_all_but([*refused, *described(missing)])
        for finding in refused:
            self._alerts.raise_once("A profile's folder is not used", finding)
        for finding in described(lasting):
            self._alerts.raise_once(_TITLE, finding)
        # The watcher hears of a return inside the data folder, but not of one behind a link.
        awaited = [path for path in missing if path not in lasting or os.path.realpath(path) != str(path)]
        return min((_next_look(moment - self._missing_since[path]) for path in awaited), default=None)

    def _has_unnoticed_return(self) -> bool:
        """A file may be back before it was ever missed here."""
        return any(os.path.exists(entry.path) for entry in self._catalog.vanished())


def _next_look(lasted: Millis) -> Millis:
    return now() + (SECOND // 2 if lasted < MINUTE else 5 * SECOND)


def _uptime() -> Millis:
    """Neither a sleep nor a clock that is set makes an absence longer."""
    return time.monotonic_ns() // 1_000_000
