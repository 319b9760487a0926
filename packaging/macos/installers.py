"""The .dmg. With MACOS_IDENTITY the app is signed by it, and with the NOTARY_ variables also notarised."""

import os
import shutil
import subprocess
from pathlib import Path

from nightdesk import __version__
from stage import DIST, MACHINE, STAGE


def build() -> list[Path]:
    folder, target = STAGE / "image", DIST / f"Nightdesk-{__version__}-{MACHINE}.dmg"
    # PyInstaller has signed it: by the identity, or else ad hoc.
    shutil.copytree(STAGE / "Nightdesk.app", folder / "Nightdesk.app", symlinks=True)
    _run("codesign", "--verify", "--deep", "--strict", folder / "Nightdesk.app")
    (folder / "Applications").symlink_to("/Applications")
    _run("hdiutil", "create", "-ov", "-volname", "Nightdesk", "-format", "ULMO", "-srcfolder", folder, target)
    if identity := os.environ.get("MACOS_IDENTITY"):
        _run("codesign", "--timestamp", "--sign", identity, target)
    if identity and (account := os.environ.get("NOTARY_APPLE_ID")):
        access = [
            "--apple-id",
            account,
            "--team-id",
            os.environ["NOTARY_TEAM_ID"],
            "--password",
            os.environ["NOTARY_PASSWORD"],
        ]
        _run("xcrun", "notarytool", "submit", target, *access, "--wait")
        _run("xcrun", "stapler", "staple", target)
    return [target]


def _run(*command: str | Path) -> None:
    """Not check=True, whose error would quote the password."""
    if subprocess.run(command).returncode:
        raise SystemExit(f"{command[0]} {command[1]} failed")
