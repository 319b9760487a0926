"""Tells a job that was deleted from one that is only away. Editors, sync tools and drives all take files for a time."""

import os
from collections.abc import Iterable
from pathlib import Path

from nightdesk.jobs.entry import Entry
from nightdesk.schedules.durations import SECOND, Millis
from nightdesk.system.paths import JOB_FILE, Home, linked_names, visible_folders

LASTING = 10 * SECOND
"""A shorter absence is nothing to tell the user of, and no deletion."""
_LASTING_FOR_A_FOLDER = SECOND
"""No editor takes a job's whole folder away to save it."""


def counts_as_deleted_after(entry: Entry) -> Millis | None:
    """How long its absence must last. None if a link's target or a folder around it is missing: that is no deletion."""
    if not os.path.isdir(entry.profile.folder.jobs) or os.path.islink(entry.folder) or os.path.islink(entry.path):
        return None
    return LASTING if os.path.lexists(entry.folder) else _LASTING_FOR_A_FOLDER


def missing_paths(home: Home, vanished: Iterable[Entry]) -> set[Path]:
    """What keeps jobs from running by being away. A job's own folder is the user's to delete, so it is not listed."""
    missing = _dangling_links(home) | _missing_behind_links(home)
    for entry in vanished:
        way = [path for path in (entry.path, *entry.path.parents) if path.is_relative_to(home.profiles)]
        outermost = next((path for path in reversed(way) if not os.path.exists(path)), None)
        if outermost and outermost != entry.folder:
            missing.add(outermost)
    return missing


def _missing_behind_links(home: Home) -> set[Path]:
    """A linked folder that is empty may be a mount point."""
    folders = [
        profile.jobs / name
        for profile in map(home.profile, home.profile_names())
        for name in linked_names(profile.jobs)
    ]
    return {folder / JOB_FILE for folder in folders if os.path.isdir(folder) and not os.path.exists(folder / JOB_FILE)}


def _dangling_links(home: Home) -> set[Path]:
    links = [home.profiles, *(home.profiles / name for name in linked_names(home.profiles))]
    for profile in map(home.profile, home.profile_names()):
        links += [profile.cron, profile.jobs, *(profile.jobs / name for name in linked_names(profile.jobs))]
        files = (f"{profile.jobs}/{name}/{JOB_FILE}" for name in visible_folders(profile.jobs))
        links += [Path(file) for file in files if os.path.islink(file)]
    return {link for link in links if os.path.islink(link) and not os.path.exists(link)}
