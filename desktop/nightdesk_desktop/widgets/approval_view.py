"""An action that waits for the user, with its exact command or diff, and the answers to it."""

from functools import partial
from typing import Literal

from PySide6.QtWidgets import QLayout

from nightdesk.protocol import wording
from nightdesk.protocol.approvals import Action, ActionState, DecideAction
from nightdesk.protocol.problems import Problem
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.widgets.basics import Button, Label, column, row
from nightdesk_desktop.widgets.text_view import Style, excerpt


def action_view(link: Link, action: Action, alike: list[Action]) -> QLayout:
    """An answer to a refusal also settles those `alike`."""
    parts, button = column(Label(wording.visible(action.action), "strong", wrap=True)), partial(answer_button, link)
    if action.detail:
        style = Style.DIFFERENCE if action.tool != "shell" and action.detail.startswith("@@") else Style.CODE
        parts.addWidget(excerpt(wording.visible(action.detail), style))
    if action.state is ActionState.STAGED:
        buttons = [button("Drop", [action], "deny"), button("Apply", [action], "once")]
    elif action.state is ActionState.PENDING:
        always = [button("Always", [action], "always")] if action.offer else []
        buttons = [button("Deny", [action], "deny"), *always, button("Approve once", [action], "once", "primary")]
    else:
        buttons = [button("Dismiss", alike, "deny"), button("Allow from now on", alike, "always")]
    prefix = "“Always”: " if action.state is ActionState.PENDING else ""
    offer = Label(prefix + wording.visible(action.offer) if action.offer else "", "hint", wrap=True)
    parts.addLayout(row(offer, *buttons, grow=offer))
    return parts


def answer_button(
    link: Link, title: str, actions: list[Action], answer: Literal["once", "always", "deny"], role: str = ""
) -> Button:
    def decide(remaining: list[Action]) -> None:
        """In order. One that fails is reported, and doesn't stop the rest."""

        def go_on(outcome: object) -> None:
            if isinstance(outcome, Problem):
                link.failed.emit(outcome)
            decide(remaining[1:])

        if remaining:
            link.ask(DecideAction(remaining[0].id, answer), go_on, failed=go_on, slow=True)

    return Button(title, partial(decide, actions), role=role)
