"""Steps that several tests of the app share."""

KEY = "sk-test-0123456789abcdef"


def connect_other_server(ui, model, key=""):
    ui.find("Provider").setCurrentText("Another server")
    ui.type("Name", "mock")
    ui.type("Address", model.url)
    ui.type("Key", key)
    ui.click("Connect")


def open_first_job(ui):
    ui.until(lambda: ui.app.mirror.jobs)
    ui.nav("Jobs")
    ui.click_row(ui.page.table, 0)
