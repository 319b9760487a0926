"""Builds this system's installers into dist/. `make package` runs it."""

import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from stage import DIST, HERE, STAGE, write_icons, write_licences


def main() -> None:
    shutil.rmtree(STAGE, ignore_errors=True)
    STAGE.mkdir(parents=True)
    DIST.mkdir(exist_ok=True)
    write_icons()
    write_licences()
    places = ["--distpath", str(STAGE), "--workpath", str(STAGE / "work")]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level", "WARN", *places, HERE / "nightdesk.spec"], check=True
    )
    if "--bundle-only" not in sys.argv:
        system = {"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform]
        made: list[Path] = import_module(f"{system}.installers").build()
        for path in made:
            print(f"{path.name}: {path.stat().st_size / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
