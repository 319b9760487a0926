"""Naming a new profile, or renaming one."""

from PySide6.QtWidgets import QWidget

from nightdesk.protocol.profiles import CreateProfile, ProfileInfo, RenameProfile
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.dialogs.working import WorkingDialog
from nightdesk_desktop.widgets.inputs import LineInput


class NameDialog(WorkingDialog):
    def __init__(self, parent: QWidget, link: Link, mirror: Mirror, old: str = "") -> None:
        super().__init__(parent, f"Rename “{old}”" if old else "New profile", link)
        self._mirror, self._old = mirror, old
        hint = "" if old else "A separate bot, with its own model, workspace, memory and jobs."
        self._name = LineInput("Name", hint, "work")
        self._name.set_value(old)
        self.go.retitle("Rename" if old else "Create")
        self.lay_out(self._name, self.progress, buttons=[self.go])

    def proceed(self) -> None:
        name = "-".join(self._name.edit.text().lower().split())
        request = RenameProfile(self._old, name) if self._old else CreateProfile(name)
        self.work("Saving…", request, self._done)

    def _done(self, profile: ProfileInfo) -> None:
        self._mirror.profiles[profile.name] = profile
        self._mirror.choose_profile(profile.name)
        self.accept()
