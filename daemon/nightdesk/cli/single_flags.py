"""Refuses a flag that takes one value when it is given twice. argparse would keep the last without a word."""

import argparse
from typing import Any


def refuse_repeats(parser: argparse.ArgumentParser) -> None:
    """Applies to the arguments that are added afterwards. The parser then serves one command line."""
    parser.register("action", None, _SingleValue)
    parser.register("action", "store", _SingleValue)
    parser.register("action", argparse.BooleanOptionalAction, _SingleSwitch)


class _SingleValue(argparse.Action):
    _given = False

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, flag: str | None = None
    ) -> None:
        if flag and self._given:
            parser.error(f"{flag} is given twice, but takes one value. Give it once")
        self._given = True
        setattr(namespace, self.dest, values)


class _SingleSwitch(argparse.BooleanOptionalAction):
    _given_as: str | None = None

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, flag: str | None = None
    ) -> None:
        if self._given_as not in (None, flag):
            parser.error(f"{self._given_as} and {flag} disagree. Give one of them")
        self._given_as = flag
        super().__call__(parser, namespace, values, flag)
