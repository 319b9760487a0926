"""The parts that only the daemon has, put together."""

import os
import sqlite3
import subprocess
from contextlib import suppress

from nightdesk.daemon.housekeeping import Housekeeping
from nightdesk.daemon.lifetime import Lifetime
from nightdesk.daemon.presence import Presence
from nightdesk.inbox.announcer import SNOOZE, Announcer
from nightdesk.jobs.entry import Entry
from nightdesk.jobs.watch_plan import Touched
from nightdesk.jobs.watcher import JobWatcher
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.problems import Problem
from nightdesk.runs.desk import Desk
from nightdesk.runs.recovery import recover
from nightdesk.runs.runner import Runner
from nightdesk.sandbox.choice import system_sandbox
from nightdesk.schedules.durations import parse_duration
from nightdesk.service.chat_jobs import ChatJobs
from nightdesk.service.doctor import DELIVERY_FAILED
from nightdesk.service.state import Service
from nightdesk.system.alarm import system_alarm
from nightdesk.system.clock import now
from nightdesk.system.heap import give_back_free_memory
from nightdesk.system.login import in_the_session
from nightdesk.system.notifications import Choice, Notice, Notifier, has_notification_service
from nightdesk.system.paths import DREAM_ID
from nightdesk.system.processes import app_command, spawn
from nightdesk.system.ticker import Ticker
from nightdesk.system.zone_watcher import ZoneWatcher
from nightdesk.triggers.clock import Clock
from nightdesk.triggers.listeners import Listeners
from nightdesk.triggers.waiting_events import EventTrigger


class Engine:
    def __init__(self, desk: Desk, life: Lifetime) -> None:
        self.life = life
        self.runner = Runner(desk, system_sandbox(), ChatJobs(Service(desk, self)))
        self.listeners = Listeners(desk, self.runner)
        self._desk = desk
        self._watcher = JobWatcher(desk.home, self._files_changed)
        self._presence = Presence(desk, life, self._watcher.look_again, self._notify).ticker
        self._notifier = Notifier(self._chosen, self._shown)
        self._housekeeping = Housekeeping(desk)
        announcer = Announcer(desk, self._notify, self.runner.catching_up)
        self._announcer = Ticker("announcer", announcer.tick, system_alarm())
        self._chores = Ticker("housekeeping", self._housekeeping.tick, system_alarm())
        self.runner.on_ended.append(self._tidy_when_idle)
        self.runner.on_replaced = life.stop_for_upgrade
        desk.database.on_damage = life.stop_for_repair
        desk.inbox.on_change = self._announcer.wake

    def start(self) -> None:
        self._watcher.start()
        recover(self._desk, self.runner)
        self._clock = Clock(self._desk, self.runner, system_alarm()).ticker
        self._clock.on_failure = self._clock_failed
        self._zone_watcher = ZoneWatcher(self._clock.wake)
        with self._desk.lock:
            self._events = EventTrigger(self._desk, self.runner, system_alarm()).ticker
            self.listeners.start()
            self._desk.on_timing_change.append(self._await_if_gone)
        for ticker in (self._zone_watcher, self._clock, self._events, self._announcer, self._chores, self._presence):
            ticker.start()

    def settings_changed(self) -> None:
        self._housekeeping.hurry()
        self._chores.wake()
        self._announcer.wake()

    def stop(self, patience: float | None) -> None:
        with self._desk.lock:
            self._clock.stop()
            self._events.stop()
        self._desk.changes.publish(Changed(status=True))
        self.runner.close(patience)
        for part in (self._announcer, self._chores, self._presence, self._watcher, self._zone_watcher, self.listeners):
            part.stop()
        if not self.life.damaged:
            self._housekeeping.back_up()

    def _tidy_when_idle(self, _: object) -> None:
        if all(run.waiting for run in self.runner.active()):
            give_back_free_memory()

    def _files_changed(self, touched: Touched) -> None:
        try:
            self._read_files(touched)
        finally:
            self._presence.wake()

    def _await_if_gone(self, entry: Entry) -> None:
        if entry.stamp is None:
            self._presence.wake()

    def _read_files(self, touched: Touched) -> None:
        desk = self._desk
        with desk.database.transaction():
            if touched is None:
                if not desk.database.is_displaced():
                    desk.prepare_new_profiles()
                desk.catalog.scan()
            for profile, job_id in touched or ():
                with suppress(Problem):  # the whole profile has gone
                    desk.catalog.refresh(desk.settings.profile(profile), job_id, force=True)
            if touched is None or any(job_id == DREAM_ID for _, job_id in touched):
                desk.take_snapshots()
                desk.changes.publish(Changed(status=True))

    def _notify(self, notice: Notice) -> None:
        """The app if it is there, or else the daemon: never both."""
        if self.life.has_app:
            self._desk.changes.publish(Changed(notices=[notice]))
            self._note_delivery(failed=False)  # the app always has a way to show it
        else:
            self._notifier.show(notice)

    def _chosen(self, notice: Notice, choice: Choice) -> None:
        if choice is Choice.OPEN:
            command = app_command("--home", str(self._desk.home.root), "--item", str(notice.item or 0))
            spawn(in_the_session(command), env=os.environ, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait()
        elif notice.item:
            until = now() + parse_duration(SNOOZE) if choice is Choice.SNOOZE else None
            try:
                with suppress(Problem):  # it was removed meanwhile
                    self._desk.inbox.settle(notice.item, until)
            except sqlite3.DatabaseError as error:
                text = f"Your answer could not be saved: {error}. Is the disk full? It is still unread in the inbox."
                self._notify(Notice(notice.title, text, notice.item))

    def _shown(self, notice: Notice, shown: bool) -> None:
        """With no desktop, as on a server, the inbox is the only delivery that there is."""
        self._note_delivery(failed=not shown and has_notification_service())

    def _note_delivery(self, *, failed: bool) -> None:
        with suppress(sqlite3.Error):
            if failed != bool(self._desk.database.fact(DELIVERY_FAILED)):
                self._desk.database.set_fact(DELIVERY_FAILED, int(failed))

    def _clock_failed(self, error: Exception) -> None:
        """Straight to the desktop: the inbox can't be written either."""
        self._notify(Notice("Nightdesk can't start jobs", f"{error}. Is the disk full? It keeps trying."))
