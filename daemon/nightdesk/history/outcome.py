"""What is on record about runs and their results."""

import msgspec

from nightdesk.protocol.problems import Remedies
from nightdesk.protocol.runs import Reason, Status


class Outcome(msgspec.Struct, frozen=True):
    status: Status
    text: str = ""
    error: str | None = None
    note: str | None = None
    silent: bool = False
    reason: Reason | None = None
    remedies: Remedies = ()
    interrupted: bool = False
    """Cancelled, but not by the user."""
    may_be_repeated: bool = False
    """It met a passing fault before it had changed anything."""


def joined(*notes: str | None) -> str | None:
    return "\n".join(filter(None, notes)) or None
