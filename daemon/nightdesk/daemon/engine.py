"""The parts that only the daemon has, each with a thread of its own: their start and their end."""

import threading
from contextlib import suppress

from nightdesk.chat.settings import chat_settings
from nightdesk.daemon.assembly import Assembly
from nightdesk.daemon.file_changes import FileChanges
from nightdesk.daemon.housekeeping import Housekeeping
from nightdesk.daemon.lifetime import Lifetime
from nightdesk.daemon.notices import Notices
from nightdesk.daemon.presence import Presence
from nightdesk.inbox.announcer import Announcer
from nightdesk.jobs.watcher import JobWatcher
from nightdesk.models.connection import chat_purpose
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Role
from nightdesk.runs.active_run import AnyRun
from nightdesk.runs.runner import Runner
from nightdesk.system.alarm import system_alarm
from nightdesk.system.heap import give_back_free_memory
from nightdesk.system.ticker import Ticker
from nightdesk.system.zone_watcher import ZoneWatcher
from nightdesk.triggers.clock import Clock
from nightdesk.triggers.jumps import Jumps
from nightdesk.triggers.listeners import Listeners
from nightdesk.triggers.waiting_events import EventTrigger


class Engine:
    def __init__(self, assembly: Assembly, life: Lifetime) -> None:
        self._assembly, self._life = assembly, life
        self._stores = stores = assembly.stores
        settings, database, catalog, queue = stores.settings, stores.database, stores.catalog, assembly.queue
        notices = Notices(stores.home, database, stores.changes, stores.inbox, life)
        file_changes = FileChanges(settings, database, catalog, stores.changes)
        self._watcher = JobWatcher(stores.home, file_changes.take_in)
        self._presence = Presence(
            stores.home, database, catalog, stores.inbox, life, self._watcher.look_again, notices.show
        ).ticker
        self.runner = Runner(queue, assembly.pipeline, settings, life.stop_for_upgrade)
        self.listeners = Listeners(
            settings, database, catalog, stores.ledger, queue, stores.events, stores.sources, stores.inbox
        )
        jumps = Jumps(database, catalog, stores.changes)
        self._clock = Clock(
            database,
            catalog,
            stores.timetable,
            stores.ledger,
            queue,
            jumps,
            assembly.warming.for_job,
            system_alarm(),
            notices.clock_failed,
        ).ticker
        self._zone_watcher = ZoneWatcher(self._clock.wake)
        self._events = EventTrigger(
            settings,
            database,
            catalog,
            stores.timetable,
            stores.ledger,
            queue,
            stores.events,
            stores.sources,
            system_alarm(),
        ).ticker
        self._housekeeping = Housekeeping(
            settings, database, stores.changes, stores.events, stores.backups, stores.room
        )
        self._chores = Ticker("housekeeping", self._housekeeping.tick, system_alarm())
        announcer = Announcer(database, stores.inbox, settings, notices.show, queue.is_catching_up)
        self._announcer = Ticker("announcer", announcer.tick, system_alarm())

        file_changes.taken_in.connect(self._presence.wake)
        stores.inbox.changed.connect(self._announcer.wake)
        settings.preferences_changed.connect(self._follow_preferences)
        self.runner.put_down.connect(self._after_a_run)

    def start(self) -> None:
        self._watcher.start()
        self._stores.catalog.scan()  # for what changed before the watcher listened
        self._stores.dreams.recover()
        self._assembly.recovery.recover()
        threading.Thread(target=self._finish_file_work, daemon=True).start()
        self.listeners.start()
        for part in (
            self.runner.ticker,
            self._zone_watcher,
            self._clock,
            self._events,
            self._announcer,
            self._chores,
            self._presence,
        ):
            part.start()

    def stop(self, patience: float | None) -> None:
        with self._stores.catalog.steady:  # so that neither is halfway through a claim
            self._clock.stop()
            self._events.stop()
        self._stores.changes.publish(Changed(status=True))
        self._assembly.warming.close()
        self.runner.close(patience)
        for part in (self._announcer, self._chores, self._presence, self._watcher, self._zone_watcher, self.listeners):
            part.stop()
        if not self._life.damaged:
            self._housekeeping.back_up()

    def _finish_file_work(self) -> None:
        """What the last daemon left half done in the user's folders."""
        self._stores.restorer.finish_cut_short()
        self._stores.checkpoints.settle_left_open()

    def _follow_preferences(self) -> None:
        self._housekeeping.hurry()
        for ticker in (self._chores, self._announcer, self.runner.ticker):
            ticker.wake()

    def _after_a_run(self, run: AnyRun) -> None:
        warming, profile = self._assembly.warming, run.subject.profile
        warming.replace_spare()
        if run.subject.role is Role.CHAT and not run.stopped:
            with suppress(Problem):  # the next message reports it
                warming.start(chat_purpose(profile), chat_settings(profile), profile)
        if all(other.is_waiting for other in self._assembly.queue.active()):
            give_back_free_memory()
