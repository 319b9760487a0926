"""The small parts that every page is made of. Text given to them stays text."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from nightdesk_desktop import icons, words
from nightdesk_desktop.theme import GAP, MARGIN, WIDE_GAP
from nightdesk_desktop.widgets.ui_action import UiAction

STRETCH = None
Part = QWidget | QLayout | int | None
"""A number is a space, and STRETCH takes up what is left."""


def row(*parts: Part, gap: int = GAP, margin: int = 0, grow: Part = None) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, parts, gap, margin, grow)
    return layout


def column(*parts: Part, gap: int = GAP, margin: int = 0, grow: Part = None) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts, gap, margin, grow)
    return layout


def _fill(layout: QBoxLayout, parts: Iterable[Part], gap: int, margin: int, grow: Part) -> None:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))


def frame(layout: QLayout | None = None, role: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    if layout:
        widget.setLayout(layout)
    return widget


def card(*parts: Part, gap: int = 12) -> QFrame:
    return frame(column(*parts, gap=gap, margin=WIDE_GAP), "card")


def scrolling(content: QLayout, widest: int = 820) -> QScrollArea:
    """Long lines are hard to read, so the content stops growing at `widest`."""
    inner = frame(content)
    inner.setMaximumWidth(widest)
    outer = row(inner, gap=0)
    outer.setContentsMargins(MARGIN, 0, MARGIN, MARGIN)
    outer.setStretch(0, 1000)
    outer.addStretch(1)
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame(outer))
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)
        if wrap:
            self.setWordWrap(True)
            self.setMinimumWidth(1)  # or one long word, such as a path, would widen the window

    def say(self, text: str | None, role: str | None = None) -> None:
        """Hidden while it has nothing to say."""
        self.setText((text or "")[:2000])
        self.setHidden(not text)
        if role is not None:
            set_role(self, role)


def remark(role: str = "muted") -> Label:
    label = Label("", role, wrap=True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.hide()
    return label


class Elided(Label):
    """One line that is shortened to fit."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(words.one_line(text, 300))
        self.setToolTip(words.for_tooltip(text) if len(text) > 40 else "")

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Glyph(QWidget):
    def __init__(self, name: str, tone: str = "muted", size: int = icons.SIZE) -> None:
        super().__init__()
        self._look = name, tone
        self.setFixedSize(size, size)

    def set(self, name: str, tone: str = "muted") -> None:
        self._look = name, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            icons.icon(*self._look, self.width()).paint(painter, self.rect())


class Button(QPushButton):
    def __init__(
        self, title: str, do: Callable[[], object] | None = None, icon: str = "", role: str = "", *, bare: bool = False
    ) -> None:
        """A `bare` button shows only its icon."""
        super().__init__()
        self._do, self._icon, self._bare = do, icon, bare
        self.setProperty("role", role or ("flat" if bare else ""))
        self.setIconSize(QSize(icons.SIZE, icons.SIZE))
        self.setAutoDefault(False)
        # A click gives no focus, so the focus ring shows only for those who use the keyboard.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._run)
        self.retitle(title)
        self.retint()

    def become(self, action: UiAction | None) -> None:
        self.setHidden(action is None)
        if action:
            self._do, self._icon = action.do, action.icon
            self.retitle(action.title)
            self.retint()

    def retitle(self, title: str) -> None:
        self.setAccessibleName(title)
        self.setToolTip(words.for_tooltip(title) if self._bare else "")
        gap_after_icon = " " if self._icon else ""
        self.setText("" if self._bare else gap_after_icon + title.replace("&", "&&"))

    def retint(self) -> None:
        if self._icon:
            self.setIcon(icons.icon(self._icon, "on_fill" if self.property("role") == "primary" else "text"))

    def _run(self) -> None:
        if self._do:
            self._do()


def check_box(title: str, toggled: Callable[[bool], object] | None = None) -> QCheckBox:
    """`toggled` hears only of the user's clicks."""
    box = QCheckBox(title)
    box.setAccessibleName(title)
    if toggled:
        box.clicked.connect(lambda: toggled(box.isChecked()))
    return box


def line_edit(name: str, placeholder: str = "") -> QLineEdit:
    edit = QLineEdit(placeholderText=placeholder)
    edit.setAccessibleName(name)
    return edit


def pop_up(parent: QWidget, actions: Iterable[UiAction | None]) -> QMenu:
    """A menu that deletes itself. None is a separator."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for action in actions:
        if action is None:
            menu.addSeparator()
        else:
            entry = menu.addAction(icons.icon(action.icon), words.for_menu(action.title))
            entry.triggered.connect(lambda _=False, do=action.do: do())
    return menu


def menu_button(
    title: str, actions: Callable[[], Iterable[UiAction | None]], icon: str = "more", *, bare: bool = True
) -> Button:
    def show() -> None:
        pop_up(button, actions()).popup(button.mapToGlobal(button.rect().bottomLeft()))

    button = Button(title, show, icon, bare=bare)
    return button


def shortcut(widget: QWidget, keys: str, do: Callable[[], object], *, focused: bool = False) -> None:
    """Works while the widget is visible, or only while it is `focused`."""
    context = Qt.ShortcutContext.WidgetShortcut if focused else Qt.ShortcutContext.WindowShortcut
    QShortcut(QKeySequence(keys), widget, context=context).activated.connect(do)


def explained(box: QCheckBox, hint: str) -> QLayout:
    return column(box, row(25, Label(hint, "hint", wrap=True), gap=0), gap=3)


class Rows(QFrame):
    """A column of rows, rebuilt only when its content changes, because rebuilding loses the keyboard's focus."""

    def __init__(self, gap: int = 14) -> None:
        super().__init__()
        self._gap, self._shown, self._place = gap, object(), column()
        self.setLayout(self._place)

    def show_rows(self, content: object, rows: Callable[[], Iterable[Part]]) -> None:
        if content != self._shown:
            self._shown = content
            clear(self._place)
            self._place.addWidget(frame(column(*rows(), gap=self._gap)))
