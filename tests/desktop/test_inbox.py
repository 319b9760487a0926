from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QGuiApplication, QImage
from PySide6.QtWidgets import QLabel

from nightdesk.protocol.inbox import SnoozeItem
from nightdesk_desktop.widgets.text_view import Style, TextView


def titles(ui):
    return [item.title for item in ui.page.list.items]


def test_results_are_marked_filtered_and_searched(ui, lab):
    lab.script("seq 500; echo Grüße from the kumquat", name="Fruit")
    lab.script("echo broken >&2; exit 1", name="Backup")
    lab.run(lab.create("Stretch", name="Break", kind="reminder"))
    ui.nav("Inbox")
    ui.until(
        lambda: titles(ui) == ["Break", "Backup failed", "Fruit"] and ui.window.sidebar.badges["Inbox"].text() == "3"
    )
    ui.click_row(ui.page.list, 1)
    ui.sees("exited with code 1: broken")
    ui.until(lambda: ui.window.sidebar.badges["Inbox"].text() == "2")

    for shown, expected in {"Unread": ["Break", "Fruit"], "Problems": ["Backup failed"]}.items():
        ui.find("Show").setCurrentText(shown)
        ui.until(lambda expected=expected: titles(ui) == expected)
    ui.type("Search results", '"kumq')
    ui.sees("Nothing matches")
    ui.find("Show").setCurrentText("Everything")
    ui.until(lambda: titles(ui) == ["Fruit"])
    ui.type("Search results", "")
    ui.find("From job").setCurrentText("Break")
    ui.until(lambda: titles(ui) == ["Break"])
    ui.click("Mark all as read")
    ui.until(ui.window.sidebar.badges["Inbox"].isHidden)


def test_a_result_is_compared_copied_saved_and_shown_in_its_folder(ui, lab, opened):
    job = lab.create(command="echo x >> log; echo same; wc -l < log")
    for _ in range(2):
        lab.run(job)
    ui.nav("Inbox")
    ui.until(lambda: len(titles(ui)) == 2)
    ui.click_row(ui.page.list, 0)
    ui.click("Show in folder")
    ui.until(lambda: ui.page.run_view.view.text == "same\n2\n")
    ui.click("Copy")
    ui.click("Save as…")
    ui.choose_file(lab.user_home / "saved.md")
    assert QGuiApplication.clipboard().text() == (lab.user_home / "saved.md").read_text() == "same\n2\n"
    assert opened == [(lab.profile.output / job).as_uri()]
    ui.click("Compare")
    ui.sees(" same\n-1\n+2")


def test_a_long_note_is_cut_and_opens_in_full(ui, lab):
    lab.script("seq -f 'warning %g' 9 >&2; echo Done")
    ui.nav("Inbox")
    ui.click_row(ui.page.list, 0)
    ui.sees("warning 3…")
    ui.click("Whole note")
    ui.sees("warning 9")


def test_snooze_and_done_are_kept_across_restarts(ui, lab):
    for name in ("Later", "Finished"):
        lab.run(lab.create("Hi", name=name, kind="reminder"))
    ui.nav("Inbox")
    ui.until(lambda: len(titles(ui)) == 2)
    ui.click_row(ui.page.list, 0)
    ui.click("Done")
    ui.click_row(ui.page.list, 1)
    ui.click("Snooze")
    ui.choose("An hour")
    ui.sees("Snoozed until")
    lab.cli("daemon", "restart")
    finished, later = lab.inbox()
    assert finished.done
    assert later.snoozed_until

    lab.call(SnoozeItem(later.id, "1s"))
    lab.cli("daemon", "restart")
    ui.until(lambda: [item.title for item in ui.app.mirror.unread] == ["Later"])
    assert [(item.title, item.snoozed_until) for item in lab.inbox()] == [("Later", None), ("Finished", None)]


def test_markup_in_names_and_results_stays_text(ui, lab):
    markup = "<h1>A&B</h1>"
    lab.run(lab.create(markup, name=markup, kind="reminder", schedule="every 1h"))
    ui.until(lambda: ui.app.mirror.unread and ui.app.mirror.jobs)
    assert "<h1>A&&B</h1>: <h1>A&&B</h1>" in [action.text() for action in ui.tray_menu().actions()]
    assert "&lt;h1&gt;" in ui.page.model.index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    ui.click_row(ui.page.table, 0)
    ui.tray_choose("<h1>A&&B</h1>: <h1>A&&B</h1>")
    ui.until(lambda: ui.window.current.section == "Inbox" and ui.text().count(markup) >= 2)
    assert {label.textFormat() for label in ui.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_markdown_loads_no_image_and_opens_only_web_links(qtbot, tmp_path, opened):
    image = QImage(300, 300, QImage.Format.Format_RGB32)
    image.fill(QColor("#ff00ff"))
    image.save(str(tmp_path / "a.png"))
    view = TextView("Output")
    qtbot.addWidget(view)
    path = tmp_path / "a.png"
    view.show_text(f'**😀 bold** ![a]({path}) ![](file://{path}) <img src="{path}">', Style.MARKDOWN)
    shown = view.grab().toImage()
    assert all(
        shown.pixelColor(x, y).name() != "#ff00ff"
        for x in range(0, shown.width(), 9)
        for y in range(0, shown.height(), 9)
    )
    assert view.browser.toPlainText().startswith("😀 bold [image not loaded]")
    assert "<img" in view.browser.toPlainText()
    assert opened == []
    for url in (path.as_uri(), "javascript:alert(1)", "mailto:a@example.com", "https://example.com/a"):
        view.browser.anchorClicked.emit(QUrl(url))
    assert opened == ["https://example.com/a"]


def test_the_parts_of_a_long_text_join_to_the_whole(qtbot):
    view = TextView("Output")
    qtbot.addWidget(view)
    text = "".join(f"{number}\n" for number in range(3000)) + "".join("y" * 900 + "\n" for _ in range(80)) + "end"
    view.show_text(text, Style.CODE)
    parts = [view.browser.toPlainText()]
    while view._forward.isEnabled():
        view._forward.click()
        parts.append(view.browser.toPlainText())
    assert len(parts) > 5
    assert "".join(parts) == text
    view.show_text(text, Style.CODE, at_end=True)
    parts = [view.browser.toPlainText()]
    while view._back.isEnabled():
        view._back.click()
        parts.append(view.browser.toPlainText())
    assert "".join(reversed(parts)) == text
