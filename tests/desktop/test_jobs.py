from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit

from nightdesk.protocol.job_fields import FIELDS
from nightdesk.protocol.job_keys import Kind
from nightdesk_desktop.pages.jobs import NEXT_RUN
from tests.support.app_steps import open_first_job
from tests.support.model_server import Call, Say

FILE = "---\n# mine\nname: Tea  # hot\nkind: reminder\nschedule: every 2h\n---\nBoil\u00a0water  \n\n"


def test_the_list_is_searched_and_sorted_and_the_week_shows_what_will_run(ui, lab):
    for name, schedule in {"Beta": "every 1h", "alpha": "every day at 9am", "Gamma": "in 10m"}.items():
        lab.create("Hi", name=name, kind="reminder", schedule=schedule)

    def names():
        return [job.name for job in ui.page.model.jobs]

    ui.until(lambda: len(ui.app.mirror.jobs) == 3)
    assert names() == ["alpha", "Beta", "Gamma"]
    ui.page.table.horizontalHeader().setSortIndicator(NEXT_RUN, Qt.SortOrder.AscendingOrder)
    assert names().index("Gamma") < names().index("Beta")
    ui.type("Search jobs", "DAY 09:00")
    assert "alpha" in names()
    assert "Beta" not in names()
    ui.type("Search jobs", "nothing")
    ui.sees("No job matches")

    ui.nav("Week")
    day = ui.page.days[3]
    ui.until(lambda: day.slots)
    assert [(slot.name, slot.count > 20) for slot in day.slots] == [("Beta", True), ("alpha", False)]
    ui.click_row(day, 1)
    ui.sees("Every day at 09:00")


def test_a_jobs_page_runs_it_and_shows_its_transcript_and_cost(ui, lab, model):
    lab.use_model(model, "openai", "gpt-4o")
    model.script = [Call("list_files"), Say("# All done")]
    lab.create("Look around", schedule="every 1h")
    open_first_job(ui)
    ui.click("Run now")
    ui.sees("220 tokens, cost $0.0007")
    ui.sees("Last 30 days: 1 run, $0.0007 for 220 tokens")
    ui.until(lambda: ui.page.run_view.view.browser.toPlainText() == "All done")
    ui.click("Transcript")
    ui.sees("Call list_files")
    ui.nav("Inbox")
    ui.click_row(ui.page.list, 0)
    assert ui.find("Transcript")
    assert ui.window.minimumSizeHint().width() <= 1024
    open_first_job(ui)
    ui.click("Pause")
    ui.click("Resume")
    ui.sees("Next run:")


def test_a_running_job_streams_its_output_and_can_be_stopped(ui, lab):
    lab.create(command="echo one; until [ -e go ]; do sleep 0.05; done; echo two; sleep 600")
    open_first_job(ui)
    ui.click("Run now")
    ui.sees("one\n")
    (lab.profile.workspace / "go").touch()
    ui.sees("one\ntwo\n")
    ui.click("Stop")
    ui.sees("Cancelled by the user")


def test_duplicate_open_folder_and_delete_with_undo(ui, lab, opened):
    lab.write_job("tea", FILE).with_name("extra.txt").write_text("kept")
    open_first_job(ui)
    for title in ("Open folder", "Delete"):
        ui.click("More")
        ui.choose(title)
    ui.sees("Moved “Tea” to the trash")
    assert opened == [(lab.profile.jobs / "tea").as_uri()]
    assert lab.json("list") == []
    ui.click("Undo")
    open_first_job(ui)
    ui.click("More")
    ui.choose("Duplicate")
    ui.sees("Edit “Tea copy”")
    assert (lab.profile.jobs / "tea-copy" / "extra.txt").read_text() == "kept"
    assert [job["enabled"] for job in lab.json("list")] == [True, False]


def test_a_script_is_tested_before_it_is_saved_with_errors_beside_their_fields(ui, lab):
    ui.click("Run a script")
    ui.type("Command", "echo early; until [ -e go ]; do sleep 0.05; done; echo late")
    ui.type("Folder", "notes")
    ui.type("When", "every mondy at 9")
    inputs = ui.page.form.inputs
    ui.until(lambda: "monday" in inputs["schedule"].error.text() and "relative" in inputs["workdir"].error.text())
    ui.type("Folder", "")
    ui.click("Pick…")
    ui.find("How often").setCurrentText("Every week")
    ui.sees("Understood as: Every Monday at 09:00")
    assert inputs["schedule"].times.text().count("·") == 4
    ui.sees("May read and change its workspace")

    ui.click("Test now")
    ui.sees("early\n")
    (lab.profile.workspace / "go").touch()
    ui.sees("Completed (test)")
    assert lab.json("list") == lab.inbox() == []

    ui.click("More options")
    ui.click("Sandbox")
    ui.sees("Runs without the sandbox")
    ui.click("Save")
    ui.until(lambda: ui.app.mirror.jobs)
    assert [(job["schedule"], job["sandbox"]) for job in lab.json("list")] == [("every Monday at 09:00", False)]


