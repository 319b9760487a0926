"""The parts that only the daemon has, put together."""

import logging
import os
import subprocess
from contextlib import suppress

from nightdesk.api.lifetime import Lifetime
from nightdesk.errors import UserError
from nightdesk.jobs.watcher import JobWatcher, Touched
from nightdesk.runs.announcer import SNOOZE, Announcer
from nightdesk.runs.desk import Desk
from nightdesk.runs.housekeeping import Housekeeping
from nightdesk.runs.recovery import recover
from nightdesk.runs.runner import Runner
from nightdesk.sandbox.choice import system_sandbox
from nightdesk.schedules.durations import parse_duration
from nightdesk.store.changes import Changed
from nightdesk.system.alarm import system_alarm
from nightdesk.system.clock import now
from nightdesk.system.notifications import Choice, Notice, Notifier
from nightdesk.system.processes import app_command, spawn
from nightdesk.system.ticker import Ticker
from nightdesk.triggers.clock import Clock

log = logging.getLogger(__name__)


class Engine:
    def __init__(self, desk: Desk, life: Lifetime) -> None:
        self.life = life
        self.runner = Runner(desk, system_sandbox())
        self._desk = desk
        self._watcher = JobWatcher(desk.home, self._files_changed)
        self._notifier = Notifier(self._chosen, self._not_shown)
        self._housekeeping = Housekeeping(desk)
        announcer = Announcer(desk, self._notify, self.runner.catching_up)
        self._announcer = Ticker("announcer", announcer.tick, system_alarm())
        self._chores = Ticker("housekeeping", self._housekeeping.tick, system_alarm())
        desk.inbox.on_change = self._announcer.wake

    def start(self) -> None:
        self._watcher.start()
        recover(self._desk, self.runner)
        self._clock = Clock(self._desk, self.runner, system_alarm()).ticker
        for ticker in (self._clock, self._announcer, self._chores):
            ticker.start()

    def settings_changed(self) -> None:
        self._housekeeping.hurry()
        self._chores.wake()
        self._announcer.wake()

    def stop(self, patience: float | None) -> None:
        with self._desk.lock:
            self._clock.stop()
        self.runner.close(patience)
        for part in (self._announcer, self._chores, self._watcher):
            part.stop()

    def _files_changed(self, touched: Touched) -> None:
        desk = self._desk
        with desk.database.transaction():
            if touched is None:
                desk.catalog.scan()
            for profile, job_id in touched or ():
                with suppress(UserError):  # the whole profile has gone
                    desk.catalog.refresh(desk.settings.profile(profile), job_id, force=True)
            if not touched:
                desk.changes.publish(Changed(status=True))

    def _notify(self, notice: Notice) -> None:
        """The app if it is there, or else the daemon: never both."""
        if self.life.has_app:
            self._desk.changes.publish(Changed(notices=[notice]))
        else:
            self._notifier.show(notice)

    def _chosen(self, notice: Notice, choice: Choice) -> None:
        if choice is Choice.OPEN:
            command = app_command("--home", str(self._desk.home.root), "--item", str(notice.item or 0))
            spawn(command, env=os.environ, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait()
        elif notice.item:
            with suppress(UserError):  # it was removed meanwhile
                self._desk.inbox.settle(
                    notice.item, now() + parse_duration(SNOOZE) if choice is Choice.SNOOZE else None
                )

    def _not_shown(self, notice: Notice) -> None:
        log.info("No notification could be shown; the result is in the inbox")
