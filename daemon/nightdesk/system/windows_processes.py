"""What Windows needs to start a command and to end all that it starts."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Sequence
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
kernel32.CreateJobObjectW.restype = kernel32.GetCurrentProcess.restype = wintypes.HANDLE
_EXTENDED_LIMITS, _LIMIT_PROCESSES, _LIMIT_JOB_MEMORY, _KILL_ON_CLOSE, _UTF_8 = 9, 0x8, 0x200, 0x2000, 65001
_DWORD, _SIZE = wintypes.DWORD, ctypes.c_size_t


def structure(*fields: tuple[str, Any]) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": fields})


_JobLimits = structure(
    ("times", ctypes.c_int64 * 2), ("flags", _DWORD), ("working_set", _SIZE * 2), ("processes", _DWORD),
    ("affinity", _SIZE), ("classes", _DWORD * 2), ("io", ctypes.c_uint64 * 6), ("process_memory", _SIZE),
    ("job_memory", _SIZE), ("peaks", _SIZE * 2),
)  # fmt: skip


def check_success(succeeded: object) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


def job_object(processes: int = 0, memory_mb: int = 0) -> ctypes.c_void_p:
    """Its processes end when this one does. 0 is no cap."""
    job = ctypes.c_void_p(kernel32.CreateJobObjectW(None, None))
    flags = _KILL_ON_CLOSE
    if processes:
        flags |= _LIMIT_PROCESSES
    if memory_mb:
        flags |= _LIMIT_JOB_MEMORY
    limits = _JobLimits(flags=flags, processes=processes, job_memory=memory_mb * 2**20)
    check_success(kernel32.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)))
    return job


def end_descendants_on_exit() -> None:
    check_success(kernel32.AssignProcessToJobObject(job_object(), ctypes.c_void_p(kernel32.GetCurrentProcess())))


def leave_folder() -> str:
    """Moves to the system's folder, and returns the one that it left.

    Windows looks for a program in the current folder first, where a run could have put its own cmd.exe.
    """
    folder = os.getcwd()
    os.chdir(os.environ["SYSTEMROOT"])
    return folder


def set_console_to_utf_8() -> None:
    """Children share our hidden console, and print in its code page."""
    kernel32.SetConsoleCP(_UTF_8)
    kernel32.SetConsoleOutputCP(_UTF_8)


def command_line(command: Sequence[str]) -> str:
    """cmd takes its line between two plain quotes, and knows no backslash escapes."""
    if list(command[:4]) == ["cmd.exe", "/d", "/s", "/c"]:
        return f'cmd.exe /d /s /c "{command[4]}"'
    return subprocess.list2cmdline(command)
