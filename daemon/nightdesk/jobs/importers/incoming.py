"""Another scheduler's job in our terms, with all that doesn't carry over."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

from nightdesk.protocol.job_fields import Typed
from nightdesk.protocol.problems import Problem
from nightdesk.schedules.durations import DAY, HOUR, MINUTE, SECOND, Millis
from nightdesk.schedules.parse import parse_schedule, parse_timestamp
from nightdesk.schedules.zones import find_zone, to_datetime
from nightdesk.system.clock import local_zone, now

Record = dict[str, Any]
SANDBOXED = "It ran with all your rights. Here it has the workspace and no network, until you grant more."
_FIXED_ZONES = (
    "UTC", *(f"Etc/GMT{hours:+}" for hours in sorted(range(-14, 13), key=abs) if hours),
    "Asia/Kolkata", "Asia/Tehran", "Asia/Kabul", "Asia/Kathmandu", "Asia/Yangon", "Australia/Darwin",
)  # fmt: skip


@dataclass
class Incoming:
    source: str
    name: str
    key: str = ""
    """Identifies the job in its source, so that a second import recognises it."""
    wanted_id: str = ""
    settings: dict[str, Typed] = field(default_factory=dict)
    text: str = ""
    enabled: bool = True
    in_step_with: Millis | None = None
    """One of its due times, from which its interval goes on counting."""
    files: dict[str, Path] = field(default_factory=dict)
    """What to copy, by the name that it gets in the job's folder. The name "." is the whole folder."""
    skills: dict[str, Path | None] = field(default_factory=dict)
    context_from: list[str] = field(default_factory=list)
    """Other jobs' keys."""
    notes: list[str] = field(default_factory=list)
    left_out: bool = False

    def leave_out(self, why: str) -> None:
        self.left_out, self.notes = True, [why]

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """One bad entry doesn't stop the rest."""
        try:
            yield
        except Problem as error:
            self.leave_out(str(error))
        except OSError as error:
            self.leave_out(f"{error.filename or 'A file'}: {error.strerror or error}.")
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            self.leave_out(f"The entry is not as {self.source} writes it ({type(error).__name__}: {error}).")

    def mention_unknown(self, record: Record, known: Iterable[str]) -> None:
        if unknown := sorted(key for key in record.keys() - set(known) if record[key]):
            self.notes.append(f"These settings don't carry over: {', '.join(unknown)}.")

    def repeat_every(self, length: float, in_step_with: Millis | None) -> None:
        size, unit = next(
            ((size, unit) for size, unit in ((DAY, "d"), (HOUR, "h"), (MINUTE, "m")) if length % size == 0),
            (SECOND, "s"),
        )
        self.settings["schedule"], self.in_step_with = f"every {length / size:.12g}{unit}", in_step_with

    def run_once(self, at: Millis) -> None:
        if at > now():
            self.settings["schedule"] = datetime.fromtimestamp(at / SECOND, UTC).isoformat()
        else:
            self.notes.append("Its one time has passed, so it has no schedule.")

    def follow_cron(self, line: str, zone: str | None, stored_next_run: Any) -> None:
        """With no zone, the job used its old computer's. Its stored next run shows whether that differs from ours."""
        self.settings |= {"schedule": line, "timezone": zone or ""}
        if zone or (next_run := instant(stored_next_run)) is None:
            return

        def fits(zone: tzinfo) -> bool:
            return parse_schedule(line, zone, 0).next_after(next_run - 1) == next_run

        def is_as_written(zone: tzinfo) -> bool:
            return str(stored_next_run).endswith(to_datetime(next_run, zone).isoformat()[-6:])

        if fits(local_zone()):
            return
        if fitting := list(filter(fits, map(find_zone, _FIXED_ZONES))):
            self.settings["timezone"] = other = max(fitting, key=is_as_written).key
            self.notes.append(f"Its next run was planned in another time zone, so it keeps to {other}.")
        else:
            self.notes.append("Its stored next run doesn't fit its cron line. Check the time that it has here.")


def read_each(source: str, records: list[Any], read: Callable[[Incoming, Record], None]) -> list[Incoming]:
    found = []
    for number, record in enumerate(records, 1):
        found.append(job := Incoming(source, f"Entry {number}"))
        if not isinstance(record, dict):
            job.leave_out("It is empty." if record is None else "It is not a job.")
            continue
        job.wanted_id = str(record.get("id") or record.get("job_id") or "")
        job.name = " ".join(unicodedata.normalize("NFC", str(record.get("name") or job.wanted_id or job.name)).split())
        job.key = job.wanted_id or digest(record.get("name"), record.get("created_at") or record.get("prompt"))
        job.enabled = is_on(record.get("enabled"), default=True)
        with job.guarded():
            job.settings["description"] = str(record.get("description") or "")
            read(job, record)
    return found


def is_on(value: object, *, default: bool = False) -> bool:
    return default if value is None else str(value).strip().lower() not in ("false", "no", "off", "0", "")


def instant(value: Any) -> Millis | None:
    """From ISO 8601, or from milliseconds since the epoch."""
    if value is None or value == "":
        return None
    if isinstance(value, str) and not value.strip().isdecimal():
        return parse_timestamp(value.strip(), local_zone())
    return int(value)


def text_of(value: object) -> str:
    if not isinstance(value, str | None):
        raise Problem("Its prompt is not text.")
    return value or ""


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]
