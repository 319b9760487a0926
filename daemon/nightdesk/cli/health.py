"""Finding out what is wrong, and backing up."""

import os

from nightdesk.cli.command import JOB, Options, argument, command, positive
from nightdesk.cli.console import moment
from nightdesk.cli.session import Session
from nightdesk.cli.tables import table
from nightdesk.protocol.health import (
    AcknowledgeIncident,
    Backup,
    Diagnose,
    ExplainTime,
    Finding,
    Incident,
    IncidentState,
    ListIncidents,
    WriteBackup,
)
from nightdesk.protocol.problems import Problem
from nightdesk.system.paths import DEFAULT_PROFILE

_COMMANDS_THAT_HELP = {
    "workdir": ("edit JOB --workdir FOLDER", "profile edit --workspace FOLDER"),
    "path": ("edit JOB --read PATH", "edit JOB --write PATH"),
}


@command("doctor", examples=["doctor"])
def doctor(session: Session, options: Options) -> int:
    """Look for whatever keeps jobs from running. Changes nothing, and exits 1 on a finding."""

    def for_people(findings: list[Finding]) -> str:
        alike: dict[tuple[str, str], list[Finding]] = {}
        for finding in findings:
            alike.setdefault((finding.problem, finding.remedy), []).append(finding)
        return "\n\n".join(map(_described, alike.values())) or "All is well."

    findings = session.call(Diagnose(session.profile))
    session.show(findings, for_people)
    return 1 if findings else 0


def _described(alike: list[Finding]) -> str:
    """One deleted folder or missing key is one finding, however many jobs it stops."""
    first = alike[0]
    jobs = ", ".join(f"{f.profile}/{f.job}".removeprefix(f"{DEFAULT_PROFILE}/") for f in alike if f.job)
    commands = ", or ".join(f"nightdesk {words}" for words in _COMMANDS_THAT_HELP.get(first.id, ()))
    lines = [f"{jobs}: {first.problem}" if jobs else first.problem, first.remedy, commands]
    return "\n".join(filter(None, lines)).replace("\n", "\n  ")


@command(
    "why", JOB, argument("time", metavar="TIME"), examples=["why disk-space 9am", 'why disk-space "yesterday 14:30"']
)
def why(session: Session, options: Options) -> None:
    """Say what became of a job at a time, such as why it didn't run."""
    session.show(session.call(ExplainTime(options.job, options.time, session.profile)), lambda found: found.answer)


@command(
    "incidents",
    argument("--state", choices=[*map(str, IncidentState)], help="only those in this state"),
    examples=["incidents --state open", "incidents ack 3"],
)
def incidents(session: Session, options: Options) -> None:
    """List failures, grouped by job and error."""

    def for_people(found: list[Incident]) -> str:
        rows = [(i.id, i.job, i.state, i.count, moment(i.last_at), i.error) for i in found]
        return table(("ID", "JOB", "STATE", "TIMES", "LAST", "ERROR"), rows, "No incidents.", prose=True)

    state = IncidentState(options.state) if options.state else None
    session.show(session.call(ListIncidents(state, session.profile)), for_people)


@command("incidents ack", argument("incident", metavar="ID", type=positive), examples=["incidents ack 3"])
def acknowledge(session: Session, options: Options) -> None:
    """Stop being told about this error of this job. A different error still notifies."""
    incident = session.call(AcknowledgeIncident(options.incident))
    session.show(incident, lambda incident: f"You won't be told again when {incident.job} fails this way.")


@command(
    "backup",
    argument("path", metavar="PATH", nargs="?", default=".", help="a .tar.gz file, or a folder to put one in"),
    examples=["backup ~/Backups"],
)
def backup(session: Session, options: Options) -> None:
    """Write jobs, settings, history and results into one archive. It holds no keys."""
    path = os.path.abspath(os.path.expanduser(options.path))
    if not os.path.isdir(folder := os.path.dirname(path)):
        raise Problem(f"There is no folder {folder}.", "Create it, or give another PATH.")
    session.show(session.call(WriteBackup(path)), _backup_words)


def _backup_words(written: Backup) -> str:
    head = f"Wrote {written.path} ({written.bytes / 1e6:,.1f} MB)."
    if not written.missing:
        return head
    return "\n  ".join([f"{head} It has everything except:", *(f"{gap.path}: {gap.reason}" for gap in written.missing)])
