"""Spending by day, each bar stacked by job."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from nightdesk_desktop import theme, words

DAYS = 31
# Colours that colour-blind users can tell apart, in the light and dark themes. All further jobs share the last.
SERIES = ("#5b61e0", "#e69f00", "#1ba3a3", "#cc79a7", "#56b4e9", "#8a8a99")


class Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars: dict[date, list[tuple[int, str, float]]] = {}
        self._format: Callable[[float], str] = str
        self.setAccessibleName("Spending by day")
        self.setFixedHeight(190)
        self.setMouseTracking(True)

    def show_values(
        self, values: list[tuple[date, str, float]], ranking: list[str], as_words: Callable[[float], str]
    ) -> None:
        self.bars, self._format = defaultdict(list), as_words
        rank = {job: number for number, job in enumerate(ranking)}
        for day, job, value in sorted(values, key=lambda item: rank[item[1]]):
            self.bars[day].append((min(rank[job], len(SERIES) - 1), job, value))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        top, plot, line = self._top(), self._plot(), self.fontMetrics().height()
        step = plot.width() / DAYS
        with QPainter(self) as painter:
            for share in (0, 0.5, 1):
                y = plot.bottom() - share * plot.height()
                painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.colour("line"))
                painter.setPen(theme.colour("muted"))
                painter.drawText(
                    QRectF(0, y - line / 2, plot.left() - 8, line),
                    Qt.AlignmentFlag.AlignRight,
                    self._format(top * share),
                )
            for number in range(DAYS):
                day, left, y = self._day(number), plot.left() + number * step, plot.bottom()
                for series, _, value in self.bars.get(day, ()):
                    height = value / top * plot.height()
                    y -= height
                    painter.fillRect(QRectF(left + step * 0.15, y, step * 0.7, height), QColor(SERIES[series]))
                if number % 7 == (DAYS - 2) % 7:
                    painter.drawText(
                        QRectF(left + step / 2 - 40, plot.bottom() + 5, 80, line),
                        Qt.AlignmentFlag.AlignCenter,
                        f"{day.day} {day:%b}",
                    )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        day = self._day(int((event.position().x() - self._plot().left()) // (self._plot().width() / DAYS)))
        lines = [f"{job}: {self._format(value)}" for _, job, value in self.bars.get(day, [])[:8]]
        QToolTip.showText(
            event.globalPosition().toPoint(),
            words.for_tooltip("\n".join([words.day(day), *lines]) if lines else ""),
            self,
        )

    def _top(self) -> float:
        return max((sum(value for *_, value in bar) for bar in self.bars.values()), default=0) or 1

    def _plot(self) -> QRectF:
        metrics = self.fontMetrics()
        labels = max(metrics.horizontalAdvance(self._format(self._top() * share)) for share in (0.5, 1))
        return QRectF(self.rect()).adjusted(labels + 10, metrics.height() / 2, 0, -metrics.height() - 6)

    def _day(self, number: int) -> date:
        return date.today() - timedelta(days=DAYS - 1 - number)
