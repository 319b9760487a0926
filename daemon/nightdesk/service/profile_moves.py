"""Renames a profile, or moves it to the trash and back, with its folder and its rows together.

The move is noted first. After a crash, it is finished if the folder has moved, and forgotten if not.
"""

from pathlib import Path

import msgspec

from nightdesk.jobs.catalog import Catalog
from nightdesk.store.database import Database
from nightdesk.system.files import once_free
from nightdesk.system.paths import Home, make_folder

SHELF = "_profiles"
"""A removed profile is known as _profiles/<name>/<time>, which is also its place in the trash."""
_FACT, _WITH_ITS_PROFILE = "moving_profile", "with its profile"


class ProfileMoves:
    """Callers hold the catalog steady."""

    def __init__(self, home: Home, database: Database, catalog: Catalog) -> None:
        self._home, self._database, self._catalog = home, database, catalog

    def move(self, old: str, new: str) -> None:
        source, target = _places(self._home, old)[0], _places(self._home, new)[0]
        self._database.set_fact(_FACT, msgspec.json.encode((old, new)).decode())
        try:
            make_folder(target.parent, inside=self._home.root)
            once_free(lambda: source.rename(target))
        finally:
            self.finish()

    def finish(self) -> None:
        if (noted := self._database.fact(_FACT)) is None:
            return
        old, new = msgspec.json.decode(noted, type=tuple[str, str])
        (source, old_trash), (target, new_trash) = _places(self._home, old), _places(self._home, new)
        has_moved = target.exists() and not source.exists()
        if has_moved and old_trash.exists() and not new_trash.exists():
            old_trash.rename(new_trash)
        with self._database.transaction():
            self._database.write("DELETE FROM facts WHERE name = ?", (_FACT,))
            if has_moved:
                self._move_rows(old, new)

    def set_leftovers_aside(self, name: str) -> None:
        """A profile whose folder was deleted by hand leaves rows, which the next of its name must not inherit."""
        with self._database.transaction():
            self._catalog.forget_profile(name)
            self._move_rows(name, f"{SHELF}/{name}/gone")

    def _move_rows(self, old: str, new: str) -> None:
        self._database.write("UPDATE OR REPLACE spending SET profile = ? WHERE profile = ?", (new, old))
        self._database.write(
            "UPDATE jobs SET profile = ?1, trash = CASE WHEN coalesce(trash, ?3) = ?3 THEN ?4 "
            "ELSE ?1 || substr(trash, length(?2) + 1) END WHERE profile = ?2",
            (new, old, _WITH_ITS_PROFILE, _WITH_ITS_PROFILE if new.startswith(SHELF) else None),
        )


def _places(home: Home, name: str) -> tuple[Path, Path]:
    """Its folder, and that of its removed jobs."""
    if name.startswith(SHELF):
        return home.trash / name / "profile", home.trash / name / "removed-jobs"
    return home.profile(name).root, home.trash / name
