"""The `nightdesk-app` command."""

import argparse
import os
import signal
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from nightdesk.system.desktop import has_display
from nightdesk.system.paths import Home
from nightdesk.system.processes import app_command, become
from nightdesk_desktop.shell.single_instance import SingleInstance


def main() -> int:
    parser = argparse.ArgumentParser("nightdesk-app", description="Nightdesk's tray icon and window.")
    parser.add_argument("--tray", action="store_true", help="start in the tray, without the window")
    parser.add_argument("--home", type=Path, metavar="FOLDER", help="another data folder")
    parser.add_argument("--item", type=int, metavar="ID", help="open this inbox item")
    parser.add_argument("--quit", action="store_true", help="end the running app; exits 1 if there is none")
    options = parser.parse_args()
    if not has_display() and "QT_QPA_PLATFORM" not in os.environ:
        print("There is no display. Run the daemon alone with: nightdesk daemon start", file=sys.stderr)
        return 1
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    home = Home(options.home.resolve()) if options.home else Home.locate()
    application = QApplication(["nightdesk"])
    application.setApplicationName("Nightdesk")
    application.setDesktopFileName("nightdesk")
    application.setQuitOnLastWindowClosed(False)

    instance = SingleInstance(home)
    if options.quit:
        return int(instance.claim() or not instance.end_first())
    if not instance.claim():
        return 0 if options.tray or instance.ask_first_to_open(options.item) else 1

    from nightdesk_desktop.shell.app import App

    app = App(home)
    instance.asked_to_open.connect(app.open)
    instance.asked_to_quit.connect(app.close)
    app.finished.connect(lambda: application.exit(0))
    app.start(in_tray=options.tray, item=options.item)
    code = application.exec()
    instance.release()
    if app.outdated:
        arguments = ["--home", str(home.root)]
        if not app.was_open:
            arguments.append("--tray")
        become(app_command(*arguments))
    return code


if __name__ == "__main__":
    sys.exit(main())
