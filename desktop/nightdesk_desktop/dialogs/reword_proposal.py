"""Accepting a proposed memory in the user's own words."""

from PySide6.QtWidgets import QWidget

from nightdesk.protocol.memory import ProposalInfo, SettleProposal
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.dialogs.working import WorkingDialog
from nightdesk_desktop.widgets.inputs import TextInput


class RewordDialog(WorkingDialog):
    def __init__(self, parent: QWidget, link: Link, proposal: ProposalInfo) -> None:
        super().__init__(parent, "Accept it in your own words", link)
        self._proposal, self._text = proposal, TextInput("Entry", "", 3)
        self._text.set_value(proposal.text)
        self.go.retitle("Accept")
        self.lay_out(self._text, self.progress, buttons=[self.go])

    def proceed(self) -> None:
        request = SettleProposal(self._proposal.id, True, str(self._text.value()))
        self.work("Saving…", request, lambda _: self.accept())
