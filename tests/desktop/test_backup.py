import sys

import pytest
from PySide6.QtGui import QGuiApplication


@pytest.mark.skipif(sys.platform == "win32", reason="it needs symbolic links")
def test_the_app_names_what_a_backup_lacks(ui, lab):
    for name in ("one", "two"):
        (lab.profile.scripts / name).symlink_to(lab.user_home / "unplugged")
    ui.nav("Settings")
    ui.click("Back up…")
    ui.choose_file(lab.user_home)
    ui.sees("It lacks 2 items, among them")
    ui.click("Copy the list")
    assert f"{lab.profile.scripts}/two: It is a link to" in QGuiApplication.clipboard().text()
