"""What every back end must do. It needs no daemon and no fixture of ours, so it runs on all three systems."""

import socket
import sys
import time
from pathlib import Path

import pytest

from nightdesk.protocol.problems import Problem
from nightdesk.sandbox import places, seatbelt
from nightdesk.sandbox.choice import system_sandbox
from nightdesk.sandbox.proof import ProvenSandbox
from nightdesk.sandbox.reach import Reach
from nightdesk.sandbox.unconfined import Unconfined
from nightdesk.system.capture import Capture, collect


@pytest.fixture
def root(tmp_path):
    for name in ("work/.git/hooks/a", "work/private/a", "readable/a", "outside/a"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    return places.real(tmp_path)


def start(root, code, stdin=b"", **options):
    parts = [(path, places.real(path)) for path in places.python_parts()]
    read = (root / "readable", root / "work/.git/hooks", *(target for _, target in parts))
    links = tuple(pair for pair in parts if pair[0] != pair[1])
    reach = Reach(root / "work", read, (root / "work",), (root / "work/private",), links, **options)
    return system_sandbox().start([sys.executable, "-I", "-S", "-c", code], reach, {"GIVEN": "yes"}, stdin)


def finish(process):
    out = Capture(10_000, 0)
    return collect(process, out, Capture(0, 0)), out.text().strip()


def test_this_systems_back_end_passes_its_self_test():
    assert system_sandbox().check() is None


def test_a_back_end_that_confines_nothing_fails_the_self_test():
    class Leaky(Unconfined, ProvenSandbox):
        remedy = "Mend it."
        check = ProvenSandbox.check

    with pytest.raises(Problem, match=r"connection worked, a forbidden read worked, a forbidden write worked.*Mend it"):
        Leaky().check()


@pytest.mark.parametrize(
    ("action", "works"),
    [
        ("open('new', 'w')", True),
        ("open('../readable/a')", True),
        ("open('../readable/a', 'a')", False),
        ("open('../outside/a')", False),
        ("open('../outside/b', 'w')", False),
        ("open('private/a')", False),
        ("open('.git/hooks/a')", True),
        ("open('.git/hooks/a', 'a')", False),
    ],
)
def test_only_what_is_granted_is_reached(root, action, works):
    assert finish(start(root, f"print('began'); {action}")) == (0 if works else 1, "began")


def test_it_gets_its_input_and_variables_and_no_others(root, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", "DECOY")
    code = "import os; print(input(), os.environ['GIVEN'], 'PROVIDER_KEY' in os.environ)"
    assert finish(start(root, code, b"hello\n")) == (0, "hello yes False")


def test_there_is_no_network(root):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert finish(
            start(root, f"import socket; print('began'); socket.create_connection({listener.getsockname()}, 2)")
        ) == (1, "began")


def test_a_kill_ends_its_children_too(root):
    child = "import time\nwhile True: open('beat', 'a').write('x'); time.sleep(0.02)"
    process = start(root, f"import subprocess, sys; subprocess.run([sys.executable, '-I', '-S', '-c', {child!r}])")
    beat, deadline = root / "work" / "beat", time.monotonic() + 60
    while not beat.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    system_sandbox().kill(process)
    finish(process)
    size = beat.stat().st_size
    time.sleep(0.3)
    assert beat.stat().st_size == size


def test_the_seatbelt_profile_denies_by_default_and_never_holds_a_path():
    odd = Path('/a "b") (allow default')
    text, parameters = seatbelt.profile(Reach(odd, (odd / ".git/hooks",), (odd,)), Path("/t"))
    assert text.startswith("(version 1)\n(deny default)")
    assert "allow default" not in text
    assert not any(word in text for word in ("network-outbound", "SecurityServer", "appleevent"))
    assert [parameter.partition("=")[2] for parameter in parameters[-3:]] == [
        str(odd / name) for name in ("", ".git/hooks", ".git")
    ]
    assert "network-outbound" in seatbelt.profile(Reach(odd, network=True), Path("/t"))[0]
