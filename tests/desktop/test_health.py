from nightdesk.protocol.job_keys import Kind
from tests.support.app_steps import open_first_job
from tests.support.model_server import Say


def test_quick_add_shows_what_it_understood_and_makes_the_reminder(ui, lab):
    ui.sees("Welcome")
    ui.type("Quick reminder", "call the bank\r")
    ui.sees("doesn't say when")
    ui.type("Quick reminder", "call the bank tomorrow at 10")
    ui.sees("“Call the bank”  ·  Once, on")
    ui.click("Add reminder")
    ui.sees("Saved. Next run: tomorrow, 10:00")
    assert [(job["name"], job["kind"]) for job in lab.json("list")] == [("Call the bank", "reminder")]


def test_the_editor_offers_a_refused_phrase_to_the_model(ui, lab, model):
    lab.use_model(model)
    model.script = [Say("every day at 8am and 8pm")]
    ui.window.new_job(Kind.REMINDER)
    ui.type("When", "twice daily")
    ui.click("Ask the model what this means")
    ui.sees("Understood as: Every day at 08:00 and 20:00")
    assert "110 tokens" in ui.text()
    assert len(model.seen) == 1
    assert lab.json("list") == []


def test_health_shows_findings_and_incidents(ui, lab):
    ui.nav("Health")
    ui.sees("All is well")
    lab.script("echo disk gone >&2; exit 1", name="Backup")
    ui.sees("Its last run failed")
    ui.click("Stop telling me")
    ui.sees("Acknowledged")
    ui.sees("All is well")
    ui.click("Open job")
    ui.sees("disk gone")


def test_a_jobs_page_says_why_it_did_not_run(ui, lab):
    lab.create("Hi", kind="reminder", schedule="every day at 9", manual_run="false")
    open_first_job(ui)
    ui.type("Why didn't it run at", "yesterday 9am\r")
    ui.sees("has had its present schedule only since")
    assert [action.text() for action in ui.tray_menu("Jobs", "job").actions()] == ["Pause", "Open"]


def test_a_backup_is_written_from_settings(ui, lab):
    ui.nav("Settings")
    ui.click("Back up…")
    ui.choose_file(lab.user_home)
    ui.sees("Wrote ~/nightdesk-")
    assert len(list(lab.user_home.glob("nightdesk-*.tar.gz"))) == 1


def test_edits_after_a_cancelled_quit_are_still_guarded_and_leaving_ends_a_test(ui, lab):
    lab.create("Hi", kind="reminder", schedule="every 1h")
    ui.until(lambda: ui.app.mirror.jobs)
    ui.window.new_job(Kind.SCRIPT)
    ui.app.quit()
    ui.click("Cancel")
    ui.type("Command", "echo going; sleep 600")
    ui.click("Test now")
    ui.sees("going\n")
    ui.nav("Inbox")
    ui.click("Discard")
    ui.until(lambda: lab.runs()[0].status == "cancelled")
