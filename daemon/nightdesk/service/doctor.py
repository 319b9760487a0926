"""Looks for whatever keeps jobs from running. It changes nothing."""

import shutil
from collections.abc import Callable, Iterator
from functools import cache, partial

from nightdesk.events.source_health import describe_sources, source_problem
from nightdesk.jobs import due
from nightdesk.jobs.entry import Entry
from nightdesk.models.budgets import budgets_of, refuse_if_spent
from nightdesk.models.choice import choose_fallback, choose_model, read_key, read_secret
from nightdesk.profiles.providers import Provider
from nightdesk.protocol.health import Finding
from nightdesk.protocol.job_keys import Kind
from nightdesk.protocol.problems import Code, Fix, Problem, Remedy
from nightdesk.protocol.runs import Status
from nightdesk.runs.desk import Desk
from nightdesk.runs.gate import NOISY_AFTER, is_noisy
from nightdesk.runs.needs import find_needs
from nightdesk.runs.preflight import exposed_folders
from nightdesk.sandbox.reach import Sandbox
from nightdesk.schedules.durations import MINUTE, describe_duration
from nightdesk.service.folder_problems import folder_problems
from nightdesk.system.clock import now
from nightdesk.system.keys import KeyringLocked, KeyringMissing
from nightdesk.system.paths import JOB_FILE, visible_folders
from nightdesk.workspace import script_trust

OVERDUE_AFTER = 15 * MINUTE
LOW_DISK_BYTES = 500_000_000
DELIVERY_FAILED = "delivery_failed"
_BY_FIELD = {
    "script": "script",
    "workdir": "workdir",
    "read": "path",
    "write": "path",
    "model": "model",
    "provider": "model",
    "key": "key",
    "secrets": "key",
    "monitor_script": "script",
    "skills": "skill",
    "mcp": "mcp",
    "context_from": "context_from",
}


