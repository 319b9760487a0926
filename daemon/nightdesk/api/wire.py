"""JSON-RPC 2.0 messages, and the file through which a client finds the daemon."""

import sys
from typing import Any

import msgspec

from nightdesk.errors import UserError

FAMILY = "AF_PIPE" if sys.platform == "win32" else "AF_UNIX"
MAX_REQUEST_BYTES = 8_000_000
USER_ERROR, INVALID_REQUEST, INTERNAL_ERROR = 1, -32600, -32603


class Endpoint(msgspec.Struct, frozen=True):
    """daemon.json, which only the user can read."""

    address: str
    token: str


class Call(msgspec.Struct, frozen=True):
    method: str
    params: msgspec.Raw = msgspec.Raw(b"{}")
    id: int | str | None = None


class ErrorData(msgspec.Struct, frozen=True):
    remedy: str = ""
    field: str | None = None


class Failure(msgspec.Struct, frozen=True):
    code: int
    message: str
    data: ErrorData = ErrorData()

    def as_error(self) -> UserError:
        return UserError(self.message, self.data.remedy, field=self.data.field)


class Reply(msgspec.Struct, frozen=True):
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: Failure | None = None


def message(**members: Any) -> bytes:
    try:
        return msgspec.json.encode({"jsonrpc": "2.0", **members})
    except UnicodeEncodeError:
        raise UserError("Some of the text is not valid UTF-8.", "Type it again, or rename the file.") from None


def failure(error: UserError, code: int = USER_ERROR) -> Failure:
    return Failure(code, error.cause, ErrorData(error.remedy, error.field))
