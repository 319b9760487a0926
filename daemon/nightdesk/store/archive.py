"""The whole data folder as one archive. Keys are in the keyring, so none is in it."""

import os
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from nightdesk.errors import UserError
from nightdesk.store.backups import RESTORED_UNTIL, RESTORED_WHY, snapshot
from nightdesk.system.paths import Home

_UNTIL_OPENED = 2**62


def write_archive(home: Home, target: Path) -> None:
    if target.exists():
        raise UserError(f"{target} already exists.", "Choose another name.")
    if target.resolve().is_relative_to(home.root):
        raise UserError("The archive can't be inside the data folder.", "Choose a place outside it.")
    partial = target.with_name(f".{target.name}.partial")
    home.scratch.mkdir(parents=True, exist_ok=True)
    try:
        with (
            TemporaryDirectory(dir=home.scratch) as scratch,
            open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
        ):
            # A link is stored as a link, so one that a run planted brings nothing along.
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=3) as archive:
                if home.database.exists():
                    copy = Path(scratch, home.database.name)
                    why = "This data folder was restored from an archive. Nothing that was due meanwhile is run again."
                    snapshot(home.database, copy, {RESTORED_UNTIL: _UNTIL_OPENED, RESTORED_WHY: why})
                    archive.add(copy, copy.name)
                for part in (home.config, home.profiles, home.trash):
                    _add(archive, part, part.name)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def _add(archive: tarfile.TarFile, path: Path, name: str) -> None:
    try:
        archive.add(path, name, recursive=False)
        children = sorted(os.listdir(path)) if path.is_dir() and not path.is_symlink() else []
    except FileNotFoundError:
        return  # jobs and retention go on meanwhile
    for child in children:
        _add(archive, path / child, f"{name}/{child}")
