"""Gets into the user's own files and folders whose mode shuts their owner out, as after `chmod 000`."""

import os
import stat
from contextlib import suppress

_OWNERS_BITS = {os.R_OK: stat.S_IRUSR, os.W_OK: stat.S_IWUSR, os.X_OK: stat.S_IXUSR}


class Openings:
    """Each gets its mode back on `close`."""

    def __init__(self) -> None:
        self.true_modes: dict[bytes, int] = {}

    def open(self, path: bytes, *needs: int) -> None:
        lacking = [need for need in needs if not os.access(path, need)]
        with suppress(OSError):  # it is gone or somebody else's, and its use will say so
            if lacking and not stat.S_ISLNK(mode := os.lstat(path).st_mode):
                os.chmod(path, stat.S_IMODE(mode) | sum(_OWNERS_BITS[need] for need in lacking))
                self.true_modes.setdefault(path, mode)

    def close(self) -> None:
        for path in sorted(self.true_modes, reverse=True):
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, stat.S_IMODE(self.true_modes[path]))
        self.true_modes.clear()
