import json
import random

from nightdesk.cli import console
from nightdesk.system.capture import Capture, Redactor


class Chunks:
    def __init__(self, data, rng):
        self._data, self._rng = data, rng

    def read1(self, _):
        size = self._rng.randint(1, 7)
        chunk, self._data = self._data[:size], self._data[size:]
        return chunk


def test_secrets_are_redacted_wherever_the_chunks_are_cut():
    rng, redactor = random.Random(4), Redactor(["abab", "ababcc", "ccab"])
    for _ in range(2000):
        data = "".join(rng.choices(["ab", "cc", "a", " "], k=12)).encode()
        echoed = []
        capture = Capture(1000, 0, redactor, echoed.append)
        capture.drain(Chunks(data, rng))
        assert capture.text().encode() == b"".join(echoed) == redactor.data(data)
        assert "abab" not in capture.text()


def test_the_head_and_tail_are_kept_with_a_note():
    capture = Capture(3, 2)
    capture.drain(Chunks(b"0123456789", random.Random(5)))
    assert capture.text() == "012\n[5 bytes left out]\n89"


def test_a_secret_is_redacted_inside_json_too():
    secret = 'pass"word\\'
    assert json.loads(Redactor([secret]).text(json.dumps([secret]))) == ["[redacted]"]


def test_no_control_character_reaches_the_terminal_by_any_way(capsys):
    text = "\x1b]0;title\x07\r\x9b\u202e"
    for show in (console.print_text, console.remark, console.print_json):
        show(text)
        assert "".join(capsys.readouterr()).removesuffix("\n").isprintable()
