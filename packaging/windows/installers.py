"""The per-user NSIS installer."""

import shutil
import subprocess
from pathlib import Path

from nightdesk import __version__
from stage import DIST, STAGE


def build() -> list[Path]:
    target = DIST / f"Nightdesk-{__version__}-setup.exe"
    compiler = shutil.which("makensis") or r"C:\Program Files (x86)\NSIS\makensis.exe"
    values = [f"-DVERSION={__version__}", f"-DSTAGE={STAGE}", f"-DTARGET={target}"]
    subprocess.run([compiler, "-V2", *values, Path(__file__).with_name("nightdesk.nsi")], check=True)
    return [target]
