"""Our SVG icons, drawn in the theme's colours at the screen's own resolution."""

import sys
from functools import cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from nightdesk_assets import icon_path
from nightdesk_desktop import theme

SIZE = 18
_TRAY_TILES = {"idle": "#5157d8", "running": "#1f8f5a", "paused": "#6d6d7c", "attention": "#d9730d", "down": "#b3383d"}


def icon(name: str, tone: str = "text", size: int = SIZE) -> QIcon:
    scales = {1.0, *(screen.devicePixelRatio() for screen in QGuiApplication.screens())}
    return _icon(name, getattr(theme.colours, tone), size, frozenset(scales))


@cache
def app_icon() -> QIcon:
    return _of([_drawn("app", "#fff", size) for size in (16, 32, 48, 64, 128)])


@cache
def tray_icon(state: str) -> QIcon:
    """macOS colours a template icon itself. Elsewhere the panel's colour is unknown, so the icon brings a tile."""
    template = sys.platform == "darwin"
    colour, tile = ("#000", None) if template else ("#fff", _TRAY_TILES[state])
    result = _of([_drawn(f"tray-{state}", colour, size, tile) for size in (16, 22, 24, 32, 44, 48, 64)])
    result.setIsMask(template)
    return result


@cache
def _icon(name: str, colour: str, size: int, scales: frozenset[float]) -> QIcon:
    return _of([_drawn(name, colour, round(size * scale)) for scale in scales])


def _of(pixmaps: list[QPixmap]) -> QIcon:
    result = QIcon()
    for pixmap in pixmaps:
        result.addPixmap(pixmap)
        result.addPixmap(pixmap, QIcon.Mode.Selected)
    return result


def _drawn(name: str, colour: str, pixels: int, tile: str | None = None) -> QPixmap:
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    area = QRectF(0, 0, pixels, pixels)
    with QPainter(pixmap) as painter:
        if tile:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(tile))
            painter.drawRoundedRect(area, pixels * 0.23, pixels * 0.23)
            area.adjust(pixels * 0.1, pixels * 0.1, -pixels * 0.1, -pixels * 0.1)
        QSvgRenderer(icon_path(name).read_bytes().replace(b"currentColor", colour.encode())).render(painter, area)
    return pixmap
