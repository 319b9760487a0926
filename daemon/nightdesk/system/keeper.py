"""Starts the daemon again after a crash, where no service manager does."""

import os
import subprocess
import sys
import time

_PAUSE_SECONDS, _MOST_CRASHES_A_MINUTE = 2, 5


def main() -> None:
    # It stays for as long as the daemon does, so it imports nothing of ours.
    python = os.path.join(
        os.path.dirname(sys.executable), os.path.basename(sys.executable).replace("pythonw", "python")
    )
    command, crashes = [python, "-P", "-m", "nightdesk.daemon.process", "login", *sys.argv[1:]], list[float]()
    quiet, no_window = subprocess.DEVNULL, getattr(subprocess, "CREATE_NO_WINDOW", 0)
    while subprocess.call(command, stdin=quiet, stdout=quiet, stderr=quiet, creationflags=no_window):
        crashes = [*(at for at in crashes if time.monotonic() - at < 60), time.monotonic()]
        if len(crashes) >= _MOST_CRASHES_A_MINUTE:
            sys.exit(1)
        time.sleep(_PAUSE_SECONDS)


if __name__ == "__main__":
    main()
