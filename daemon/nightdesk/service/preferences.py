"""The installation's settings, and who owns the daemon."""

from nightdesk.protocol.daemon import Changed, EditPreferences, GetPreferences, Owner, Preferences, ReadLog, SetOwner
from nightdesk.schedules.daily_window import parse_window
from nightdesk.service.state import Service, handles
from nightdesk.system import login

_LOG_TAIL_BYTES = 30_000


@handles
def get_preferences(service: Service, request: GetPreferences) -> Preferences:
    config = service.desk.settings.config.read()
    return Preferences(
        start_at_login=login.app_starts_at_login(service.desk.home),
        daemon_at_login=login.daemon_starts_at_login(service.desk.home),
        keep_running=config.keep_running,
        quiet_hours=config.quiet_hours and str(parse_window(config.quiet_hours)),
        keep_days=config.retention.days,
        keep_runs=config.retention.runs,
        scripts_at_once=config.limits.scripts,
        agents_at_once=config.limits.agents,
    )


@handles
def edit_preferences(service: Service, request: EditPreferences) -> Preferences:
    desk = service.desk
    given = {
        "keep_running": request.keep_running,
        "quiet_hours": request.quiet_hours and str(parse_window(request.quiet_hours)),
        "retention.days": request.keep_days,
        "retention.runs": request.keep_runs,
        "limits.scripts": request.scripts_at_once,
        "limits.agents": request.agents_at_once,
    }
    changes = {
        tuple(key.split(".")): None if value == "" else value for key, value in given.items() if value is not None
    }
    if changes:
        with desk.lock:
            desk.settings.config.change(changes)
    if request.start_at_login is not None:
        login.start_app_at_login(desk.home, request.start_at_login)
    if request.daemon_at_login is not None:
        login.start_daemon_at_login(desk.home, request.daemon_at_login)
    if engine := service.engine:
        if request.daemon_at_login:
            engine.life.owner = Owner.INDEPENDENT
        if request.keep_running is not None and (request.keep_running or engine.life.has_app):
            engine.life.owner = Owner.INDEPENDENT if request.keep_running else Owner.APP
        engine.settings_changed()
    desk.changes.publish(Changed(status=True))
    return get_preferences(service, GetPreferences())


@handles
def set_owner(service: Service, request: SetOwner) -> None:
    service.live().life.owner = request.owner
    service.desk.changes.publish(Changed(status=True))


@handles
def read_log(service: Service, request: ReadLog) -> str:
    data = service.desk.home.log.read_bytes()
    tail = data if len(data) <= _LOG_TAIL_BYTES else data[-_LOG_TAIL_BYTES:].partition(b"\n")[2]
    return tail.decode(errors="replace")
