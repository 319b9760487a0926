"""What every request is. Its class name is its JSON-RPC method."""

import enum
from typing import Any, ClassVar, Generic, TypeVar, get_args

import msgspec

Answer = TypeVar("Answer")


class Requires(enum.Enum):
    """What serving a request takes, when no daemon is there to do it."""

    NOTHING = enum.auto()
    LOCK = enum.auto()
    DAEMON = enum.auto()


class Request(msgspec.Struct, Generic[Answer], frozen=True, forbid_unknown_fields=True):
    needs: ClassVar[Requires] = Requires.NOTHING

    @classmethod
    def answer_type(cls) -> Any:
        return get_args(vars(cls)["__orig_bases__"][0])[0]


class Write(Request[Answer], frozen=True):
    needs = Requires.LOCK


class Live(Request[Answer], frozen=True):
    needs = Requires.DAEMON
