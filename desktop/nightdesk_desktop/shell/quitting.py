"""Quit: says what will stop, and offers to wait or to keep the daemon."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from nightdesk.api.requests import SetOwner, Stop
from nightdesk.api.views import Owner
from nightdesk_desktop import words
from nightdesk_desktop.connection.link import Health
from nightdesk_desktop.dialogs.question import ask

if TYPE_CHECKING:
    from nightdesk_desktop.shell.app import App


def ask_then_quit(app: "App") -> None:
    if app.window:
        app.window.when_free_to_leave(lambda: _ask_about_jobs(app))
    else:
        _ask_about_jobs(app)


def _ask_about_jobs(app: "App") -> None:
    running, upcoming = app.mirror.running(), app.mirror.upcoming()
    if app.link.health is not Health.UP or app.link.owner is Owner.INDEPENDENT or not (running or upcoming):
        app.close()
        return
    consequences = []
    choices: dict[str, Callable[[], object]] = {}
    if running:
        names = ", ".join(f"“{words.one_line(job.name)}”" for job in running[:3]) + "…" * (len(running) > 3)
        consequences.append(f"{words.counted(len(running), 'running job')} will be stopped: {names}.")
        choices["Wait, then quit"] = lambda: _wait_then_quit(app)
    if upcoming:
        first = f"“{words.one_line(upcoming[0].name)}”, {words.mid_sentence(upcoming[0].next_run_at)}"
        consequences.append(
            f"{words.counted(len(upcoming), 'scheduled job')} won't run until you open Nightdesk again. "
            f"Next is {first}."
        )
    choices["Keep jobs running"] = lambda: app.link.ask(SetOwner(Owner.INDEPENDENT), lambda _: app.close())
    choices["Stop and quit"] = app.close
    ask(app.open(), "Quit Nightdesk?", "\n\n".join(consequences), choices, preferred="Keep jobs running")


def _wait_then_quit(app: "App") -> None:
    app.link.health_changed.connect(lambda: app.close() if app.link.health is Health.DOWN else None)
    app.link.ask(Stop(wait_for_runs=True))
    app.open().toast.say("Nightdesk will quit when the running jobs have finished.")
