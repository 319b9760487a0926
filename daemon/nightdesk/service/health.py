"""Doctor, incidents and backups."""

import os
import time
from pathlib import Path

from nightdesk.protocol.health import (
    AcknowledgeIncident,
    Backup,
    BackupGap,
    Diagnose,
    Finding,
    Incident,
    ListIncidents,
    WriteBackup,
)
from nightdesk.runs.desk import Desk
from nightdesk.sandbox.places import inside, real, user_home
from nightdesk.service.doctor import Doctor
from nightdesk.service.state import Service, handles
from nightdesk.workspace.access import writable_by_any


@handles
def diagnose(service: Service, request: Diagnose) -> list[Finding]:
    findings = Doctor(service.desk, service.sandbox(), daemon_running=service.engine is not None).findings()
    profile = service.profile_filter(request.profile)
    return [finding for finding in findings if not profile or finding.profile in (None, profile)]


@handles
def list_incidents(service: Service, request: ListIncidents) -> list[Incident]:
    profile = service.profile_filter(request.profile)
    return service.desk.incidents.newest(request.state, profile, request.limit)


@handles
def acknowledge_incident(service: Service, request: AcknowledgeIncident) -> Incident:
    return service.desk.incidents.acknowledge(request.incident)


@handles
def write_backup(service: Service, request: WriteBackup) -> Backup:
    from nightdesk.store.archive import write_archive

    target = Path(request.path)
    if target.is_dir():
        target /= f"nightdesk-{time.strftime('%Y-%m-%d_%H-%M-%S')}.tar.gz"
    desk = service.desk
    gaps = write_archive(desk.home, target, _writable_by_runs(desk))
    missing = [BackupGap(_sendable(str(desk.home.root / gap.name)), _sendable(gap.reason)) for gap in gaps]
    return Backup(str(target), target.stat().st_size, missing)


def _writable_by_runs(desk: Desk) -> list[Path]:
    with desk.lock:
        # A script without the sandbox needs no link to reach a file.
        entries = [entry for entry in desk.catalog.entries(built_in=True) if entry.job and entry.job.sandbox]
        profiles = desk.settings.profiles()
    # A profile's own workspace counts even while it works elsewhere: earlier runs could write there.
    workspaces = [real(profile.folder.workspace) for profile in profiles]
    # The whole home folder can be a workdir, but only for reading.
    return [folder for folder in (*workspaces, *writable_by_any(entries, profiles)) if not inside(user_home(), folder)]


def _sendable(text: str) -> str:
    """A file's name need not be UTF-8, but JSON must be."""
    return os.fsencode(text).decode(errors="backslashreplace")
