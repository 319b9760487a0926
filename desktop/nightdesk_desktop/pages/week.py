"""What will run in the next seven days."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStackedWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from nightdesk.protocol.jobs import AgendaDay, AgendaSlot, GetAgenda
from nightdesk_desktop import icons, theme, words
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.pages.navigation import Navigation
from nightdesk_desktop.pages.page import Page
from nightdesk_desktop.widgets.basics import STRETCH, Label, column, frame, row, set_role
from nightdesk_desktop.widgets.notices import Empty
from nightdesk_desktop.widgets.rows import Index
from nightdesk_desktop.widgets.ui_action import UiAction


class DayColumn(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.slots: list[AgendaSlot] = []
        self.title, self.date, self.more = Label(role="strong"), Label(role="hint"), Label(role="hint")
        self.setProperty("role", "list")
        self.setMouseTracking(True)
        self.setMinimumWidth(40)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_SlotPainter(self))

    def show_day(self, day: AgendaDay) -> None:
        name = words.day(day.day)
        self.title.setText(name if name.isalpha() else f"{day.day:%A}")
        self.date.setText(f"{day.day.day} {day.day:%B}")
        self.more.say(f"and {day.more:,} more" if day.more else None)
        self.setAccessibleName(name)
        if day.slots != self.slots:
            self.clear()
            self.slots = day.slots
            for slot in day.slots:
                text = f"{slot.name}, {words.clock(slot.at)}"
                if slot.count > 1:
                    text += f", then {slot.count - 1:,} more times"
                QListWidgetItem(text, self).setToolTip(words.for_tooltip(text))


class _SlotPainter(QStyledItemDelegate):
    def __init__(self, day: DayColumn) -> None:
        super().__init__(day)
        self._day = day

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(40, 3 * self._day.fontMetrics().height() + 22)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        slot, area, line = (
            self._day.slots[index.row()],
            option.rect.adjusted(0, 0, 0, -5),
            self._day.fontMetrics().height(),
        )
        lit = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("selected" if lit else "hover"))
        painter.drawRoundedRect(area, 6, 6)
        area.adjust(7, 7, -4, -6)
        icons.icon(slot.kind, "accent", 14).paint(painter, QRect(area.left() - 1, area.top(), 14, line))
        painter.setPen(theme.colour("muted"))
        painter.drawText(area.adjusted(17, 0, 0, 0), Qt.AlignmentFlag.AlignLeft, words.clock(slot.at))
        name = words.one_line(slot.name)
        if slot.count > 1:
            painter.drawText(area, Qt.AlignmentFlag.AlignBottom, f"{slot.count:,} times")
        room = area.width() if slot.count > 1 or " " not in name else int(area.width() * 1.6)
        painter.setPen(theme.colour("text"))
        fitted = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, room)
        painter.drawText(
            QRect(area.left(), area.top() + line + 3, area.width(), 2 * line), Qt.TextFlag.TextWordWrap, fitted
        )
        painter.restore()


class WeekPage(Page):
    section = "Week"

    def __init__(self, link: Link, mirror: Mirror, navigation: Navigation) -> None:
        super().__init__(link, mirror, navigation)
        self.days = [DayColumn() for _ in range(7)]
        grid = row(gap=0, margin=4)
        for day in self.days:
            day.clicked.connect(lambda index, day=day: navigation.show_job(day.slots[index.row()].uid))
            day.activated.connect(lambda index, day=day: navigation.show_job(day.slots[index.row()].uid))
            grid.addLayout(column(column(day.title, day.date, gap=1, margin=6), day, day.more, gap=4, margin=3), 1)
        set_role(self.days[0].title, "today")
        self.empty, self._stack = Empty("week"), QStackedWidget()
        self.empty.say(
            "Nothing will run this week",
            "Jobs show here when they have a schedule and aren't paused.",
            UiAction("New job", "plus", navigation.choose_new_job),
        )
        self._stack.addWidget(self.empty)
        self._stack.addWidget(frame(grid))
        self.lay_out(row(Label("The week ahead", "title"), STRETCH), frame(column(self._stack), "card"))
        self.refresh_soon_on(self.mirror.jobs_changed)

    def refresh(self) -> None:
        self.link.load(GetAgenda(), self._show, self)

    def _show(self, agenda: list[AgendaDay]) -> None:
        for view, day in zip(self.days, agenda, strict=True):
            view.show_day(day)
        self._stack.setCurrentIndex(int(any(day.slots for day in agenda)))
