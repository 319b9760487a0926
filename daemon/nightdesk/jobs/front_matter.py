"""The settings between a CRON.md's two `---` lines: read with their places, changed in place."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from nightdesk.protocol.job_fields import Typed
from nightdesk.protocol.problems import Problem

# People leave these values unquoted though YAML reads *, @, ": " and " #12" as syntax. A stand-in of the same
# length hides the character from YAML, so every position stays true.
_STAND_INS = {"*": "\U0010fffa", "@": "\U0010fffb", ":": "\U0010fffc", "#": "\U0010fffd"}
_SYNTAX = re.compile(r"[*@:]|#(?=\d)")
_UNMASK = str.maketrans({stand_in: character for character, stand_in in _STAND_INS.items()})
_LOOSE_VALUE = re.compile(
    r"""^( *(?:schedule|name|description|command|monitor_command) *:[ \t]+)([^\s"'|>\[{&!#].*)""", re.MULTILINE
)


class LineError(Problem):
    """A mistake at a line of the front matter, counted from 0."""

    def __init__(self, line: int, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.line = line


class Setting(NamedTuple):
    value: Typed
    line: int
    indent: int
    start: int
    end: int
    """From the key's first character to past the value's last."""


def read_settings(text: str, *, positions: bool = False) -> dict[str, Setting]:
    """Every scalar stays text, as typed: YAML would turn `no` into false and 12:30 into 750."""
    # libyaml is ten times as quick, but only the Python parser's positions count characters.
    events = yaml.parse(_masked(text), yaml.BaseLoader if positions else yaml.CBaseLoader)
    try:
        return _document(_without_aliases_or_tags(events))
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "scanning" in (error.context or "") else error.problem_mark
        raise LineError(
            mark.line if mark else 0,
            f"This is not valid YAML ({error.problem}).",
            'Write "key: value", indent with spaces, and put quotes around a value with special signs.',
        ) from None
    except yaml.YAMLError:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]", text)
        line = text.count("\n", 0, control.start() if control else 0)
        raise LineError(line, "There is a control character here.", "Remove it.") from None


def change_setting(text: str, name: str, value: Typed | None, newline: str) -> str:
    """None removes the key. Comments stay, also those inside the value that is replaced."""
    settings = read_settings(text, positions=True)
    indent = " " * next(iter(settings.values())).indent if settings else ""
    written = "" if value is None else _write(name, value).replace("\n", newline + indent)
    if name not in settings:
        return text + (indent + written + newline if written else "")
    old = settings[name]
    end = old.start + len(text[old.start : old.end].rstrip())
    line_end = text.index("\n", end) + 1
    comments = _comments(text[old.start : end])
    trailing = text[end:line_end].rstrip("\r\n")
    if trailing.strip() and (not written or "\n" in written):
        comments, trailing = [*comments, trailing.strip()], ""
    lines = [*comments, *([written + trailing] if written else [])]
    return text[: old.start - len(indent)] + "".join(indent + line + newline for line in lines) + text[line_end:]


def _without_aliases_or_tags(events: Iterator[Any]) -> Iterator[Any]:
    for event in events:
        if isinstance(event, yaml.AliasEvent) or getattr(event, "anchor", None) or getattr(event, "tag", None):
            remedy = "Put quotes around a value that starts with *, & or !."
            raise LineError(event.start_mark.line, "YAML aliases and tags are not allowed.", remedy)
        if not isinstance(event, yaml.StreamStartEvent | yaml.DocumentStartEvent | yaml.DocumentEndEvent):
            yield event


def _document(events: Iterator[Any]) -> dict[str, Setting]:
    first = next(events)
    if isinstance(first, yaml.StreamEndEvent):
        return {}
    if not isinstance(first, yaml.MappingStartEvent):
        raise LineError(first.start_mark.line, "This is not a setting.", 'Write "key: value", with the space.')
    settings: dict[str, Setting] = {}
    while not isinstance(key := next(events), yaml.MappingEndEvent):
        name, mark = _scalar(key), key.start_mark
        if name in settings:
            raise LineError(mark.line, f'"{name}" is set twice.', "Keep one of them.")
        value, end = _value(events)
        settings[name] = Setting(value, mark.line, mark.column, mark.index, end)
    if not isinstance(extra := next(events), yaml.StreamEndEvent):
        raise LineError(extra.start_mark.line, "A second document starts here.", "Remove the line.")
    return settings


def _value(events: Iterator[Any]) -> tuple[Typed, int]:
    first = next(events)
    items: list[str] = []
    end = _end(first)
    if isinstance(first, yaml.ScalarEvent):
        empty = not first.style and first.value.lower() == "null"
        return "" if empty else _scalar(first), end
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            end = _end(event) if first.flow_style else end
            break
        items.append(_scalar(event))
        end = _end(event)
    if isinstance(first, yaml.SequenceStartEvent):
        return items, end
    pairs = dict(zip(items[::2], items[1::2], strict=True))
    if 2 * len(pairs) < len(items):
        raise LineError(first.start_mark.line, "A name is set twice here.", "Keep one of them.")
    return pairs, end


def _end(piece: Any) -> int:
    return int(piece.end_mark.index)


def _scalar(event: Any) -> str:
    if not isinstance(event, yaml.ScalarEvent):
        raise LineError(event.start_mark.line, "This value is nested too deeply.", "If it is text, put it in quotes.")
    return str(event.value).translate(_UNMASK)


def _masked(text: str) -> str:
    return _LOOSE_VALUE.sub(lambda line: line[1] + _SYNTAX.sub(lambda sign: _STAND_INS[sign[0]], line[2]), text)


def _comments(setting: str) -> list[str]:
    """A # outside every scalar starts a comment, and so does one on the first line of a block."""
    between, position = [], 0
    tokens: Iterator[Any] = yaml.scan(_masked(setting), yaml.BaseLoader)
    for token in tokens:
        start, end = token.start_mark.index, _end(token)
        if isinstance(token, yaml.ScalarToken):
            between += [
                setting[position:start],
                setting[start:].partition("\n")[0] if token.style in ("|", ">") else "",
            ]
            position = end
    return re.findall(r"#[^\r\n]*", "\n".join([*between, setting[position:]]))


def _write(name: str, value: Typed) -> str:
    if isinstance(value, dict):
        return f"{name}:" + "".join(f"\n  {_quoted(key)}: {_quoted(item)}" for key, item in value.items())
    if isinstance(value, list):
        return f"{name}:" + "".join(f"\n  - {_quoted(item)}" for item in value)
    if "\n" in value.strip("\n"):
        ending = "\n" if value.endswith("\n") else ""
        body = "".join(f"\n  {line}" for line in value.removesuffix("\n").split("\n"))
        block = f"{name}: |{'' if ending else '-'}{body}"
        if _reads_as(block, value) and value == value.rstrip() + ending:
            return block
    return f"{name}: {_quoted(value)}"


def _quoted(text: str) -> str:
    if text.isprintable() and _reads_as(f"key: {text}", text):
        return text
    if text.isprintable() and '"' in text:
        return "'" + text.replace("'", "''") + "'"
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(text, ensure_ascii=False))


def _reads_as(setting: str, value: str) -> bool:
    try:
        return [found.value for found in read_settings(setting + "\n").values()] == [value]
    except LineError:
        return False
