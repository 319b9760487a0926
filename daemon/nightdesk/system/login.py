"""Starting the app at login."""

import hashlib
import os
import re
import sys
from pathlib import Path

from nightdesk.system.files import write_whole
from nightdesk.system.paths import Home, default_root
from nightdesk.system.processes import app_command


def _entry_name(home: Home) -> str:
    """A second data folder has an entry of its own."""
    own = "" if home.root == default_root() else "-" + hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]
    return f"nightdesk{own}"


def _command(home: Home) -> list[str]:
    return app_command("--tray", *([] if home.root == default_root() else ["--home", str(home.root)]))


def desktop_entry(command: list[str]) -> bytes:
    def quoted(argument: str) -> str:
        """Quoted for Exec, and then escaped as any value of the file is."""
        inner = re.sub(r'(["`$\\])', r"\\\1", argument).replace("%", "%%")
        return '"' + inner.replace("\\", "\\\\").replace("\n", "\\n") + '"'

    lines = ["[Desktop Entry]", "Type=Application", "Name=Nightdesk", f"Exec={' '.join(map(quoted, command))}", ""]
    return os.fsencode("\n".join(lines))


def launch_agent(label: str, command: list[str]) -> bytes:
    import plistlib

    return plistlib.dumps({"Label": label, "ProgramArguments": command, "RunAtLoad": True, "AbandonProcessGroup": True})


if sys.platform == "win32":
    import subprocess
    import winreg
    from contextlib import suppress

    _RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"

    def app_starts_at_login(home: Home) -> bool:
        with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            return bool(winreg.QueryValueEx(key, _entry_name(home)))
        return False

    def start_app_at_login(home: Home, wanted: bool) -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key, suppress(FileNotFoundError):
            if wanted:
                winreg.SetValueEx(key, _entry_name(home), 0, winreg.REG_SZ, subprocess.list2cmdline(_command(home)))
            else:
                winreg.DeleteValue(key, _entry_name(home))

else:

    def _entry(home: Home) -> Path:
        if sys.platform == "darwin":
            return Path.home() / "Library" / "LaunchAgents" / f"app.{_entry_name(home)}.plist"
        return Path(
            os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "autostart", f"{_entry_name(home)}.desktop"
        )

    def app_starts_at_login(home: Home) -> bool:
        return _entry(home).exists()

    def start_app_at_login(home: Home, wanted: bool) -> None:
        path, command = _entry(home), _command(home)
        if wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, launch_agent(path.stem, command) if sys.platform == "darwin" else desktop_entry(command))
        else:
            path.unlink(missing_ok=True)
