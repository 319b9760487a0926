"""Storing a key or a secret."""

from PySide6.QtWidgets import QWidget

from nightdesk.protocol.providers import SetKey
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.dialogs.working import WorkingDialog
from nightdesk_desktop.widgets.inputs import LineInput


class KeyDialog(WorkingDialog):
    """For a provider's key, or with no provider, a secret for jobs."""

    def __init__(self, parent: QWidget, link: Link, provider: str | None = None) -> None:
        super().__init__(parent, f"Key for {provider}" if provider else "Store a secret", link)
        self.name = LineInput(
            "Name", "A job gets it as a variable, when you list this name in its Secrets.", "API_TOKEN"
        )
        self.name.set_value(provider or "")
        self.go.retitle("Store")
        self.lay_out(self.name, self.key, self.progress, buttons=[self.go])
        self.name.setHidden(bool(provider))

    def proceed(self) -> None:
        request = SetKey(self.name.edit.text().strip(), self.key.edit.text())
        self.work("Storing it in the keyring…", request, lambda _: self.accept())
