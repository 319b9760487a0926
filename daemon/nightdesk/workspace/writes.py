"""What a run is known to have written."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Writes:
    files: set[Path] = field(default_factory=set)
    may_be_any: bool = False
    """A script, the shell or an MCP server has run, and no system says what those wrote."""

    @property
    def are_none(self) -> bool:
        return not (self.files or self.may_be_any)
