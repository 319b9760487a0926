"""Starts what listens for events, each only once a job or the user asks for it."""

from typing import TYPE_CHECKING

from nightdesk.jobs.entry import Entry
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.problems import Problem
from nightdesk.runs.desk import Desk
from nightdesk.runs.runner import Runner

if TYPE_CHECKING:
    from nightdesk.profiles.settings import Webhook
    from nightdesk.triggers.feeds import Feeds
    from nightdesk.triggers.folders import Folders
    from nightdesk.triggers.webhook import WebhookServer


class Listeners:
    """Callers hold the desk's lock."""

    def __init__(self, desk: Desk, runner: Runner) -> None:
        self._desk, self._runner = desk, runner
        self._folders: Folders | None = None
        self._feeds: Feeds | None = None
        self._webhook: WebhookServer | None = None
        self.webhook_problem: str | None = None

    def start(self) -> None:
        for entry in self._desk.catalog.entries():
            self._follow(entry)
        self._desk.on_timing_change.append(self._follow)
        try:
            self.serve_webhook(self._desk.settings.config_or_defaults().webhook)
        except Problem as error:
            self.webhook_problem = str(error)
            self._desk.inbox.add(ItemKind.ALERT, "The webhook is not listening", str(error))

    def stop(self) -> None:
        for part in (self._folders, self._feeds, self._webhook):
            if part:
                part.stop()

    def serve_webhook(self, wanted: "Webhook") -> None:
        """If the new port can't be opened, the old one stays."""
        before = self._webhook.place if self._webhook else None
        place = (wanted.address, wanted.port) if wanted.token_hash else None
        if place != before:
            try:
                self._move_webhook(place)
            except Problem:
                self._move_webhook(before)
                raise
        self.webhook_problem = None

    def _move_webhook(self, place: tuple[str, int] | None) -> None:
        if self._webhook:
            self._webhook.stop()
        self._webhook = None
        if place:
            from nightdesk.triggers.webhook import WebhookServer

            self._webhook = WebhookServer(self._desk, place)

    def _follow(self, entry: Entry) -> None:
        if entry.job and entry.job.watch and self._folders is None:
            from nightdesk.triggers.folders import Folders

            self._folders = Folders(self._desk, self._runner)
        if entry.job and entry.job.feed and self._feeds is None:
            from nightdesk.triggers.feeds import Feeds

            self._feeds = Feeds(self._desk)
        for part in (self._folders, self._feeds):
            if part:
                part.follow(entry)