def test_editing_one_field_changes_only_that_line(ui, lab):
    path = lab.write_job("tea", FILE)
    open_first_job(ui)
    ui.click("Edit")
    ui.type("When", "every 3h")
    ui.click("Save")
    ui.sees("Every 3 hours.")
    assert path.read_text() == FILE.replace("2h", "3h")


def test_unsaved_edits_are_not_lost_by_leaving_or_quitting(ui, lab):
    ui.click("Set a reminder")
    ui.type("Remind me to", "Stretch")
    for leave in (lambda: ui.nav("Inbox"), ui.app.quit):
        leave()
        ui.sees("Save your changes?")
        ui.click("Cancel")
        assert ui.find("Remind me to").toPlainText() == "Stretch"
        assert not ui.has_quit
    ui.nav("Inbox")
    ui.click("Save")
    ui.sees("Nothing here yet")
    assert lab.json("list")[0]["name"] == "Stretch"


def test_a_change_on_disk_and_an_edit_in_the_app_both_survive(ui, lab):
    path = lab.write_job("tea", FILE)
    open_first_job(ui)
    ui.click("Edit")
    ui.find("When")
    path.write_text(FILE.replace("2h", "4h"))
    ui.until(lambda: ui.find("When").text() == "every 4h")

    ui.type("Name", "Green tea")
    path.write_text(FILE.replace("2h", "5h"))
    ui.sees("changed outside while you were editing")
    ui.click("Save")
    ui.find("Save")
    assert "Green" not in path.read_text()
    ui.click("Put my edits on top")
    ui.click("Save")
    ui.sees("Every 5 hours.")
    assert path.read_text() == FILE.replace("2h", "5h").replace("Tea", "Green tea")


def test_a_broken_file_and_a_changed_script_each_offer_their_remedy(ui, lab, opened):
    path = lab.write_job("a", "---\nshedule: 1h\n---\nHi")
    open_first_job(ui)
    ui.sees('Did you mean "schedule"?')
    ui.click("Open file")
    assert opened == [path.as_uri()]
    assert ui.app.tray.state == "attention"

    script = lab.profile.workspace / "a.sh"
    script.write_text("echo mine")
    path.write_text("---\nscript: a.sh\nnetwork: true\n---\n")
    ui.find("Run now")
    script.write_text("echo planted")
    ui.click("Run now")
    ui.click("Read script")
    ui.sees("echo planted")
    ui.click("Close")
    ui.click("Accept")
    ui.click("Run now")
    ui.sees("Completed")


def test_each_key_has_a_field_and_each_control_a_name(ui):
    offered = {"kind", "origin", "imported_from"}  # the last two show only on a job that has them
    controls = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit)

    def unnamed():
        ui.spin(0.1)
        found = [control for shape in controls for control in ui.window.findChildren(shape) if control.isVisible()]
        return [c for c in found if not c.accessibleName() and not isinstance(c.parent(), controls)]

    for kind in Kind:
        ui.window.new_job(kind)
        ui.click("More options")
        offered |= ui.page.form.inputs.keys()
        assert unnamed() == []
        assert ui.window.minimumSizeHint().width() <= 1024
    assert offered == {*FIELDS, "text"}
    for section in ui.window.sidebar.buttons:
        ui.nav(section)
        assert unnamed() == []
        assert ui.window.minimumSizeHint().width() <= 1024


def test_the_keyboard_makes_a_reminder(ui, lab):
    control = Qt.KeyboardModifier.ControlModifier
    ui.until(ui.window.isActiveWindow)
    QTest.keyClick(ui.window, Qt.Key.Key_N, control | Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClicks(ui.window.focusWidget(), "Stretch\t")
    QTest.keyClicks(ui.window.focusWidget(), "every 2h")
    QTest.keyClick(ui.window, Qt.Key.Key_S, control)
    ui.sees("Saved. Next run")
    assert [(job["name"], job["schedule"]) for job in lab.json("list")] == [("Stretch", "every 2h")]
