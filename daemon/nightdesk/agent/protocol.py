"""What the daemon and a worker say to each other: one JSON message a line."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from nightdesk.profiles.providers import Provider
from nightdesk.sandbox.reach import Reach


class ModelChoice(msgspec.Struct, frozen=True):
    provider: Provider
    model: str


class Access(msgspec.Struct, frozen=True):
    """The first message. The worker gets ready with it before the run is due."""

    choice: ModelChoice
    key: str


class Task(msgspec.Struct, frozen=True, tag=True):
    instructions: str
    prompt: str
    max_turns: int
    max_tokens: int
    reach: Reach | None = None
    """None leaves out the file and shell tools."""
    may_write: bool = False
    env: dict[str, str] = {}
    secrets: tuple[str, ...] = ()
    web: bool = False
    hosts: tuple[str, ...] = ()
    patience: float = 0
    """For how many seconds a request that meets a passing fault is tried again."""
    no_retry_after: float = 0
    """The job's next slot or the end of its time, in seconds since the epoch."""
    bare: bool = False
    """No tools at all."""


class ListModels(msgspec.Struct, frozen=True, tag=True):
    """Answered with one name a line."""


class Step(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    kind: Literal["prompt", "reply", "call", "result", "retry"]
    text: str
    tool: str | None = None
    failed: bool = False


class Spent(msgspec.Struct, frozen=True, tag=True):
    """Totals so far, sent after each reply, so that a run that is cut short still shows its cost."""

    turns: int
    tokens: int
    cost: float | None


class Finished(msgspec.Struct, frozen=True, tag=True):
    text: str = ""
    error: str | None = None
    note: str | None = None


Order = Task | ListModels
Report = Step | Spent | Finished


def encode(message: object) -> bytes:
    return msgspec.json.encode(message, enc_hook=str) + b"\n"


def decode(line: bytes, shape: Any) -> Any:
    return msgspec.json.decode(line, type=shape, dec_hook=lambda _, text: Path(text))
