"""The webhook, the health of each event source, and recent events."""

import json
from collections.abc import Iterator
from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLayout

from nightdesk.protocol import wording
from nightdesk.protocol.events import (
    DisableWebhook,
    EnableWebhook,
    Event,
    GetWebhook,
    ListEvents,
    ListSources,
    ReplayEvent,
    SourceInfo,
    WebhookInfo,
)
from nightdesk_desktop import words
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.dialogs.question import ask
from nightdesk_desktop.dialogs.text import show_text
from nightdesk_desktop.pages.navigation import Navigation
from nightdesk_desktop.pages.page import Page
from nightdesk_desktop.widgets.basics import (
    STRETCH,
    Button,
    Elided,
    Glyph,
    Label,
    Part,
    Rows,
    card,
    column,
    remark,
    row,
    scrolling,
)
from nightdesk_desktop.widgets.inputs import SpinBox

_MOST_SHOWN = 12


class EventsPage(Page):
    section = "Events"

    def __init__(self, link: Link, mirror: Mirror, navigation: Navigation) -> None:
        super().__init__(link, mirror, navigation)
        self._sources, self._events, self._about = Rows(), Rows(), remark()
        self._port, self._port_label = SpinBox("Port", 1, 65535), Label("Port")
        self._on, self._rotate = Button("Turn on", self._turn_on), Button("New token", lambda: self._enable(None))
        self._off = Button("Turn off", partial(self.link.ask, DisableWebhook(), self._show_webhook))
        controls = self._port_label, self._port, self._on, self._rotate, self._off
        body = column(
            card(Label("What starts your jobs", "heading"), self._sources),
            card(Label("Recent events", "heading"), self._events),
            card(row(Label("Webhook", "heading"), STRETCH, *controls), self._about),
            STRETCH,
            gap=12,
        )
        self.lay_out(row(Label("Events", "title"), STRETCH), scrolling(body))
        self.refresh_soon_on(self.mirror.events_changed, self.mirror.jobs_changed)

    def refresh(self) -> None:
        self.link.load(GetWebhook(), self._show_webhook, self._about)
        self.link.load(ListSources(), self._show_sources, self._sources)
        self.link.load(ListEvents(limit=_MOST_SHOWN), self._show_events, self._events)

    def _show_webhook(self, hook: WebhookInfo) -> None:
        on = f"Programs that have the token start a job with a POST to {hook.url}/JOB-ID"
        off = "Off: no port is open. Turned on, it lets programs on this computer start the jobs that allow it."
        self._about.say(hook.problem or (on if hook.enabled else off), "error" if hook.problem else "muted")
        for part in (self._port_label, self._port, self._on):
            part.setHidden(hook.enabled)
        for part in (self._rotate, self._off):
            part.setVisible(hook.enabled)
        if self._port.value() == 1:
            self._port.setValue(int(hook.url.rpartition(":")[2].partition("/")[0]))

    def _turn_on(self) -> None:
        self._enable(self._port.value())

    def _enable(self, port: int | None) -> None:
        def show(hook: WebhookInfo) -> None:
            self._show_webhook(hook)
            text = f"It is shown only now. Send it in a header:\n\nAuthorization: Bearer {hook.token}"
            ask(
                self,
                "The webhook's token",
                text,
                {"Copy": lambda: QGuiApplication.clipboard().setText(hook.token or "")},
                "Copy",
            )

        self.link.ask(EnableWebhook(port), show)

    def _show_sources(self, sources: list[SourceInfo]) -> None:
        shown = sorted(sources, key=lambda source: not source.problem)[:_MOST_SHOWN]
        advice = "A job can also start on a webhook, a new file, a feed or another job. See More options in its editor."
        rest = f"And {len(sources) - len(shown):,} more." if len(sources) > len(shown) else "" if sources else advice

        def rows() -> Iterator[Part]:
            yield from map(self._source, shown)
            if rest:
                yield Label(rest, "muted", wrap=True)

        self._sources.show_rows((shown, rest, self.mirror.loaded), rows)

    def _source(self, source: SourceInfo) -> QLayout:
        facts = []
        if source.paused:
            facts.append("Paused")
        if source.looked_at:
            facts.append(f"Looked {words.mid_sentence(source.looked_at)}")
        if source.waiting:
            facts.append(f"{words.counted(source.waiting, 'event')} waiting")
        if source.rests_until:
            facts.append(f"Rests until {words.mid_sentence(source.rests_until)}")
        text = column(
            Elided(self.mirror.name_of(source.profile, source.job), "strong"), Elided(source.description), gap=2
        )
        if source.problem:
            text.addWidget(Label(source.problem, "error", wrap=True))
        if facts:
            text.addWidget(Elided("  ·  ".join(facts), "hint"))
        job = self.mirror.job(source.profile, source.job)
        buttons = [Button("Open job", partial(self.navigation.show_job, job.uid))] if job else []
        look = ("alert", "warn") if source.problem else ("pause", "muted") if source.paused else ("check", "good")
        return row(column(Glyph(*look), STRETCH), text, *buttons, gap=10, grow=text)

    def _show_events(self, events: list[Event]) -> None:
        self._events.show_rows(
            (events, self.mirror.loaded), lambda: list(map(self._event, events)) or [Label("None yet.", "muted")]
        )

    def _event(self, event: Event) -> QLayout:
        facts = [
            self.mirror.name_of(event.profile, event.job),
            words.moment(event.created_at),
            event.source,
            wording.event_fate(event),
        ]
        text = column(Elided(event.summary or "(empty)"), Elided("  ·  ".join(facts), "hint"), gap=2)
        data = partial(show_text, self, f"Event {event.id}", json.dumps(event.data, indent=2, ensure_ascii=False))
        replay = Button("Replay", partial(self.link.ask, ReplayEvent(event.id), lambda _: self.refresh()))
        return row(text, Button("Show", data, role="flat"), replay, grow=text)
