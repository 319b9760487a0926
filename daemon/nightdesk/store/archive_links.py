"""Which links a backup follows: those that stand for a job or a setting, unless a run could have made them."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

_PROFILES = ("profiles/*", "trash/_profiles/*/*/profile")
_IN_A_PROFILE = ("cron", "cron/*", "cron/jobs/*", "cron/output/*", "notes", "policies", "scripts", "skills", "skills/*")
_FOLDERS = (
    "profiles",
    *_PROFILES,
    *(f"{profile}/{folder}" for profile in _PROFILES for folder in _IN_A_PROFILE),
    "trash",
    "trash/*/*/*/job",
    "trash/_profiles/*/*/removed-jobs/*/*/job",
)
_MOST_LINKS_IN_A_ROW = 40


def stands_for_its_target(name: str, *, is_folder: bool) -> bool:
    """True for Nightdesk's own folders and the files directly in them. `name` is the link's path in the data folder.

    A workspace, or a link to a folder of data beside a job, could bring a whole disk along.
    """
    place = PurePosixPath("/", name)
    if _is_one_of(place, _FOLDERS):
        return True
    if is_folder or _is_one_of(place, [f"{profile}/workspace" for profile in _PROFILES]):
        return False
    return name == "config.toml" or _is_one_of(place.parent, _FOLDERS)


def could_be_planted(link: Path, writable_by_runs: Sequence[Path], data_folder: Path) -> bool:
    """Whether any link on the way to its target lies where a run can write."""

    def is_writable(folder: Path) -> bool:
        grants = [grant for grant in writable_by_runs if folder.is_relative_to(grant)]
        if folder.is_relative_to(data_folder):  # a grant of a folder around it doesn't open it
            return any(grant.is_relative_to(data_folder) for grant in grants)
        return bool(grants)

    ways = [link]
    for _ in range(_MOST_LINKS_IN_A_ROW):
        links = {step for way in ways for step in (way, *way.parents) if os.path.islink(step)}
        if not links:
            return False
        folders = {step: Path(os.path.realpath(step.parent)) for step in links}
        if any(map(is_writable, folders.values())):
            return True
        try:
            ways = [folder / os.readlink(step) for step, folder in folders.items()]
        except OSError:  # it is being changed
            return True
    return True


def _is_one_of(place: PurePosixPath, patterns: Sequence[str]) -> bool:
    return any(place.match(f"/{pattern}") for pattern in patterns)
