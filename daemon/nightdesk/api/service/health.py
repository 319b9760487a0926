"""Doctor, incidents and backups."""

import time
from pathlib import Path

from nightdesk.api.requests import AcknowledgeIncident, Diagnose, ListIncidents, WriteBackup
from nightdesk.api.service.state import Service, handles
from nightdesk.api.views import Backup
from nightdesk.runs.doctor import Doctor
from nightdesk.runs.records import Finding, Incident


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
    write_archive(service.desk.home, target)
    return Backup(str(target), target.stat().st_size)
