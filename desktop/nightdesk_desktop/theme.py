"""The look: the system's font and its light or dark scheme, on one set of colours and spacings."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from nightdesk_assets import icon_path

GAP, WIDE_GAP, MARGIN = 8, 16, 24


class Colours(NamedTuple):
    window: str
    sidebar: str
    surface: str
    line: str
    hover: str
    selected: str
    text: str
    muted: str
    accent: str
    fill: str
    on_fill: str
    good: str
    good_ground: str
    warn: str
    warn_ground: str
    bad: str
    bad_ground: str


LIGHT = Colours(
    "#f7f7f9", "#ededf2", "#ffffff", "#dcdce4", "#f0f0f5", "#e3e4fb", "#1d1d26", "#646474", "#474dcc", "#5157d8",
    "#ffffff", "#1c7d4d", "#e4f6ea", "#8a5a00", "#fdf3d9", "#bf2f35", "#fdeaea",
)  # fmt: skip
DARK = Colours(
    "#1d1d23", "#17171c", "#26262e", "#3a3a46", "#30303a", "#34365e", "#ebebf0", "#a0a0af", "#a3a7ff", "#5b61e0",
    "#ffffff", "#57c98c", "#1f372b", "#efc05d", "#3a3220", "#ff8b8b", "#402528",
)  # fmt: skip

colours = LIGHT


def colour(name: str) -> QColor:
    return QColor(getattr(colours, name))


def system_is_dark() -> bool:
    scheme = QGuiApplication.styleHints().colorScheme()
    if scheme is Qt.ColorScheme.Unknown:
        return QApplication.style().standardPalette().window().color().lightness() < 128
    return scheme is Qt.ColorScheme.Dark


def apply(*, dark: bool) -> None:
    global colours
    colours = DARK if dark else LIGHT
    palette, role = QPalette(), QPalette.ColorRole
    for name, roles in {
        "window": (role.Window,),
        "surface": (role.Base, role.AlternateBase, role.Button, role.ToolTipBase),
        "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "muted": (role.PlaceholderText,),
        "fill": (role.Highlight, role.Accent),
        "on_fill": (role.HighlightedText,),
        "accent": (role.Link, role.LinkVisited),
        "line": (role.Mid, role.Midlight, role.Dark, role.Light),
    }.items():
        for each in roles:
            palette.setColor(each, colour(name))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour("muted"))
    QApplication.setStyle("Fusion")
    QApplication.setPalette(palette)


def style_sheet() -> str:
    """Set on the window, not the application, so that the tray's menu keeps the desktop's own look."""
    c, size = colours, QApplication.font().pointSizeF()
    mono = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    down, up, check = (f'url("{icon_path(f"control-{name}").as_posix()}")' for name in ("down", "up", "check"))
    inputs = "QLineEdit, QPlainTextEdit, QComboBox, QAbstractSpinBox"
    return f"""
    QLabel {{ color: {c.text}; }}
    QLabel[role=title] {{ font-size: {size * 1.6}pt; font-weight: 600; }}
    QLabel[role=heading] {{ font-size: {size * 1.15}pt; font-weight: 600; }}
    QLabel[role=strong] {{ font-weight: 600; }}
    QLabel[role=today] {{ font-weight: 600; color: {c.accent}; }}
    QLabel[role=muted] {{ color: {c.muted}; }}
    QLabel[role=hint] {{ color: {c.muted}; font-size: {size * 0.92}pt; }}
    QLabel[role=error] {{ color: {c.bad}; }}
    QLabel[role=good] {{ color: {c.good}; }}
    QLabel[role=badge] {{ background: {c.fill}; color: {c.on_fill}; border-radius: 8px; padding: 0 6px;
        font-size: {size * 0.85}pt; font-weight: 600; min-height: 17px; max-height: 17px; }}
    *[role=code] {{ font-family: "{mono}"; }}

    QFrame[role=sidebar] {{ background: {c.sidebar}; border-right: 1px solid {c.line}; }}
    QFrame[role=card] {{ background: {c.surface}; border: 1px solid {c.line}; border-radius: 10px; }}
    QFrame[role=rule] {{ background: {c.line}; min-height: 1px; max-height: 1px; }}
    QFrame[role=warn] {{ background: {c.warn_ground}; border-radius: 8px; }}
    Banner[role=good] {{ background: {c.good_ground}; border-radius: 8px; }}
    QFrame[role=bad] {{ background: {c.bad_ground}; border-radius: 8px; }}
    QFrame[role=info] {{ background: {c.selected}; border-radius: 8px; }}
    QFrame[role=ask] {{ background: {c.surface}; border: 1px solid {c.warn}; border-radius: 10px; }}
    QFrame[role=toast] {{ background: {c.surface}; border: 1px solid {c.muted}; border-radius: 10px; }}
    QScrollArea {{ border: none; }}
    QToolTip {{ background: {c.surface}; color: {c.text}; border: 1px solid {c.line}; padding: 4px; }}

    QPushButton {{ background: {c.surface}; color: {c.text}; border: 1px solid {c.line}; border-radius: 7px;
        padding: 6px 13px; min-height: 18px; outline: none; }}
    QPushButton:hover {{ background: {c.hover}; }}
    QPushButton:pressed, QPushButton:checked {{ background: {c.selected}; }}
    QPushButton::menu-indicator {{ image: none; width: 0; }}
    QPushButton[role=primary] {{ background: {c.fill}; border-color: {c.fill}; color: {c.on_fill}; font-weight: 600; }}
    QPushButton[role=primary]:hover {{ background: {QColor(c.fill).darker(110).name()}; }}
    QPushButton[role=flat], QPushButton[role=tab], QPushButton[role=nav] {{ background: none;
        border-color: transparent; padding: 5px 8px; }}
    QPushButton[role=flat]:hover, QPushButton[role=tab]:hover {{ background: {c.hover}; }}
    QPushButton[role=tab] {{ color: {c.muted}; padding: 4px 10px; }}
    QPushButton[role=tab]:checked {{ background: {c.selected}; color: {c.text}; }}
    QPushButton[role=nav] {{ text-align: left; padding: 8px 10px; }}
    QPushButton[role=nav]:hover {{ background: {c.line}; }}
    QPushButton[role=nav]:checked {{ background: {c.selected}; font-weight: 600; }}
    QPushButton[role=tile] {{ border-radius: 10px; padding: 0; }}
    QPushButton[role=tile]:hover {{ border-color: {c.accent}; background: {c.surface}; }}
    QPushButton:focus {{ border-color: {c.accent}; }}
    QPushButton[role=primary]:focus {{ border-color: {c.text}; }}
    QPushButton:disabled {{ color: {c.muted}; }}
    QPushButton[role=primary]:disabled {{ background: {c.line}; border-color: {c.line}; color: {c.muted}; }}

    {inputs} {{ background: {c.surface}; color: {c.text}; border: 1px solid {c.line}; border-radius: 7px;
        padding: 6px 8px; min-height: 18px; placeholder-text-color: {c.muted}; }}
    QPlainTextEdit {{ padding: 3px 5px; }}
    {inputs.replace(",", ":focus,")}:focus {{ border-color: {c.accent}; }}
    {inputs.replace(",", ":disabled,")}:disabled {{ background: {c.window}; color: {c.muted}; }}
    QComboBox {{ combobox-popup: 0; }}
    QComboBox::drop-down {{ border: none; width: 26px; }}
    QComboBox::down-arrow {{ image: {down}; width: 16px; height: 16px; }}
    QComboBox QAbstractItemView {{ background: {c.surface}; border: 1px solid {c.line}; outline: none;
        selection-background-color: {c.selected}; selection-color: {c.text}; }}
    QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{ border: none; width: 22px; }}
    QAbstractSpinBox::up-arrow {{ image: {up}; width: 13px; height: 13px; }}
    QAbstractSpinBox::down-arrow {{ image: {down}; width: 13px; height: 13px; }}
    QDateEdit::drop-down {{ border: none; width: 24px; }}
    QCheckBox {{ spacing: 8px; outline: none; color: {c.text}; }}
    QCheckBox::indicator {{ width: 15px; height: 15px; border: 1px solid {c.muted}; border-radius: 4px;
        background: {c.surface}; }}
    QCheckBox::indicator:checked {{ background: {c.fill}; border-color: {c.fill}; image: {check}; }}
    QCheckBox::indicator:focus {{ border-color: {c.text}; }}

    QTableView, QListView[role=list], QTextBrowser {{ background: transparent; border: none; outline: none;
        color: {c.text}; }}
    QTableView::item {{ border-top: 1px solid {c.hover}; padding: 0 8px; }}
    QTableView::item:selected {{ background: {c.selected}; }}
    QHeaderView {{ background: transparent; }}
    QHeaderView::section {{ background: transparent; color: {c.muted}; border: none; padding: 9px 11px; }}
    QHeaderView::up-arrow {{ image: {down}; width: 14px; height: 14px; subcontrol-position: center right; }}
    QHeaderView::down-arrow {{ image: {up}; width: 14px; height: 14px; subcontrol-position: center right; }}
    QScrollBar {{ background: transparent; width: 11px; height: 11px; margin: 2px; }}
    QScrollBar::handle {{ background: {c.line}; border-radius: 3px; min-height: 28px; min-width: 7px; }}
    QScrollBar::handle:hover {{ background: {c.muted}; }}
    QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
    QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
    QMenu {{ background: {c.surface}; color: {c.text}; border: 1px solid {c.line}; padding: 4px; }}
    QMenu::item {{ padding: 6px 22px 6px 12px; border-radius: 5px; }}
    QMenu::item:selected {{ background: {c.selected}; }}
    QMenu::item:disabled {{ color: {c.muted}; }}
    QMenu::icon {{ padding-left: 8px; }}
    QMenu::separator {{ height: 1px; background: {c.line}; margin: 4px 6px; }}
    """
