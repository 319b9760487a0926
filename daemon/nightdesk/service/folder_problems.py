"""What is wrong with the data folder's own layout, in the words that alerts, `status` and `doctor` share."""

import os
from collections.abc import Iterable
from pathlib import Path

from nightdesk.jobs.absence import missing_paths
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.ids import free_id
from nightdesk.protocol.health import Finding
from nightdesk.store.database import Database
from nightdesk.system.paths import Home


def folder_problems(home: Home, database: Database, catalog: Catalog) -> list[Finding]:
    if database.is_displaced():
        return [data_folder_away(home)]
    return [*refused_profiles(home), *described(missing_paths(home, catalog.vanished()))]


def described(missing: Iterable[Path]) -> list[Finding]:
    return [_away(path) for path in sorted(missing)]


def data_folder_away(home: Home) -> Finding:
    problem = f"The data folder {home.root} or its database is gone, so no job runs."
    remedy = f"Put it back, and the jobs go on. Or end Nightdesk, which is process {os.getpid()}."
    return Finding("away", None, None, _printable(problem), remedy)


def refused_profiles(home: Home) -> list[Finding]:
    return [_refused(home, name) for name in home.refused_profile_names()]


def _refused(home: Home, name: str) -> Finding:
    better = free_id(name, lambda candidate: os.path.lexists(home.profiles / candidate))
    problem = (
        f"The jobs in {home.profiles / name} don't run: a profile's name has only lower-case letters, digits and "
        "dashes, and at most 63 of them."
    )
    remedy = (
        "If it is a copy, as from a sync conflict, take what you need and move it out of there. "
        f'If it is a profile of yours, rename the folder, say to "{better}": its jobs keep their history.'
    )
    return Finding("profile_name", None, None, _printable(problem), _printable(remedy))


def _away(path: Path) -> Finding:
    if os.path.islink(path):
        problem = f"{path} is a link to {os.path.realpath(path)}, which is not there, so no job in it runs."
        remedy = "Bring that back, and it goes on by itself. Or delete the link."
    else:
        problem = f"{path} is gone, so no job in it runs."
        remedy = "Put it back, and it goes on by itself. If you deleted it, there is nothing to do."
    return Finding("away", None, None, _printable(problem), remedy)


def _printable(text: str) -> str:
    """A folder's name need not be UTF-8."""
    return os.fsencode(text).decode(errors="replace")
