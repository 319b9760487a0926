"""A system-call filter for sandboxes that share the network.

Sharing it also shares abstract Unix sockets, where the display and some session buses listen. No
mount hides those, so the filter refuses to make a Unix socket that could connect to one.
"""

import errno
import platform
import socket
import struct
import sys

from nightdesk.protocol.problems import Problem

assert sys.platform == "linux"

# The audit architecture, then the numbers of socket and socketpair.
_MACHINES = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199)}
_IO_URING_SETUP = 425  # a ring makes sockets without calling socket
_X32_CALLS = 0x40000000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000


def no_unix_sockets() -> bytes:
    if platform.machine() not in _MACHINES:
        raise Problem(f"The sandbox can't share the network safely on {platform.machine()}.", "Turn network off.")
    architecture, socket_call, socketpair_call = _MACHINES[platform.machine()]
    # (label, operation, operand, where to go if true, where to go if false); "" is the next line.
    program = [
        ("", _LOAD, _ARCHITECTURE, "", ""),
        ("", _IF_EQUAL, architecture, "", "absent"),
        ("", _LOAD, _NUMBER, "", ""),
        ("", _IF_AT_LEAST, _X32_CALLS, "absent", ""),
        ("", _IF_EQUAL, _IO_URING_SETUP, "absent", ""),
        ("", _IF_EQUAL, socketpair_call, "pair", ""),
        ("", _IF_EQUAL, socket_call, "", "allow"),
        ("", _LOAD, _FIRST_ARGUMENT, "", ""),
        ("", _IF_EQUAL, socket.AF_UNIX, "refuse", "allow"),
        # Half of a datagram pair could still send to any address; a connected pair can't.
        ("pair", _LOAD, _SECOND_ARGUMENT, "", ""),
        ("", _AND, 0xF, "", ""),
        ("", _IF_EQUAL, socket.SOCK_STREAM, "allow", ""),
        ("", _IF_EQUAL, socket.SOCK_SEQPACKET, "allow", "refuse"),
        ("allow", _RETURN, _ALLOW, "", ""),
        ("refuse", _RETURN, _ERRNO | errno.EACCES, "", ""),
        ("absent", _RETURN, _ERRNO | errno.ENOSYS, "", ""),
    ]
    lines = {label: line for line, (label, *_) in enumerate(program)}
    return b"".join(
        struct.pack("HBBI", operation, *(lines[to] - line - 1 if to else 0 for to in jumps), operand)
        for line, (_, operation, operand, *jumps) in enumerate(program)
    )
