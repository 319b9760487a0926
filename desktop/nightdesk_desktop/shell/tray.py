"""The tray icon and its menu."""

import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import partial
from math import ceil
from typing import Protocol

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from nightdesk.protocol.daemon import PauseAll, ResumeAll
from nightdesk.protocol.job_keys import Kind
from nightdesk.protocol.jobs import JobInfo, State
from nightdesk_desktop import words
from nightdesk_desktop.connection.link import Health, Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.icons import tray_icon
from nightdesk_desktop.pages.job_actions import JobActions
from nightdesk_desktop.pages.navigation import Navigation

MOST_ENTRIES = 20
_NEXT_RUNS = 3
_MORNING = time(6)


class OpenWindow(Protocol):
    def __call__(self, item: int | None = None) -> Navigation:
        """Brings the window up, at an inbox item if one is given."""


class Tray(QSystemTrayIcon):
    def __init__(
        self,
        link: Link,
        mirror: Mirror,
        job_actions: JobActions,
        open_window: OpenWindow,
        quit_app: Callable[[], object],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self.state = ""
        self.menu = QMenu()
        self._link, self._mirror, self._job_actions = link, mirror, job_actions
        self._open_window, self._quit_app = open_window, quit_app
        self.menu.aboutToShow.connect(self.fill_menu)
        self.activated.connect(self._on_activated)
        for signal in (link.health_changed, mirror.jobs_changed, mirror.status_changed):
            signal.connect(self._show_state)
        self._show_state()
        self.setContextMenu(self.menu)

    def fill_menu(self) -> None:
        link, menu = self._link, self.menu
        _empty(menu)
        menu.addAction(words.for_menu(self._summary()[1])).setEnabled(False)
        if link.health is Health.UP:
            self._add_news()
            self._add_controls()
        elif link.health is Health.DOWN:
            _add(menu, "Start", link.start)
        elif link.health is Health.OTHER_VERSION:
            _add(menu, "Restart", link.restart)
        menu.addSeparator()
        _add(menu, "Open Nightdesk", self._open_window)
        _add(menu, "Quit", self._quit_app)

    def _summary(self) -> tuple[str, str]:
        """The icon's state, and a line about it."""
        link, mirror = self._link, self._mirror
        status, running = mirror.status, mirror.running()
        if link.health is not Health.UP or status is None:
            return "down", "Starting…" if link.health in (Health.CONNECTING, Health.UP) else "Jobs are not running"
        if (
            status.approvals
            or status.unread_problems
            or any(job.error and job.state is not State.PAUSED for job in mirror.jobs.values())
        ):
            return "attention", "Something needs you"
        if running:
            return (
                "running",
                f"Running {words.one_line(running[0].name, 36) if len(running) == 1 else f'{len(running)} jobs'}",
            )
        if status.paused:
            return "paused", f"Paused until {words.mid_sentence(status.paused_until) or 'you resume'}"
        scheduled = [job.state for job in mirror.jobs.values()].count(State.SCHEDULED)
        return "idle", f"{words.counted(scheduled, 'job')} scheduled" if scheduled else "Nothing is scheduled"

    def _show_state(self) -> None:
        state, line = self._summary()
        # Some panels read a tooltip as markup and some don't, so it never holds a job's name.
        self.setToolTip(f"Nightdesk: {'Running' if state == 'running' else line}")
        if state != self.state:
            self.state = state
            self.setIcon(tray_icon(state))
            if not self.menu.isVisible():
                self.fill_menu()  # some panels show the menu without emitting aboutToShow

    def _add_news(self) -> None:
        menu, mirror = self.menu, self._mirror
        if mirror.status and mirror.status.approvals:
            _add(
                menu,
                f"{words.counted(mirror.status.approvals, 'approval')} waiting…",
                lambda: self._open_window().show_approvals(),
            )
        if mirror.status and mirror.unread:
            menu.addSeparator()
            menu.addAction(f"{mirror.status.unread:,} unread").setEnabled(False)
            for item in mirror.unread:
                _add(menu, words.for_menu(f"{item.title}: {item.summary}"), partial(self._open_window, item.id))
        if upcoming := mirror.upcoming()[:_NEXT_RUNS]:
            menu.addSeparator()
            menu.addAction("Next").setEnabled(False)
            for job in upcoming:
                title = f"{words.moment(job.next_run_at)}  ·  {words.for_menu(job.name, 32)}"
                _add(menu, title, partial(self._show_job, job))

    def _add_controls(self) -> None:
        link, mirror, menu = self._link, self._mirror, self.menu
        menu.addSeparator()
        if mirror.jobs:
            self._add_jobs(menu, "Jobs", sorted(mirror.jobs.values(), key=lambda job: job.name.casefold()))
        if mirror.status and mirror.status.paused:
            _add(menu, "Resume all", lambda: link.ask(ResumeAll()))
        else:
            pause = menu.addMenu("Pause all")
            _add(pause, "For an hour", lambda: link.ask(PauseAll("1h")))
            _add(pause, "Until tomorrow", lambda: link.ask(PauseAll(until=_tomorrow_morning())))
            _add(pause, "Until I resume", lambda: link.ask(PauseAll()))
        menu.addSeparator()
        _add(menu, "New reminder…", lambda: self._open_window().new_job(Kind.REMINDER))
        _add(menu, "New job…", lambda: self._open_window().choose_new_job())

    def _add_jobs(self, parent: QMenu, title: str, jobs: list[JobInfo]) -> None:
        """Many jobs are split into ranges of the alphabet, each filled only when it opens."""
        menu = parent.addMenu(title)

        def fill() -> None:
            _empty(menu)
            if len(jobs) <= MOST_ENTRIES:
                for job in jobs:
                    self._add_job(menu.addMenu(words.for_menu(job.name)), job)
                return
            size = max(MOST_ENTRIES, ceil(len(jobs) / MOST_ENTRIES))
            for part in (jobs[start : start + size] for start in range(0, len(jobs), size)):
                self._add_jobs(menu, f"{words.for_menu(part[0].name, 18)} – {words.for_menu(part[-1].name, 18)}", part)

        menu.addAction("…")
        menu.aboutToShow.connect(fill)

    def _add_job(self, menu: QMenu, job: JobInfo) -> None:
        for action in self._job_actions.quick(job):
            _add(menu, action.title, action.do)
        _add(menu, "Open", partial(self._show_job, job))

    def _show_job(self, job: JobInfo) -> None:
        self._open_window().show_job(job.uid)

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS a click opens the menu.
        if reason is QSystemTrayIcon.ActivationReason.Trigger and sys.platform != "darwin":
            self._open_window()


def _tomorrow_morning() -> datetime:
    return datetime.combine(date.today() + timedelta(days=1), _MORNING).astimezone()


def _add(menu: QMenu, title: str, do: Callable[[], object]) -> None:
    menu.addAction(title).triggered.connect(lambda: do())


def _empty(menu: QMenu) -> None:
    for child in menu.children():
        if isinstance(child, QMenu):
            child.deleteLater()
    menu.clear()
