"""The installation's settings, and who owns the daemon."""

from nightdesk.profiles.settings import Settings
from nightdesk.protocol.daemon import Changed, EditPreferences, GetPreferences, Owner, Preferences, ReadLog, SetOwner
from nightdesk.schedules.daily_window import parse_window
from nightdesk.service.handlers import handles
from nightdesk.service.life import Life
from nightdesk.store.changes import Changes
from nightdesk.system import login

_LOG_TAIL_BYTES = 30_000


@handles
def get_preferences(request: GetPreferences, settings: Settings) -> Preferences:
    config = settings.config.read()
    return Preferences(
        start_at_login=login.app_starts_at_login(settings.home),
        daemon_at_login=login.daemon_starts_at_login(settings.home),
        keep_running=config.keep_running,
        quiet_hours=config.quiet_hours and str(parse_window(config.quiet_hours)),
        keep_days=config.retention.days,
        keep_runs=config.retention.runs,
        scripts_at_once=config.limits.scripts,
        agents_at_once=config.limits.agents,
        undo_days=config.undo.days,
        undo_megabytes=config.undo.megabytes,
    )


@handles
def edit_preferences(request: EditPreferences, settings: Settings, changes: Changes, life: Life | None) -> Preferences:
    given = {
        "keep_running": request.keep_running,
        "quiet_hours": request.quiet_hours and str(parse_window(request.quiet_hours)),
        "retention.days": request.keep_days,
        "retention.runs": request.keep_runs,
        "limits.scripts": request.scripts_at_once,
        "limits.agents": request.agents_at_once,
        "undo.days": request.undo_days,
        "undo.megabytes": request.undo_megabytes,
    }
    edits = {tuple(key.split(".")): None if value == "" else value for key, value in given.items() if value is not None}
    if edits:
        settings.config.change(edits)
    if request.start_at_login is not None:
        login.start_app_at_login(settings.home, request.start_at_login)
    if request.daemon_at_login is not None:
        login.start_daemon_at_login(settings.home, request.daemon_at_login)
    if life:
        if request.daemon_at_login:
            life.owner = Owner.INDEPENDENT
        if request.keep_running is not None and (request.keep_running or life.has_app):
            life.owner = Owner.INDEPENDENT if request.keep_running else Owner.APP
    settings.preferences_changed.emit()
    changes.publish(Changed(status=True))
    return get_preferences(GetPreferences(), settings)


@handles
def set_owner(request: SetOwner, life: Life, changes: Changes) -> None:
    life.owner = request.owner
    changes.publish(Changed(status=True))


@handles
def read_log(request: ReadLog, settings: Settings) -> str:
    data = settings.home.log.read_bytes()
    tail = data if len(data) <= _LOG_TAIL_BYTES else data[-_LOG_TAIL_BYTES:].partition(b"\n")[2]
    return tail.decode(errors="replace")
