"""The window's left edge."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QFrame

from nightdesk_desktop.widgets.basics import STRETCH, Button, Glyph, Label, column, row, shortcut
from nightdesk_desktop.widgets.inputs import ComboBox


class Sidebar(QFrame):
    def __init__(self, sections: Mapping[str, Callable[[], object]]) -> None:
        """The last section stands at the bottom."""
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setFixedWidth(172)
        self.buttons = {name: Button(name, do, name.lower(), "nav") for name, do in sections.items()}
        self.badges = {name: Label(role="badge") for name in ("Inbox", "Approvals", "Memory")}
        self._current = ""
        for number, button in enumerate(self.buttons.values(), 1):
            button.setCheckable(True)
            button.clicked.connect(lambda: self.mark(self._current))
            shortcut(self, f"Ctrl+{number % 10}", button.click)
        for name, badge in self.badges.items():
            self.buttons[name].setLayout(row(STRETCH, badge, margin=8))
            badge.hide()
        *upper, last = self.buttons.values()
        brand = row(Glyph("app", size=24), Label("Nightdesk", "heading"), STRETCH, margin=8)
        self.profiles = ComboBox("Profile")
        self.profiles.hide()
        self.setLayout(column(6, brand, self.profiles, 10, *upper, STRETCH, last, gap=2, margin=10))

    def mark(self, section: str) -> None:
        self._current = section
        for name, button in self.buttons.items():
            button.setChecked(name == section)

    def show_profiles(self, names: list[str], chosen: str) -> None:
        """With one profile there is nothing to choose, and nothing to see."""
        if names != [self.profiles.itemText(number) for number in range(self.profiles.count())]:
            self.profiles.clear()
            self.profiles.addItems(names)
        self.profiles.setCurrentIndex(self.profiles.findText(chosen))
        self.profiles.setVisible(len(names) > 1)

    def show_count(self, section: str, count: int) -> None:
        self.badges[section].say(str(count) if 0 < count < 1000 else "999+" if count else None)
        self.buttons[section].setAccessibleDescription(f"{count} waiting")
