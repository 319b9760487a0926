"""What the app knows of the daemon's state, kept up to date by its notifications."""

import sys
import time

from PySide6.QtCore import QObject, QTimer, Signal

from nightdesk.protocol.daemon import Changed, DaemonStatus, GetStatus, Owner
from nightdesk.protocol.inbox import InboxFilter, InboxItem, ListInbox
from nightdesk.protocol.jobs import JobInfo, ListJobs, State
from nightdesk.protocol.profiles import ListProfiles, ProfileInfo
from nightdesk.protocol.runs import Role
from nightdesk.protocol.wording import job_label
from nightdesk_desktop.connection.link import Health, Link

UNREAD_SHOWN = 5
_GATHER_MS = 40


class Mirror(QObject):
    jobs_changed = Signal(object)
    """Carries the uids of the jobs that changed."""
    inbox_changed = Signal()
    events_changed = Signal()
    settings_changed = Signal()
    status_changed = Signal()
    profile_chosen = Signal()

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.jobs: dict[int, JobInfo] = {}
        self.status: DaemonStatus | None = None
        self.unread: list[InboxItem] = []
        self.profiles: dict[str, ProfileInfo] = {}
        self.loaded = False
        self._link = link
        self._pending = Changed()
        self._fetching = False
        self._timer = QTimer(self, singleShot=True, interval=_GATHER_MS)
        self._timer.timeout.connect(self._catch_up)
        link.changed.connect(self._note)
        link.health_changed.connect(self._reload)

    @property
    def profile(self) -> ProfileInfo | None:
        return self.profiles.get(self._link.profile)

    def choose_profile(self, name: str) -> None:
        if name != self._link.profile:
            self._link.profile = name
            for signal in (self.profile_chosen, self.settings_changed, self.status_changed):
                signal.emit()

    def own_jobs(self) -> list[JobInfo]:
        return [job for job in self.jobs.values() if job.profile == self._link.profile]

    def name_of(self, profile: str | None, job_id: str, role: Role | None = None) -> str:
        if job := self.job(profile, job_id):
            return job.name
        label = job_label(job_id, role)
        return job_id if label == job_id else label.capitalize()

    def has_model(self) -> bool:
        return bool(self.profile and (self.profile.jobs_model or (self.profile.provider and self.profile.model)))

    def job(self, profile: str | None, job_id: str | None) -> JobInfo | None:
        return next((job for job in self.jobs.values() if (job.profile, job.id) == (profile, job_id)), None)

    def running(self) -> list[JobInfo]:
        return [job for job in self.jobs.values() if job.state is State.RUNNING]

    def upcoming(self) -> list[JobInfo]:
        timed = [(job.next_run_at.timestamp(), uid) for uid, job in self.jobs.items() if job.next_run_at]
        return [self.jobs[uid] for _, uid in sorted(timed)]

    def _reload(self) -> None:
        if self._link.health is Health.UP:
            self._fetch_jobs(None)
            self._note(Changed(inbox=True, status=True))

    def _note(self, news: Changed) -> None:
        if news.events:
            self.events_changed.emit()
        self._pending.jobs |= news.jobs
        self._pending.inbox |= news.inbox
        self._pending.status |= news.status
        if not self._timer.isActive():
            self._timer.start()

    def _catch_up(self) -> None:
        if self._fetching:
            return  # _fetch_jobs restarts the timer when its answer arrives
        news, self._pending = self._pending, Changed()
        if news.jobs:
            self._fetch_jobs(news.jobs)
        if news.status:
            if sys.platform != "win32":
                time.tzset()  # the time zone may be what changed
            self._link.load(ListProfiles(), self._set_profiles, "profiles")
        if news.inbox or news.status:
            self._link.load(GetStatus(), self._set_status, "status")
        if news.inbox:
            self._link.load(ListInbox(filter=InboxFilter(unread=True, limit=UNREAD_SHOWN)), self._set_unread, "unread")
            self.inbox_changed.emit()
        if news.status:
            self.settings_changed.emit()

    def _fetch_jobs(self, uids: set[int] | None) -> None:
        def done(_: object = None) -> None:
            self._fetching = False
            self._timer.start()

        def store(jobs: list[JobInfo]) -> None:
            stale = set(self.jobs) if uids is None else uids
            for uid in stale:
                self.jobs.pop(uid, None)
            self.jobs.update((job.uid, job) for job in jobs)
            self.loaded = True
            self.jobs_changed.emit(stale | {job.uid for job in jobs})
            done()

        self._fetching = True
        self._link.ask(ListJobs(uids=uids), store, failed=done)

    def _set_status(self, status: DaemonStatus) -> None:
        self.status = status
        self._link.owner = status.owner or Owner.APP
        self.status_changed.emit()

    def _set_unread(self, items: list[InboxItem]) -> None:
        self.unread = items
        self.status_changed.emit()

    def _set_profiles(self, profiles: list[ProfileInfo]) -> None:
        self.profiles = {profile.name: profile for profile in profiles}
