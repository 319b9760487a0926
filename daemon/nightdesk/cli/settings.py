"""The installation's settings."""

from argparse import BooleanOptionalAction

from msgspec.structs import asdict

from nightdesk.cli.command import Options, argument, command, positive
from nightdesk.cli.console import facts
from nightdesk.cli.session import Session
from nightdesk.protocol.daemon import EditPreferences, GetPreferences


@command(
    "settings",
    argument("--start-at-login", action=BooleanOptionalAction, help="start the app in the tray at login"),
    argument("--daemon-at-login", action=BooleanOptionalAction, help="start the daemon alone at login"),
    argument("--keep-running", action=BooleanOptionalAction, help="the app's daemon goes on when the app quits"),
    argument("--quiet-hours", metavar="WINDOW", help='hold notifications, like 22:00-07:00; "" for never'),
    argument("--keep-days", type=positive, metavar="N", help="how long each job's history is kept"),
    argument("--keep-runs", type=positive, metavar="N", help="how many runs of each job are kept"),
    argument("--undo-days", type=positive, metavar="N", help="how long a run's changes can be undone"),
    argument("--undo-megabytes", type=positive, metavar="N", help="the most room that the copies for undo take"),
    argument("--scripts-at-once", type=positive, metavar="N", help="how many scripts run side by side"),
    argument("--agents-at-once", type=positive, metavar="N", help="how many agents run side by side"),
    examples=["settings", "settings --quiet-hours 22:00-07:00 --keep-days 30"],
)
def settings(session: Session, options: Options) -> None:
    """Show the settings, or change those that are given."""
    edit = EditPreferences(**{name: getattr(options, name) for name in EditPreferences.__struct_fields__})
    session.show(
        session.call(GetPreferences() if edit == EditPreferences() else edit),
        lambda found: facts(
            *(
                (name.replace("_", "-"), "yes" if value is True else "no" if value is False else value or "none")
                for name, value in asdict(found).items()
            )
        ),
    )
