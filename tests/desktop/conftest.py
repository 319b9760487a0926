import time

import pytest
from PySide6.QtGui import QDesktopServices

from tests.support.driver import Driver


@pytest.fixture
def launch(lab, qtbot, monkeypatch):
    """Starts the app in this process. qtbot fails the test if a slot raises."""
    drivers = []

    def launch(**options):
        for name, value in lab.env.items():
            monkeypatch.setenv(name, value)
        time.tzset()
        drivers.append(Driver(lab, **options))
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.close()


@pytest.fixture
def ui(launch):
    """The app with its own daemon."""
    return launch().ready()


@pytest.fixture
def opened(monkeypatch):
    """What the app handed to the desktop to open."""
    urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: urls.append(url.toString()))
    return urls
