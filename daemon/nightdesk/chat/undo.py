"""What it takes to undo a card of a chat."""

import msgspec

from nightdesk.memory.records import Edit


class Undo(msgspec.Struct, frozen=True, omit_defaults=True):
    edit: Edit
    """Of a file of the memory, or with `job`, of its CRON.md. A job that is missing has an empty one."""
    job: int | None = None
