"""Shows notices on the desktop, and acts on the buttons that the user presses there."""

import os
import sqlite3
import subprocess
from contextlib import suppress

from nightdesk.daemon.lifetime import Lifetime
from nightdesk.inbox.announcer import DELIVERY_FAILED, SNOOZE
from nightdesk.inbox.items import Inbox
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.problems import Problem
from nightdesk.schedules.durations import parse_duration
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.system.clock import now
from nightdesk.system.login import in_the_session
from nightdesk.system.notifications import Choice, Notice, Notifier, has_notification_service
from nightdesk.system.paths import Home
from nightdesk.system.processes import app_command, spawn


class Notices:
    def __init__(self, home: Home, database: Database, changes: Changes, inbox: Inbox, life: Lifetime) -> None:
        self._home, self._database, self._changes, self._inbox, self._life = home, database, changes, inbox, life
        self._notifier = Notifier(self._chosen, self._shown)

    def show(self, notice: Notice) -> None:
        """The app if it is there, or else the daemon: never both."""
        if self._life.has_app:
            self._changes.publish(Changed(notices=[notice]))
            self._note_delivery(failed=False)  # the app always has a way to show it
        else:
            self._notifier.show(notice)

    def _chosen(self, notice: Notice, choice: Choice) -> None:
        if choice is Choice.OPEN:
            command = app_command("--home", str(self._home.root), "--item", str(notice.item or 0))
            spawn(in_the_session(command), env=os.environ, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait()
        elif notice.item:
            until = now() + parse_duration(SNOOZE) if choice is Choice.SNOOZE else None
            try:
                with suppress(Problem):  # it was removed meanwhile
                    self._inbox.settle(notice.item, until)
            except sqlite3.DatabaseError as error:
                text = f"Your answer could not be saved: {error}. Is the disk full? It is still unread in the inbox."
                self.show(Notice(notice.title, text, notice.item))

    def _shown(self, notice: Notice, shown: bool) -> None:
        """With no desktop, as on a server, the inbox is the only delivery that there is."""
        self._note_delivery(failed=not shown and has_notification_service())

    def _note_delivery(self, *, failed: bool) -> None:
        with suppress(sqlite3.Error):
            if failed != bool(self._database.fact(DELIVERY_FAILED)):
                self._database.set_fact(DELIVERY_FAILED, int(failed))

    def clock_failed(self, error: Exception) -> None:
        """Straight to the desktop: the inbox can't be written either."""
        self.show(Notice("Nightdesk can't start jobs", f"{error}. Is the disk full? It keeps trying."))
