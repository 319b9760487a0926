"""The one way in which a command reads text from stdin."""

import sys

from nightdesk.protocol.problems import Problem
from nightdesk.system.files import MAX_TEXT_BYTES
from nightdesk.system.text import decode


def read_stdin() -> str:
    """All of it, or a refusal. Nothing that a command stores may be larger, and each has its own check besides."""
    if sys.stdin is None:
        raise Problem("There is no stdin to read.", "Pipe the text in, or redirect it from a file.")
    data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise Problem(
            f"The text on stdin is larger than {MAX_TEXT_BYTES // 10**6} MB, so none of it was used.",
            "Check what is piped in, or shorten it.",
        )
    return decode(data)
