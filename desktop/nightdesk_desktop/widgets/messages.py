"""How each message of a chat looks."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from nightdesk.api import wording
from nightdesk.api.shared import Message, Said
from nightdesk_desktop import words
from nightdesk_desktop.widgets.basics import STRETCH, Button, Elided, Glyph, Label, card, column, frame, row
from nightdesk_desktop.widgets.notices import Banner
from nightdesk_desktop.widgets.text_view import PART_LINES, Style, excerpt


def message_view(message: Message, edit: Callable[[], object] | None, undo: Callable[[], object]) -> QWidget | None:
    match message.kind:
        case Said.USER:
            bubble = frame(column(excerpt(message.text, Style.PROSE, 30), margin=9), "info")
            return frame(row(90, bubble))
        case Said.BOT:
            return excerpt(message.text, Style.MARKDOWN, 4 * PART_LINES)
        case Said.CALL:
            line = Elided(f"{message.title}  {message.text}", "hint")
            return frame(row(Glyph("forward", size=14), line, gap=4, grow=line))
        case Said.RESULT:
            return (
                Label(words.without_commands(words.one_line(message.text, 300)), "error", wrap=True)
                if message.failed
                else None
            )
        case Said.NOTE | Said.UNDONE:
            return Label(words.without_commands(message.text), "muted", wrap=True)
        case Said.ERROR:
            banner = Banner()
            banner.say(words.without_commands(message.text), tone="bad")
            return banner
    title = Elided(message.title, "strong")
    buttons = [Button("Edit", edit)] if edit else []
    buttons += [Button("Undo", undo)] if message.can_undo else []
    icon = {Said.JOB: "clock", Said.MEMORY: "memory"}.get(message.kind, "result")
    parts = column(row(Glyph(icon, "accent"), title, *buttons, grow=title), gap=6)
    if message.text:
        style = Style.DIFFERENCE if message.kind is Said.MEMORY else Style.PROSE
        parts.addWidget(excerpt(wording.visible(message.text.strip()), style, 8))
    if job := message.job:
        facts = {"When": job.schedule, "Next run": words.moment(job.next_run_at), "Id": job.id}
        for name, fact in (facts | {"Results": words.short_path(job.results)}).items():
            label = Label(name, "muted")
            label.setFixedWidth(70)
            parts.addLayout(row(column(label, STRETCH), value := Label(fact or "None", wrap=True), grow=value))
    return card(parts)
