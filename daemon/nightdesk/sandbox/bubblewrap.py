"""The Linux sandbox. It starts empty, and only what a run needs is mounted."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from glob import glob
from pathlib import Path

from nightdesk.errors import UserError
from nightdesk.sandbox import places
from nightdesk.sandbox.places import inside
from nightdesk.sandbox.reach import Reach
from nightdesk.sandbox.seccomp import no_unix_sockets
from nightdesk.system.capture import Capture, collect
from nightdesk.system.processes import kill_group, spawn

assert sys.platform == "linux"

_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not all of /etc: it holds passwords, private keys and the proxies' and package managers' tokens.
_ETC = (
    "alternatives", "ld.so.cache", "localtime", "passwd", "group", "os-release", "mime.types", "fonts", "java*",
)  # fmt: skip
_ETC_FOR_NETWORK = (
    "hosts", "resolv.conf", "nsswitch.conf", "services", "protocols", "ssl/certs", "ssl/cert.pem",
    "ssl/openssl.cnf", "ca-certificates", "pki/tls/certs", "pki/ca-trust", "crypto-policies",
)  # fmt: skip
# Not at /tmp: grants may be mounted there, and must not be mounted through links that a run left.
_SCRATCH = "/scratch"
# --die-with-parent has a gap: a sandbox that is still being set up when its parent dies lives on. So a
# shell watches our end of its stdin, and kills the process group, which holds the sandbox's first process.
_GUARD = """
{ read -r _ </proc/$$/fd/0; kill -KILL 0; } >/dev/null 2>&1 &
(exec "$@" <"$0")
code=$?
{ kill -KILL $!; wait; } 2>/dev/null
exit $code
"""
_PASSED_ON = ("USER", "LOGNAME", "LANG", "LANGUAGE", "LC_", "TZ")


class Bubblewrap:
    def __init__(self) -> None:
        self._program: str | None = None

    def check(self) -> None:
        if self._program:
            return
        program = shutil.which("bwrap")
        if program is None:
            raise UserError(
                "Scripts and tools need the bubblewrap sandbox, which is not installed.",
                "Install it, for example with: sudo apt install bubblewrap",
            )
        complaint = Capture(1000, 0)
        if collect(_start(program, ["true"], Reach(Path("/")), {}, b""), Capture(0, 0), complaint):
            raise UserError(
                f"The bubblewrap sandbox doesn't work here: {complaint.text().strip()}.",
                "Allow it to make user namespaces. On Ubuntu that takes an AppArmor profile: see docs/sandbox.md.",
            )
        self._program = program

    def start(
        self, command: Sequence[str], reach: Reach, env: Mapping[str, str], stdin: bytes | int = b""
    ) -> "subprocess.Popen[bytes]":
        self.check()
        assert self._program
        return _start(self._program, command, reach, env, stdin)

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        # The group holds the sandbox's first process, and the kernel ends the others with it.
        kill_group(process)


def _start(
    program: str, command: Sequence[str], reach: Reach, env: Mapping[str, str], stdin: bytes | int
) -> "subprocess.Popen[bytes]":
    with ExitStack() as cleanup:

        def in_memory(data: bytes) -> int:
            descriptor = os.memfd_create("nightdesk")
            cleanup.callback(os.close, descriptor)
            os.pwrite(descriptor, data, 0)
            return descriptor

        options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", *_mounts(reach)]
        options += ["--chdir", str(reach.workdir)]
        for name, value in (_environment(reach) | dict(env)).items():
            options += ["--setenv", name, value]
        passed = []
        if reach.network:
            passed.append(in_memory(no_unix_sockets()))
            options += ["--share-net", "--seccomp", str(passed[0])]
        # Options go through a file, so that secrets show in no process list.
        passed.append(in_memory(b"".join(os.fsencode(option) + b"\0" for option in options)))
        sandboxed = [program, "--args", str(passed[-1]), "--", *command]
        if stdin:
            passed.append(in_memory(stdin) if isinstance(stdin, bytes) else stdin)
        source = f"/proc/self/fd/{passed[-1]}" if stdin else os.devnull
        return spawn(["/bin/sh", "-c", _GUARD, source, *sandboxed], env={}, stdin=subprocess.PIPE, pass_fds=passed)


def _environment(reach: Reach) -> dict[str, str]:
    return {
        "LANG": "C.UTF-8",
        **{name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)},
        "PATH": os.pathsep.join(map(str, places.search_path())),
        "HOME": str(places.user_home()),
        "TMPDIR": _SCRATCH if reach.scratch else "/tmp",
        "XDG_CACHE_HOME": "/tmp/.cache",
    }


def _mounts(reach: Reach) -> Iterator[str]:
    yield from _system(reach.network)
    yield from ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")
    if reach.scratch:
        yield from ("--bind", str(reach.scratch), _SCRATCH)
    shown = (*reach.read, *reach.write)
    # A mount point can't be renamed, so a run can't swap out the folder around a guarded path.
    pinned = {
        parent
        for path in (*reach.read, *reach.hidden)
        for parent in path.parents
        if _deepest(parent, reach) in reach.write and parent not in shown
    }
    layers = {
        **dict.fromkeys((*reach.write, *pinned), "--bind"),
        **dict.fromkeys(reach.read, "--ro-bind"),
        **dict.fromkeys(reach.hidden, "--tmpfs"),
    }
    home = places.user_home()
    if len(home.parts) > 1 and home != Path("/tmp") and not any(inside(home, folder) for folder in shown):
        layers[home] = "--tmpfs"
    emptied = []
    for path, how in sorted(layers.items(), key=lambda layer: len(layer[0].parts)):
        if how != "--tmpfs":
            yield from (how, str(path), str(path))
        elif path.is_dir() or path == home:
            emptied.append(str(path))
            yield from (how, str(path))
        else:
            yield from ("--ro-bind", "/dev/null", str(path))
    visible = [*shown, *map(Path, _PROGRAMS)]
    for name, target in sorted(set(reach.links)):
        if not any(inside(name, folder) for folder in visible):
            visible.append(name)
            yield from ("--symlink", str(target), str(name))
    # Otherwise a write outside the grants would seem to work, and vanish.
    for folder in (*emptied, "/"):
        yield from ("--remount-ro", folder)


def _deepest(path: Path, reach: Reach) -> Path | None:
    around = [folder for folder in (*reach.hidden, *reach.read, *reach.write) if inside(path, folder)]
    return max(around, key=lambda folder: len(folder.parts), default=None)


@cache
def _system(network: bool) -> list[str]:
    options = []
    for folder in filter(os.path.exists, _PROGRAMS):
        options += (
            ["--symlink", os.readlink(folder), folder] if os.path.islink(folder) else ["--ro-bind", folder, folder]
        )
    for pattern in _ETC + _ETC_FOR_NETWORK if network else _ETC:
        for path in glob(f"/etc/{pattern}"):
            options += ["--ro-bind-try", path, path]
    return options
