"""What the profile remembers, what its jobs propose, and its dreams."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import PurePosixPath

from PySide6.QtWidgets import QButtonGroup, QFrame, QStackedWidget

from nightdesk.protocol import wording
from nightdesk.protocol.memory import (
    MEMORY,
    SOUL,
    DreamInfo,
    DreamNow,
    ListDreams,
    ListProposals,
    MemoryFile,
    ProposalInfo,
    RestoreDream,
    SettleProposal,
)
from nightdesk.protocol.profiles import SettleDrift
from nightdesk_desktop import words
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.dialogs.reword_proposal import RewordDialog
from nightdesk_desktop.dialogs.text import show_text
from nightdesk_desktop.pages.memory_editor import MemoryEditor
from nightdesk_desktop.pages.navigation import Navigation
from nightdesk_desktop.pages.page import Page
from nightdesk_desktop.theme import MARGIN
from nightdesk_desktop.widgets.basics import (
    STRETCH,
    Button,
    Elided,
    Label,
    Rows,
    card,
    column,
    frame,
    row,
    scrolling,
)
from nightdesk_desktop.widgets.inputs import ComboBox
from nightdesk_desktop.widgets.notices import Empty
from nightdesk_desktop.widgets.text_view import Style, excerpt

_MOST_SHOWN = 12
_TABS = {
    "Proposals": "Jobs can only propose what to remember. You decide, or the nightly dream does.",
    "Remembered": "Lasting facts, one a line. Every chat and AI job of this profile reads them.",
    "Notes": "Passing things, filed by day and kept for 30 days.",
    "Soul": "Who the bot is, and how it speaks. Only you change it.",
    "Dreams": "A dream works the notes, chats and proposals into the memory. With nothing new, it costs nothing.",
}
_VERBS = {"add": "remember this", "replace": "change an entry", "remove": "forget this", "note": "note this"}


class MemoryPage(Page):
    section = "Memory"

    def __init__(self, link: Link, mirror: Mirror, navigation: Navigation) -> None:
        super().__init__(link, mirror, navigation)
        self._tab, self._tabs = "", QButtonGroup(self)
        for title in _TABS:
            button = Button(title, partial(self._choose, title), role="tab")
            button.setCheckable(True)
            self._tabs.addButton(button)
        self._about, self._day, self._chosen_day = Label(role="muted", wrap=True), ComboBox("Day"), ""
        self._day.setMinimumWidth(170)
        self._day.activated.connect(lambda: self._choose("Notes", self._day.currentData()))
        self.editor, self._cards, self._stack = (
            MemoryEditor(self.link, self._offer_days),
            Rows(12),
            QStackedWidget(),
        )
        editing, top = column(self.editor), row(self._about, self._day, grow=self._about)
        editing.setContentsMargins(MARGIN, 0, MARGIN, MARGIN)
        top.setContentsMargins(MARGIN, 0, MARGIN, 12)
        self._stack.addWidget(scrolling(column(self._cards, STRETCH)))
        self._stack.addWidget(frame(editing))
        dream = Button("Dream now", self._dream_now, "agent")
        header = row(Label("Memory", "title"), 12, *self._tabs.buttons(), STRETCH, dream, gap=2)
        header.setContentsMargins(MARGIN, 20, MARGIN, 12)
        header.addStrut(34)
        self.setLayout(column(header, top, self._stack, gap=0, grow=self._stack))
        self.refresh_on(self.mirror.inbox_changed, self.mirror.settings_changed)
        self.refresh_soon_on(self.mirror.jobs_changed)

    def when_free_to_leave(self, leave: Callable[[], object]) -> None:
        self.editor.when_free_to_leave(leave)

    def refresh(self) -> None:
        proposed = self.mirror.status and self.mirror.status.proposals.get(self.link.profile)
        tab = self._tab = self._tab or ("Proposals" if proposed else "Remembered")
        self._tabs.buttons()[list(_TABS).index(tab)].setChecked(True)
        self._about.setText(_TABS[tab])
        self._day.setVisible(tab == "Notes")
        self._stack.setCurrentIndex(int(tab not in ("Proposals", "Dreams")))
        if tab == "Proposals":
            self.link.load(ListProposals(self.link.profile), self._show_proposals, self)
        elif tab == "Dreams":
            self.link.load(ListDreams(self.link.profile, _MOST_SHOWN), self._show_dreams, self)
        elif tab == "Notes":
            self.editor.open(self._chosen_day or _todays_notes(), "No notes on this day.")
        elif tab == "Soul":
            self.editor.open(SOUL, "For example: You are my research assistant. Be brief, and name your sources.")
        else:
            self.editor.open(MEMORY, "For example:\n- I live in Lisbon.\n- I prefer short answers.")

    def _choose(self, tab: str, day: str = "") -> None:
        def switch() -> None:
            self._tab, self._chosen_day = tab, day
            self.refresh()

        self.refresh()  # puts the tab back, as the user may yet stay for unsaved edits
        self.when_free_to_leave(switch)

    def _dream_now(self) -> None:
        def start() -> None:
            self.link.ask(DreamNow(self.link.profile), lambda _: self._choose("Dreams"))

        self.when_free_to_leave(start)

    def _offer_days(self, file: MemoryFile) -> None:
        self._day.clear()
        for name in dict.fromkeys([_todays_notes(), *file.notes]):
            self._day.addItem(PurePosixPath(name).stem, name)
        self._day.setCurrentIndex(max(0, self._day.findData(file.name)))

    def _fill(self, content: object, cards: Callable[[], list[QFrame]], title: str, advice: str) -> None:
        def nothing() -> QFrame:
            empty = Empty("memory")
            empty.say(title, advice)
            empty.setMinimumHeight(260)
            return card(empty)

        self._cards.show_rows((title, content), lambda: cards() or [nothing()])

    def _show_proposals(self, proposals: list[ProposalInfo]) -> None:
        def cards() -> list[QFrame]:
            shown = [self._proposal(proposal) for proposal in proposals[:_MOST_SHOWN]]
            if len(proposals) > _MOST_SHOWN:
                shown.append(Label(f"{len(proposals) - _MOST_SHOWN} more show as you answer these.", "hint"))
            return shown

        self._fill(proposals, cards, "Nothing is proposed", "When a job wants something remembered, it shows here.")

    def _proposal(self, proposal: ProposalInfo) -> QFrame:
        settle = partial(SettleProposal, proposal.id)
        name = self.mirror.name_of(proposal.profile, proposal.job)
        source = Elided(f"Run {proposal.run}  ·  {words.moment(proposal.created_at)}", "hint")
        buttons = [Button("Reject", partial(self.link.ask, settle(False)))]
        if proposal.problem is None:
            buttons.append(Button("Edit…", lambda: RewordDialog(self, self.link, proposal).open()))
            buttons.append(Button("Accept", partial(self.link.ask, settle(True)), role="primary"))
        text = proposal.difference or f"“{proposal.text}”\n{proposal.problem or 'It is remembered already.'}"
        heading = Elided(f"“{name}” wants to {_VERBS[proposal.action]}", "strong")
        return card(
            heading, excerpt(wording.visible(text), Style.DIFFERENCE), row(source, *buttons, grow=source), gap=8
        )

    def _show_dreams(self, dreams: list[DreamInfo]) -> None:
        profile = self.mirror.profile
        drifted = bool(profile and wording.dream_has_drifted(profile))
        advice = (
            "Dreams are turned off in Settings."
            if profile and profile.dream_at == "off"
            else "The first comes tonight."
        )
        self._fill(
            (dreams, drifted),
            lambda: [*([self._drift()] if drifted else []), *map(self._dream, dreams)],
            "No dream yet",
            advice,
        )

    def _drift(self) -> QFrame:
        text = Label("The default model has changed. Dreams wait until you choose for them and your jobs.", wrap=True)
        keep, move = (SettleDrift(choice, profile=self.link.profile) for choice in ("keep", "move"))
        buttons = (
            Button("Keep the old", partial(self.link.ask, keep)),
            Button("Move to the new", partial(self.link.ask, move)),
        )
        return card(row(text, *buttons, grow=text))

    def _dream(self, dream: DreamInfo) -> QFrame:
        run = dream.run
        facts = ["Restored" if dream.restored else wording.outcome(run).capitalize(), wording.spent_words(run)]
        heading = column(
            Elided(words.moment(run.last_scheduled_at), "strong"),
            Elided("  ·  ".join(filter(None, facts)), "hint"),
            gap=2,
        )
        top = row(heading, grow=heading)
        if dream.applied:
            both = f"── Before\n{dream.before}\n── After\n{dream.after}"
            top.addWidget(Button("Before and after", partial(show_text, self, "Before and after", both), role="flat"))
        if dream.applied and not dream.restored:
            top.addWidget(Button("Restore", partial(self.link.ask, RestoreDream(run.id))))
        told = excerpt(wording.dream_words(dream), Style.PROSE)
        return card(top, told, *([excerpt(dream.difference, Style.DIFFERENCE)] if dream.difference else []), gap=8)


def _todays_notes() -> str:
    return f"notes/{date.today()}.md"
