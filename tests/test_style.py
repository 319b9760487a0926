"""Rules of our style that ruff can't check."""

import ast
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
GIVE_A_BOOLEAN = {"all", "any", "bool", "endswith", "exists", "isdir", "isfile", "isinstance", "startswith"}
GIVE_A_COUNT = {"int", "len", "max", "min", "round", "sum"}
NAMES_OF_COUNTS = ("columns", "count", "depth", "edge", "indent", "length", "size", "width")


@cache
def source_nodes():
    paths = sorted(path for folder in ("daemon", "desktop") for path in (ROOT / folder).rglob("*.py"))
    return [(path, node) for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]


def place(path, node):
    return f"{path.relative_to(ROOT).as_posix()}:{node.lineno}"


def last_name(node):
    """`late`, for each of `late`, `run.late` and `run.late()`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Name):
        return node.id
    return ""


def is_list_or_string(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str | bytes)
    return isinstance(node, ast.List | ast.ListComp | ast.Tuple | ast.JoinedStr)


def is_boolean(node):
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    if isinstance(node, ast.Call):
        return last_name(node) in GIVE_A_BOOLEAN
    return isinstance(node, ast.Compare)


def is_count(node):
    """A name doesn't show its type, so it passes for a count only if it is named like one."""
    if isinstance(node, ast.Constant | ast.BinOp):
        return True
    return last_name(node) in GIVE_A_COUNT or last_name(node).lower().endswith(NAMES_OF_COUNTS)


def multiplies_by_a_boolean(node):
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Mult):
        return False
    for value, factor in ((node.left, node.right), (node.right, node.left)):
        if is_boolean(factor) or (is_list_or_string(value) and not is_count(factor)):
            return True
    return False


def is_ternary_statement(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.IfExp)


def test_nothing_is_multiplied_by_a_boolean():
    found = [place(path, node) for path, node in source_nodes() if multiplies_by_a_boolean(node)]
    assert not found, "Write a plain `if`, or name the factor as a count:\n" + "\n".join(found)


def test_no_ternary_is_a_statement():
    found = [place(path, node) for path, node in source_nodes() if is_ternary_statement(node)]
    assert not found, "Write a plain `if`:\n" + "\n".join(found)


def test_no_class_name_is_defined_twice():
    places = defaultdict(list)
    for path, node in source_nodes():
        if isinstance(node, ast.ClassDef):
            places[node.name].append(place(path, node))
    found = [f"{name}: {', '.join(where)}" for name, where in places.items() if len(where) > 1]
    assert not found, "Give each name one meaning:\n" + "\n".join(found)


@pytest.mark.parametrize(
    "code", ['["late"] * run.late', 'f"{n} times" * (n > 1)', "words * bool(n)", '(not read) * "*"', '"s" * on["many"]']
)
def test_a_boolean_factor_is_noticed(code):
    assert multiplies_by_a_boolean(ast.parse(code).body[0].value)


@pytest.mark.parametrize("code", ['" " * width', '["*"] * len(fields)', '"-" * 3', '" " * (a - b)', "hour * HOUR"])
def test_a_count_is_a_fine_factor(code):
    assert not multiplies_by_a_boolean(ast.parse(code).body[0].value)
