"""Uses the real app as a person does: by the names of the things that are visible."""

import time

from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLabel, QMenu, QTextBrowser, QWidget

from nightdesk.protocol.local import LocalDaemon
from nightdesk_desktop.shell.app import App


class Driver:
    def __init__(self, lab, *, in_tray=False):
        self.lab = lab
        self.app = App(LocalDaemon(lab.home.root))
        self.has_quit = False
        self.app.finished.connect(lambda: setattr(self, "has_quit", True))
        self.app.start(in_tray=in_tray)

    @property
    def window(self):
        return self.app.window

    @property
    def page(self):
        return self.window.current

    def ready(self):
        self.until(lambda: self.app.mirror.loaded and self.app.mirror.status)
        return self

    def spin(self, seconds=0.01):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(0.002)

    def until(self, look, seconds=30):
        deadline = time.monotonic() + seconds
        while not (found := look()):
            assert time.monotonic() < deadline, f"It never happened. On screen:\n{self.text()}"
            self.spin()
        return found

    def front(self):
        dialogs = [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]
        return dialogs[-1] if dialogs else self.window

    def text(self):
        if self.window is None:
            return ""
        labels = [label.text() for label in self.front().findChildren(QLabel) if label.isVisible()]
        views = [view.toPlainText() for view in self.front().findChildren(QTextBrowser) if view.isVisible()]
        return "\n".join(labels + views).replace("\N{NO-BREAK SPACE}", " ")

    def sees(self, words):
        self.until(lambda: words in self.text())

    def find(self, name):
        def look():
            usable = [w for w in self.front().findChildren(QWidget) if w.isVisible() and w.isEnabled()]
            return [widget for widget in usable if widget.accessibleName() == name]

        return self.until(look)[-1]

    def click(self, name):
        widget = self.find(name)
        # A check box reacts only on its mark and its words.
        QTest.mouseClick(
            widget, Qt.MouseButton.LeftButton, pos=widget.rect().adjusted(0, 0, 16 - widget.width(), 0).center()
        )
        self.spin()

    def nav(self, section):
        QTest.mouseClick(self.window.sidebar.buttons[section], Qt.MouseButton.LeftButton)
        self.spin()

    def type(self, name, text):
        field = self.find(name)
        field = field.lineEdit() if hasattr(field, "currentText") else field
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        self.spin()

    def click_row(self, view, number, modifier=Qt.KeyboardModifier.NoModifier):
        self.until(lambda: view.model().rowCount() > number)
        self.spin()
        QTest.mouseClick(
            view.viewport(),
            Qt.MouseButton.LeftButton,
            modifier,
            pos=view.visualRect(view.model().index(number, 0)).center(),
        )
        self.spin()

    def click_link(self, words):
        def look():
            views = [view for view in self.front().findChildren(QTextBrowser) if view.isVisible()]
            return [view for view in views if view.document().find(words).charFormat().isAnchor()]

        view = self.until(look)[-1]
        cursor = view.document().find(words)
        cursor.setPosition(cursor.selectionStart() + 1)
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.cursorRect(cursor).center())
        self.spin()

    def choose(self, title):
        """From the menu that is open."""
        menu = self.until(lambda: [menu for menu in self.window.findChildren(QMenu) if menu.isVisible()])[-1]
        action = next(action for action in menu.actions() if action.text() == title)
        menu.close()
        action.trigger()
        self.spin()

    def choose_file(self, path):
        dialog = self.until(lambda: isinstance(self.front(), QFileDialog) and self.front())
        dialog.setDirectory(str(path.parent))
        dialog.findChild(QWidget, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.spin()

    def tray_menu(self, *path):
        """The menu at the end of a path of titles."""
        menu = self.app.tray.menu
        menu.aboutToShow.emit()
        for title in path:
            menu = next(
                child for child in reversed(menu.children()) if isinstance(child, QMenu) and child.title() == title
            )
            menu.aboutToShow.emit()
        return menu

    def tray_choose(self, *path):
        next(action for action in self.tray_menu(*path[:-1]).actions() if action.text() == path[-1]).trigger()
        self.spin()

    def close(self):
        self.app.close()
        if self.window:
            self.window.deleteLater()
        self.app.deleteLater()
        self.spin()
