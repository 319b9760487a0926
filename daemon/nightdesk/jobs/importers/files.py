"""Reads another scheduler's file, in whatever encoding it was saved."""

from pathlib import Path

from nightdesk.protocol.problems import Problem
from nightdesk.system.text import decode

MAX_BYTES = 50_000_000


def read_file(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise Problem(f"{path.name} is larger than {MAX_BYTES // 10**6} MB.", "Check that it is the right file.")
    if not path.is_file():
        raise Problem(f"{path.name} is not an ordinary file.", "Replace it with a text file.")
    text = decode(path.read_bytes())
    return text if "\n" in text else text.replace("\r", "\n")
