"""What a run may reach, described apart from any operating system's way of enforcing it."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Reach:
    """Paths are real: no links. Where two overlap, the deeper one decides; at the same path, the stricter."""

    workdir: Path
    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    links: tuple[tuple[Path, Path], ...] = ()
    """(name, target) for granted paths that the user knows by another name."""
    network: bool = False
    scratch: Path | None = None
    """A folder to show as $TMPDIR, for temporary files that must outlast one process."""


class Sandbox(Protocol):
    def check(self) -> None:
        """Raises UserError, with the remedy, unless this sandbox works here."""

    def start(
        self, command: Sequence[str], reach: Reach, env: Mapping[str, str], stdin: bytes | int = b""
    ) -> "subprocess.Popen[bytes]":
        """The process ends, with all its descendants, if its own stdin is closed or the caller dies.

        The command reads `stdin`: bytes, or a pipe.
        """

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        """Ends the process and all its descendants."""
