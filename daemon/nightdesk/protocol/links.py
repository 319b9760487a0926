"""Whether a file that a run points to may be handed to the desktop, which would run a program."""

import msgspec

from nightdesk.protocol.jobs import Draft
from nightdesk.protocol.request import Request


class Location(msgspec.Struct, frozen=True):
    path: str
    folder: str
    """The nearest one around it that is safe to open."""
    refusal: str | None
    """Why the file itself is not to be opened. None if it may be."""


class LocateLink(Request[Location], frozen=True):
    """Refuses a link that names nothing in the job's folders."""

    run: int
    link: str
    """Percent-encoded: relative to the workdir, a full path, or a file:// address."""
    draft: Draft | None = None
    """What a test run was of, since its folders are saved nowhere."""


class LocateChangedFile(Request[Location], frozen=True):
    """For a path of ListChanges. The job may have other folders by now."""

    run: int
    path: str
