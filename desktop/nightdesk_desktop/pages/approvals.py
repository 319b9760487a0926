"""What waits for the user: held actions, the plans of dry runs, and what runs were refused."""

from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from PySide6.QtWidgets import QFrame, QLayout

from nightdesk.api import requests, wording
from nightdesk.api.shared import Action as Asked
from nightdesk.api.shared import ActionState
from nightdesk.errors import UserError
from nightdesk_desktop.pages.page import Page
from nightdesk_desktop.widgets.basics import STRETCH, Button, Elided, Label, card, clear, column, frame, row, scrolling
from nightdesk_desktop.widgets.notices import Empty
from nightdesk_desktop.widgets.text_view import Style, TextView

if TYPE_CHECKING:
    from nightdesk_desktop.window import Window

_MOST_SHOWN, _MOST_LINES = 15, 12
_HEADINGS = {
    ActionState.PENDING: "{} is waiting for you",
    ActionState.STAGED: "{} has made a plan",
    ActionState.REFUSED: "{} was refused, and went on",
}


class ApprovalsPage(Page):
    section = "Approvals"

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._cards = column(gap=12)
        self._shown: list[Asked] | None = None
        self.lay_out(row(Label("Approvals", "title"), STRETCH), scrolling(column(self._cards, STRETCH)))
        self.refresh_on(self.mirror.inbox_changed)
        self.refresh_soon_on(self.mirror.jobs_changed)

    def refresh(self) -> None:
        self.link.load(requests.ListActions(refused=True), self._show, self)

    def _show(self, actions: list[Asked]) -> None:
        if actions == self._shown:
            return
        self._shown = actions
        clear(self._cards)
        # A job that is refused the same thing each night needs one card.
        refused = {(a.job, a.offer): a for a in actions if a.state is ActionState.REFUSED and a.offer}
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
        first, job = group[0], self.mirror.job(group[0].profile, group[0].job)
        heading = Elided(_HEADINGS[first.state].format(f"“{job.name if job else first.job}”"), "heading")
        whole = (
            [self._button("Apply all", group, "once", "primary")]
            if first.state is ActionState.STAGED and len(group) > 1
            else []
        )
        parts = [part for action in group for part in (frame(role="rule"), self._action(action, everything))]
        return card(row(heading, *whole, grow=heading), *parts)

    def _action(self, action: Asked, everything: list[Asked]) -> QLayout:
        parts = column(Label(wording.visible(action.action), "strong", wrap=True))
        if action.detail:
            view, text = TextView("Details"), wording.visible(action.detail)
            lines = sum(len(line) // 80 + 1 for line in text.splitlines())
            view.setFixedHeight(
                min(lines, _MOST_LINES) * (self.fontMetrics().lineSpacing() + 2) + (50 if lines > _MOST_LINES else 12)
            )
            parts.addWidget(view)
            view.show_text(text, Style.DIFFERENCE if action.tool.endswith("_file") else Style.CODE)
        if action.state is ActionState.STAGED:
            buttons = [self._button("Drop", [action], "deny"), self._button("Apply", [action], "once")]
        elif action.state is ActionState.PENDING:
            buttons = [
                self._button("Deny", [action], "deny"),
                self._button("Always", [action], "always"),
                self._button("Approve once", [action], "once", "primary"),
            ]
        else:
            same = [
                other
                for other in everything
                if (other.state, other.job, other.offer) == (action.state, action.job, action.offer)
            ]
            buttons = [self._button("Dismiss", same, "deny"), self._button("Allow from now on", same, "always")]
        offer = Label(
            f"{'“Always”: ' * (action.state is ActionState.PENDING)}{wording.visible(action.offer)}"
            if action.offer
            else "",
            "hint",
            wrap=True,
        )
        parts.addLayout(row(offer, *buttons, grow=offer))
        return parts

    def _button(
        self, title: str, actions: list[Asked], answer: Literal["once", "always", "deny"], role: str = ""
    ) -> Button:
        def decide(remaining: list[Asked]) -> None:
            """In order. One that fails is reported, and doesn't stop the rest."""

            def go_on(outcome: object) -> None:
                if isinstance(outcome, UserError):
                    self.link.failed.emit(outcome)
                decide(remaining[1:])

            if remaining:
                self.link.ask(requests.DecideAction(remaining[0].id, answer), go_on, failed=go_on, slow=True)

        return Button(title, partial(decide, actions), role=role)