class Doctor:
    def __init__(self, desk: Desk, sandbox: Sandbox, *, daemon_running: bool) -> None:
        self._desk = desk
        self._sandbox = sandbox
        self._running = daemon_running
        with desk.lock:
            self._entries = desk.catalog.entries()
        self._profiles = desk.settings.profiles()
        self._acknowledged = desk.incidents.acknowledged_jobs()
        # The keyring is asked once for each key, however many jobs use it.
        self._key_trouble = cache(self._read_key)
        self._exposed = cache(lambda: exposed_folders(desk))

    def findings(self) -> list[Finding]:
        per_job = (finding for entry in self._entries for finding in self._of_job(entry))
        return list(dict.fromkeys([*self._of_the_whole(), *per_job]))

    def _of_the_whole(self) -> Iterator[Finding]:
        desk = self._desk
        if not self._running:
            yield Finding(
                "daemon_down",
                None,
                None,
                "The daemon is not running, so nothing fires.",
                "",
                (Remedy(Fix.START_DAEMON),),
            )
        checks: list[tuple[str, Callable[[], object]]] = [
            ("no_sandbox", self._sandbox.check),
            ("settings", desk.settings.config.read),
        ]
        for name, check in [*checks, *(("settings", profile.workspace) for profile in self._profiles)]:
            if error := _raised_by(check):
                yield Finding(name, None, None, error.cause, error.advice)
        yield from folder_problems(desk)
        known = {entry.folder for entry in self._entries}
        for profile in self._profiles:
            for name in visible_folders(profile.folder.jobs):
                if (folder := profile.folder.jobs / name) not in known:
                    yield Finding(
                        "no_job_file",
                        name,
                        profile.name,
                        f"{folder} has no {JOB_FILE}.",
                        "Add it, with exactly that name.",
                    )
        if desk.home.root.exists() and (free := shutil.disk_usage(desk.home.root).free) < LOW_DISK_BYTES:
            problem = f"Only {free / 1e6:,.0f} MB are free where the data folder is. On a full disk no job can start."
            yield Finding("low_disk", None, None, problem, "Free some space, or keep less history.")
        if desk.database.fact(DELIVERY_FAILED):
            remedy = "The result is in the inbox. Check that the desktop's notifications are on."
            yield Finding(DELIVERY_FAILED, None, None, "The last notification could not be shown.", remedy)

    def _of_job(self, entry: Entry) -> Iterator[Finding]:
        desk, found = self._desk, partial(_finding, entry)
        if entry.error:
            yield found("broken_file", entry.error.cause, f"{entry.error.advice} The file is {entry.path}.")
            return
        last = next(iter(desk.ledger.last_ended(entry.uid)), None)
        if last and last.status in (Status.FAILED, Status.UNKNOWN) and entry.uid not in self._acknowledged:
            more = Remedy(Fix.SHOW_OUTPUT, str(last.id))
            yield found(
                "last_run_failed",
                f"Its last run failed. {(last.error or '')[:300]}",
                "Put it right, and run the job again.",
                *last.remedies,
                more,
            )
        if due.is_finished(entry, desk.all_paused_until) or not entry.state.enabled:
            return
        if entry.job and entry.job.has_monitor and is_noisy(desk, entry.uid):
            problem = f"Its monitor has changed on each of its last {NOISY_AFTER} looks, so it saves nothing."
            yield found("noisy_monitor", problem, "Leave times, counters and the like out of what it prints.")
        for source in describe_sources(entry.job):
            if trouble := source_problem(desk, entry, source):
                yield found("event_source", trouble, "", Remedy(Fix.LIST_EVENTS))
        next_run = desk.next_run(entry)
        if entry.schedule and next_run is None and desk.all_paused_until != due.FOREVER:
            yield found(
                "no_next_run", "It has no next run.", "Check its schedule against its active hours and end date."
            )
        elif next_run and now() - next_run > OVERDUE_AFTER:
            late = describe_duration((now() - next_run) // MINUTE * MINUTE)
            yield found(
                "overdue",
                f"Its next run was due {late} ago.",
                "",
                Remedy(Fix.RESTART_DAEMON if self._running else Fix.START_DAEMON),
            )
        if error := _raised_by(partial(self._check_needs, entry)):
            if isinstance(error, KeyringLocked | KeyringMissing):
                yield Finding(
                    "keyring_locked" if isinstance(error, KeyringLocked) else "no_keyring",
                    None,
                    None,
                    error.cause,
                    error.advice,
                    error.remedies,
                )
            else:
                yield found(
                    error.code
                    if error.code in (Code.BUDGET, Code.MODEL_DRIFT)
                    else _BY_FIELD.get(error.field or "", "settings"),
                    error.cause,
                    error.advice,
                    *error.remedies,
                )

    def _check_needs(self, entry: Entry) -> None:
        desk, job = self._desk, entry.job
        if job is None or job.kind is Kind.REMINDER:
            return
        needs = find_needs(desk, job, entry.folder, entry.profile)
        if entry.uid:
            script_trust.check(entry, job, script_trust.unaccepted(entry, job, needs.scripts, self._exposed))
        keys: list[Provider | str] = [*job.secrets]
        if job.kind is Kind.AGENT:
            first = choose_model(job, entry.profile, desk.settings, entry.state)
            keys += [choice.provider for choice in (first, choose_fallback(job, first, desk.settings)) if choice]
            keys += [name for server in needs.servers.values() for name in (*server.secrets, server.token) if name]
            refuse_if_spent([budget for budget in budgets_of(desk, entry, job) if budget.spent])
        for key in keys:
            if error := self._key_trouble(key):
                raise error

    def _read_key(self, key: Provider | str) -> Problem | None:
        home = self._desk.home
        return _raised_by(lambda: read_secret(home, key) if isinstance(key, str) else read_key(home, key))


def _finding(entry: Entry, name: str, problem: str, advice: str, *remedies: Remedy) -> Finding:
    return Finding(name, entry.id, entry.profile.name, problem, advice, remedies)


def _raised_by(check: Callable[[], object]) -> Problem | None:
    try:
        check()
    except Problem as error:
        return error
    return None
