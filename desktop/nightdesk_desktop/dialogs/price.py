"""Setting a model's price."""

from PySide6.QtWidgets import QWidget

from nightdesk.protocol.providers import SetPrice
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.dialogs.working import WorkingDialog
from nightdesk_desktop.widgets.inputs import LineInput


class PriceDialog(WorkingDialog):
    def __init__(self, parent: QWidget, link: Link, provider: str, model: str) -> None:
        super().__init__(parent, f"Price of a model from {provider}", link)
        self._provider = provider
        hint = "US dollars for a million tokens. Leave both empty to use the built-in price list."
        self._fields = [LineInput("Model", ""), LineInput("Input price", ""), LineInput("Output price", hint)]
        self._fields[0].set_value(model)
        self.go.retitle("Set")
        self.lay_out(*self._fields, self.progress, buttons=[self.go])

    def proceed(self) -> None:
        request = SetPrice(self._provider, *(field.edit.text() for field in self._fields))
        self.work("Saving…", request, lambda _: self.accept())
