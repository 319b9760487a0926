"""Runs the command that stdin describes in a fresh AppContainer. It all ends when stdin closes or we end.

A container reaches a path only through a capability that the path's ACL names. Each (path, access) has a
capability of its own, so an ACL is changed once, and means nothing to a run that wasn't granted that path.
"""

import ctypes
import hashlib
import json
import msvcrt
import os
import subprocess
import sys
import tempfile
import threading
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

from nightdesk.system.windows_processes import (  # noqa: E402
    check_success,
    command_line,
    job_object,
    kernel32,
    set_console_to_utf_8,
    structure,
)

userenv = ctypes.WinDLL("userenv")
advapi32, kernelbase = ctypes.WinDLL("advapi32"), ctypes.WinDLL("kernelbase")
POINTER, DWORD, SIZE = ctypes.c_void_p, wintypes.DWORD, ctypes.c_size_t

_SECURITY_CAPABILITIES, _JOB_LIST = 0x20009, 0x2000D
_EXTENDED_STARTUP, _UNICODE_ENVIRONMENT, _GROUP_ENABLED = 0x80000, 0x400, 4
_RIGHTS = {"read": "RX", "write": "M"}
_NETWORK = ("S-1-15-3-1", "S-1-15-3-3")  # internetClient, privateNetworkClientServer


SidAndAttributes = structure(("sid", POINTER), ("attributes", DWORD))
Capabilities = structure(("container", POINTER), ("list", POINTER), ("count", DWORD), ("reserved", DWORD))
ProcessInformation = structure(("process", POINTER), ("thread", POINTER), ("pid", DWORD), ("tid", DWORD))
StartupInfo = structure(
    ("size", DWORD), ("names", POINTER * 3), ("window", DWORD * 7), ("flags", DWORD), ("show", wintypes.WORD * 2),
    ("reserved", POINTER), ("streams", POINTER * 3), ("attributes", POINTER),
)  # fmt: skip


def _capability(path: str, level: str) -> str:
    name = "nightdesk." + hashlib.sha256(f"{level} {os.path.normcase(path)}".encode()).hexdigest()
    groups, sids, counts, text = POINTER(), ctypes.POINTER(POINTER)(), (DWORD(), DWORD()), wintypes.LPWSTR()
    check_success(
        kernelbase.DeriveCapabilitySidsFromName(name, *map(ctypes.byref, (groups, counts[0], sids, counts[1])))
    )
    check_success(advapi32.ConvertSidToStringSidW(POINTER(sids[0]), ctypes.byref(text)))
    return str(text.value)


def _icacls(path: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    program = os.path.join(os.environ["SYSTEMROOT"], "System32", "icacls.exe")
    return subprocess.run([program, path, *arguments], stdin=subprocess.DEVNULL, capture_output=True)


def _grant_paths(layers: list[tuple[str, str]]) -> list[str]:
    """Layers come shallowest first. Windows ignores deny entries for a container, so access is taken away instead."""
    granted: list[tuple[str, str, str]] = []
    for path, level in layers:
        listed = _icacls(path).stdout
        around = [(outer, sid) for folder, outer, sid in granted if path.startswith(folder + os.sep)]
        for sid in [sid for outer, sid in around if level == "hidden" or (level, outer) == ("read", "write")]:
            if sid.encode() in listed:
                _icacls(path, "/inheritance:d").check_returncode()
                _icacls(path, "/remove", f"*{sid}").check_returncode()
        if level != "hidden":
            granted.append((path, level, sid := _capability(path, level)))
            if sid.encode() not in listed:
                rights = _RIGHTS[level]
                if os.path.isdir(path):
                    rights = f"(OI)(CI){rights}"  # the files and folders inside inherit them
                # This fails on the system's own folders, which every container may read already.
                _icacls(path, "/grant", f"*{sid}:{rights}")
    return [sid for *_, sid in granted]


def _attributes(container: ctypes.c_void_p, sids: list[str], launch: dict[str, Any]) -> tuple[Any, ...]:
    """The list comes first. The rest is what it points to, which must stay alive."""
    entries = (SidAndAttributes * len(sids))()
    for entry, text in zip(entries, sids, strict=True):
        check_success(advapi32.ConvertStringSidToSidW(text, ctypes.byref(sid := POINTER())))
        entry.sid, entry.attributes = sid, _GROUP_ENABLED
    capabilities = Capabilities(container, ctypes.addressof(entries), len(sids), 0)
    job = job_object(launch["processes"], launch["memory_mb"])
    kernel32.InitializeProcThreadAttributeList(None, 2, 0, ctypes.byref(size := SIZE()))
    attributes = ctypes.create_string_buffer(size.value)
    check_success(kernel32.InitializeProcThreadAttributeList(attributes, 2, 0, ctypes.byref(size)))
    for kind, value in ((_SECURITY_CAPABILITIES, capabilities), (_JOB_LIST, job)):
        check_success(
            kernel32.UpdateProcThreadAttribute(
                attributes, 0, SIZE(kind), ctypes.byref(value), SIZE(ctypes.sizeof(value)), None, None
            )
        )
    return attributes, job, capabilities, entries


def _run(launch: dict[str, Any], container: ctypes.c_void_p) -> int:
    sids = _grant_paths(launch["layers"])
    if launch["network"]:
        sids += _NETWORK
    attributes, job, *_kept_alive = _attributes(container, sids, launch)
    with tempfile.TemporaryFile() as given:
        given.write(launch["input"].encode())
        given.seek(0)
        streams = [launch.get("pipe") or msvcrt.get_osfhandle(given.fileno()), *map(msvcrt.get_osfhandle, (1, 2))]
        os.set_handle_inheritable(msvcrt.get_osfhandle(0), False)
        for handle in streams:
            os.set_handle_inheritable(handle, True)
        startup = StartupInfo(
            size=ctypes.sizeof(StartupInfo), flags=subprocess.STARTF_USESTDHANDLES, streams=tuple(streams)
        )
        startup.attributes = ctypes.addressof(attributes)
        variables = sorted((name.upper(), value) for name, value in launch["env"].items() if value)
        block = ctypes.create_unicode_buffer("".join(f"{name}={value}\0" for name, value in variables))
        flags, started = _EXTENDED_STARTUP | _UNICODE_ENVIRONMENT, ProcessInformation()
        line = ctypes.create_unicode_buffer(command_line(launch["command"]))
        check_success(
            kernel32.CreateProcessW(
                None,
                line,
                None,
                None,
                True,
                flags,
                block,
                launch["workdir"],
                ctypes.byref(startup),
                ctypes.byref(started),
            )
        )

        def end_when_abandoned() -> None:
            os.read(0, 1)
            kernel32.TerminateJobObject(job, 1)

        threading.Thread(target=end_when_abandoned, daemon=True).start()
        kernel32.WaitForSingleObject(POINTER(started.process), DWORD(0xFFFFFFFF))
        kernel32.GetExitCodeProcess(POINTER(started.process), ctypes.byref(code := DWORD()))
        kernel32.TerminateJobObject(job, 1)
    return min(code.value, 255)


def main() -> int:
    launch, name, container = json.loads(sys.stdin.buffer.readline()), f"nightdesk.{os.urandom(12).hex()}", POINTER()
    if userenv.CreateAppContainerProfile(name, name, name, None, 0, ctypes.byref(container)):
        raise OSError("Windows refused")
    try:
        set_console_to_utf_8()
        return _run(launch, container)
    finally:
        userenv.DeleteAppContainerProfile(name)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, AttributeError, subprocess.CalledProcessError) as error:  # a missing function is an AttributeError
        sys.exit(f"no AppContainer could be made ({error})")
