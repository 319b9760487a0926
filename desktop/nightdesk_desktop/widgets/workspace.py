"""Shows and changes the folder that jobs work in."""

from PySide6.QtWidgets import QWidget

from nightdesk.protocol.profiles import EditProfile
from nightdesk_desktop import words
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.widgets.basics import Button, Elided, Label, column, remark, row
from nightdesk_desktop.widgets.files import choose_path, open_locally


class WorkspaceRow(QWidget):
    def __init__(self, link: Link, mirror: Mirror) -> None:
        super().__init__()
        self._link, self._mirror = link, mirror
        self._path, self._error = Elided(role="hint"), remark("error")
        text = column(Label("Workspace: the folder that jobs may read and change"), self._path, gap=2)
        choose = Button("Choose folder…", lambda: choose_path(self, "Workspace", self._use, folder=True))
        self.setLayout(column(row(text, Button("Open", self._open), choose, grow=text), self._error, gap=4))
        mirror.status_changed.connect(self._show_path)
        self._show_path()

    def _show_path(self) -> None:
        self._path.setText(words.short_path(self._mirror.profile.workspace) if self._mirror.profile else "")

    def _open(self) -> None:
        if self._mirror.profile:
            open_locally(self._mirror.profile.workspace)

    def _use(self, folder: str) -> None:
        self._error.say(None)
        self._link.ask(
            EditProfile(self._link.profile, workspace=folder), failed=lambda error: self._error.say(str(error))
        )
