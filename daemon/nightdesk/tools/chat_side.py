"""What a chat gives its tools beyond what a job does. The user is there, so they may change jobs and memory."""

from typing import NamedTuple, Protocol

import msgspec

from nightdesk.memory.records import Edit
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.chat import Message
from nightdesk.protocol.job_fields import Typed


class Undo(msgspec.Struct, frozen=True, omit_defaults=True):
    edit: Edit
    """Of a file of the memory, or with `job`, of its CRON.md. A job that is missing has an empty one."""
    job: int | None = None


class Question(NamedTuple):
    """What the user must approve first. No mode and no earlier "always" answers it."""

    words: str
    detail: str


class Done(NamedTuple):
    for_the_model: str
    card: Message | None = None
    undo: Undo | None = None
    untrusted: bool = False


class JobChange(NamedTuple):
    job: str | None
    """None makes a new one."""
    settings: dict[str, Typed]
    text: str | None


class JobManager(Protocol):
    def question(self, profile: Profile, change: JobChange) -> Question | None:
        """Refuses what no model may do."""

    def change(self, profile: Profile, change: JobChange) -> Done: ...

    def listing(self, profile: Profile) -> Done: ...

    def manage(self, profile: Profile, job: str, action: str) -> Done: ...


class ChatSide(Protocol):
    @property
    def jobs(self) -> JobManager:
        """Raises Problem if the bot may not manage jobs, or has changed enough of them in this reply."""

    def has_read_untrusted(self) -> bool: ...

    def note_untrusted(self) -> None: ...

    def post(self, message: Message, undo: Undo | None = None) -> None: ...
