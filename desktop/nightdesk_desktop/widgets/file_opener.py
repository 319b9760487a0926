"""Opens a file that a run points to, if the daemon finds that safe, and otherwise offers its folder."""

import os

from nightdesk.protocol.links import Location
from nightdesk.protocol.request import Request
from nightdesk.protocol.wording import file_name
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.widgets.files import open_locally
from nightdesk_desktop.widgets.notices import Banner
from nightdesk_desktop.widgets.ui_action import UiAction


class FileOpener(Banner):
    """Visible only while it says why a file was not opened."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def open(self, request: Request[Location]) -> None:
        self._ask(request, folder_only=False)

    def show_in_folder(self, request: Request[Location]) -> None:
        self._ask(request, folder_only=True)

    def dismiss(self) -> None:
        self._link.drop(self)
        self.say(None)

    def _ask(self, request: Request[Location], *, folder_only: bool) -> None:
        def found(location: Location) -> None:
            if folder_only:
                open_locally(location.folder)
            elif location.refusal:
                show = UiAction("Show in folder", "", lambda: open_locally(location.folder))
                self.say(f"{file_name(os.path.basename(location.path))}: {location.refusal}", show, tone="info")
            else:
                open_locally(location.path)

        self.say(None)
        self._link.ask(request, found, failed=lambda problem: self.say(str(problem)), asker=self, topic=self, slow=True)
