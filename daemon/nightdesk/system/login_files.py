"""The texts of the files that start a program at login. A path stays a path, whatever it holds.

Each does nothing once its program has been uninstalled.
"""

import os
import plistlib
import re
from pathlib import Path

BUNDLE_ID = "app.nightdesk"
_UNLESS_GONE = '[ -x "$1" ] || exec rm -f "$0"; exec "$@"'


def desktop_entry(name: str, command: list[str]) -> bytes:
    def value(text: str) -> str:
        return text.replace("\\", "\\\\").replace("\n", "\\n")

    def quoted(argument: str) -> str:
        return '"' + re.sub(r'(["`$\\])', r"\\\1", argument).replace("%", "%%") + '"'

    lines = ["[Desktop Entry]", "Type=Application", f"Name={name}", "Icon=nightdesk", f"TryExec={value(command[0])}"]
    return os.fsencode("\n".join([*lines, f"Exec={value(' '.join(map(quoted, command)))}", ""]))


def systemd_unit(command: list[str]) -> bytes:
    def quoted(argument: str) -> str:
        escaped = re.sub(r'(["\\])', r"\\\1", argument).replace("\n", "\\n")
        return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'

    # systemd refuses a program whose path has a quote or a backslash, but not such an argument.
    return os.fsencode(f"""\
[Unit]
Description=Nightdesk's scheduled jobs
ConditionFileIsExecutable={command[0].replace("%", "%%").partition(chr(10))[0]}

[Service]
ExecStart=/bin/sh -c "exec \\"$$@\\"" nightdesk {" ".join(map(quoted, command))}
Restart=on-failure
RestartSec=3
KillMode=mixed

[Install]
WantedBy=default.target
""")


def launch_agent(path: Path, command: list[str], *, restart: bool) -> bytes:
    agent: dict[str, object] = {
        "Label": path.stem,
        "ProgramArguments": ["/bin/sh", "-c", _UNLESS_GONE, str(path), *command],
        "AssociatedBundleIdentifiers": [BUNDLE_ID],
        "RunAtLoad": True,
        "AbandonProcessGroup": True,
    }
    return plistlib.dumps(agent | ({"KeepAlive": {"SuccessfulExit": False}} if restart else {}))
