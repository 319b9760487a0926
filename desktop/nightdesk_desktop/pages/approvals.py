"""What waits for the user: held actions, the plans of dry runs, and what runs were refused."""

from collections.abc import Hashable
from itertools import groupby

from PySide6.QtWidgets import QFrame

from nightdesk.protocol.approvals import Action as Asked
from nightdesk.protocol.approvals import ActionState, ListActions
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.pages.navigation import Navigation
from nightdesk_desktop.pages.page import Page
from nightdesk_desktop.widgets.approval_view import action_view, answer_button
from nightdesk_desktop.widgets.basics import STRETCH, Elided, Label, Part, card, clear, column, frame, row, scrolling
from nightdesk_desktop.widgets.notices import Empty

_MOST_SHOWN = 15
_HEADINGS = {
    ActionState.PENDING: "{} is waiting for you",
    ActionState.STAGED: "{} has made a plan",
    ActionState.REFUSED: "{} was refused, and went on",
}


class ApprovalsPage(Page):
    section = "Approvals"

    def __init__(self, link: Link, mirror: Mirror, navigation: Navigation) -> None:
        super().__init__(link, mirror, navigation)
        self._cards = column(gap=12)
        self._shown: object = None
        self.lay_out(row(Label("Approvals", "title"), STRETCH), scrolling(column(self._cards, STRETCH)))
        self.refresh_on(self.mirror.inbox_changed)
        self.refresh_soon_on(self.mirror.jobs_changed)

    def refresh(self) -> None:
        self.link.load(ListActions(refused=True), self._show, self)

    def _show(self, actions: list[Asked]) -> None:
        shown = actions, len(self.mirror.jobs)
        if shown == self._shown:
            return
        self._shown = shown
        clear(self._cards)
        # A job that is refused the same thing each night needs one card.
        refused = {_sameness(a): a for a in actions if a.state is ActionState.REFUSED and a.offer}
        ordered = sorted([a for a in actions if a.state is not ActionState.REFUSED], key=lambda a: (a.state, a.run))
        ordered += reversed(refused.values())
        for _, group in groupby(ordered[:_MOST_SHOWN], key=lambda action: (action.state, action.run)):
            self._cards.addWidget(self._card(list(group), actions))
        if len(ordered) > _MOST_SHOWN:
            self._cards.addWidget(Label(f"{len(ordered) - _MOST_SHOWN:,} more show as you answer these.", "hint"))
        if not ordered:
            empty = Empty("approvals")
            empty.say(
                "Nothing needs your approval", "When a job wants to do more than you have allowed, it shows here."
            )
            empty.setMinimumHeight(300)
            self._cards.addWidget(card(empty))

    def _card(self, group: list[Asked], everything: list[Asked]) -> QFrame:
        first = group[0]
        heading = Elided(
            _HEADINGS[first.state].format(self.mirror.name_of(first.profile, first.job, first.role)), "heading"
        )
        top, parts = row(heading, grow=heading), list[Part]()
        if first.state is ActionState.STAGED and len(group) > 1:
            top.addWidget(answer_button(self.link, "Apply all", group, "once", "primary"))
        for action in group:
            alike = [other for other in everything if _sameness(other) == _sameness(action)]
            parts += frame(role="rule"), action_view(self.link, action, alike)
        return card(top, *parts)


def _sameness(action: Asked) -> Hashable:
    return action.state, action.profile, action.job, action.offer, action.detail if action.tool == "shell" else ""
