"""The daemon as a whole: its state, Pause all and Stop."""

import os
from collections.abc import Callable

from nightdesk import __version__
from nightdesk.daemon.lifetime import FROM_LOGIN
from nightdesk.jobs.due import FOREVER
from nightdesk.protocol.daemon import DaemonStatus, GetStatus, PauseAll, ResumeAll, Stop
from nightdesk.protocol.problems import Problem
from nightdesk.schedules.durations import parse_duration
from nightdesk.schedules.zones import to_millis
from nightdesk.service.folder_problems import folder_problems
from nightdesk.service.listing import pause_end
from nightdesk.service.state import Service, handles
from nightdesk.system.clock import local_time, now


@handles
def get_status(service: Service, request: GetStatus) -> DaemonStatus:
    desk, engine = service.desk, service.engine
    with desk.lock:
        entries = desk.catalog.entries()
    next_due = min(filter(None, map(desk.next_run, entries)), default=None)
    readers = [
        desk.settings.config.read,
        *(profile.file.read for profile in desk.settings.profiles()),
    ]
    unread, unread_problems = desk.inbox.unread_counts()
    return DaemonStatus(
        running=engine is not None,
        pid=os.getpid() if engine else None,
        owner=engine.life.owner if engine else None,
        supervised=bool(engine) and FROM_LOGIN in os.environ,
        version=__version__,
        home=str(desk.home.root),
        log=str(desk.home.log),
        config=str(desk.home.config),
        jobs=len(entries),
        active_runs=len(service.active_runs()),
        unread=unread,
        unread_problems=unread_problems,
        approvals=desk.actions.open_count(),
        proposals=desk.proposals.pending_counts(),
        stopping=bool(engine and engine.life.stopping),
        paused=desk.all_paused_until > now(),
        paused_until=pause_end(desk.all_paused_until),
        next_run_at=local_time(next_due) if next_due else None,
        sandbox_problem=_problem(service.sandbox().check),
        problems=[
            *(f"{finding.problem} {finding.remedy}" for finding in folder_problems(desk)),
            *filter(None, map(_problem, readers)),
            *(f"{entry.reference}: {entry.error}" for entry in entries if entry.error),
        ],
    )


@handles
def pause_all(service: Service, request: PauseAll) -> DaemonStatus:
    if request.duration:
        service.desk.pause_all(now() + parse_duration(request.duration))
    else:
        service.desk.pause_all(to_millis(request.until) if request.until else FOREVER)
    return get_status(service, GetStatus())


@handles
def resume_all(service: Service, request: ResumeAll) -> DaemonStatus:
    if service.desk.all_paused_until > now():
        service.desk.pause_all(now())
    return get_status(service, GetStatus())


@handles
def stop(service: Service, request: Stop) -> None:
    service.live().life.stop(wait_for_runs=request.wait_for_runs)


def _problem(check: Callable[[], object]) -> str | None:
    try:
        check()
    except Problem as error:
        return str(error)
    return None
