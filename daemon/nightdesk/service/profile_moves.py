"""Renames a profile, or moves it to the trash and back, with its folder and its rows together.

The move is noted first. After a crash, it is finished if the folder has moved, and forgotten if not.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from nightdesk.system.files import once_free
from nightdesk.system.paths import Home, make_folder

if TYPE_CHECKING:
    from nightdesk.runs.desk import Desk

SHELF = "_profiles"
"""A removed profile is known as _profiles/<name>/<time>, which is also its place in the trash."""
_FACT, _WITH_ITS_PROFILE = "moving_profile", "with its profile"


def move_profile(desk: "Desk", old: str, new: str) -> None:
    desk.database.set_fact(_FACT, msgspec.json.encode((old, new)).decode())
    try:
        make_folder(_places(desk.home, new)[0].parent, inside=desk.home.root)
        once_free(lambda: _places(desk.home, old)[0].rename(_places(desk.home, new)[0]))
    finally:
        finish_move(desk)


def finish_move(desk: "Desk") -> None:
    if (noted := desk.database.fact(_FACT)) is None:
        return
    old, new = msgspec.json.decode(noted, type=tuple[str, str])
    (source, old_trash), (target, new_trash) = _places(desk.home, old), _places(desk.home, new)
    with desk.database.transaction():
        desk.database.write("DELETE FROM facts WHERE name = ?", (_FACT,))
        if source.exists() or not target.exists():
            return
        if old_trash.exists() and not new_trash.exists():
            old_trash.rename(new_trash)
        _move_rows(desk, old, new)


def set_leftovers_aside(desk: "Desk", name: str) -> None:
    """A profile whose folder was deleted by hand leaves rows, which the next of its name must not inherit."""
    with desk.database.transaction():
        desk.catalog.forget_profile(name)
        _move_rows(desk, name, f"{SHELF}/{name}/gone")


def _move_rows(desk: "Desk", old: str, new: str) -> None:
    desk.database.write("UPDATE OR REPLACE spending SET profile = ? WHERE profile = ?", (new, old))
    desk.database.write(
        "UPDATE jobs SET profile = ?1, trash = CASE WHEN coalesce(trash, ?3) = ?3 THEN ?4 "
        "ELSE ?1 || substr(trash, length(?2) + 1) END WHERE profile = ?2",
        (new, old, _WITH_ITS_PROFILE, _WITH_ITS_PROFILE if new.startswith(SHELF) else None),
    )


def _places(home: Home, name: str) -> tuple[Path, Path]:
    """Its folder, and that of its removed jobs."""
    if name.startswith(SHELF):
        return home.trash / name / "profile", home.trash / name / "removed-jobs"
    return home.profile(name).root, home.trash / name
