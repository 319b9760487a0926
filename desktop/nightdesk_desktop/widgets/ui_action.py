"""Something the user can do, shown as a button or as an entry of a menu."""

from collections.abc import Callable
from typing import NamedTuple


class UiAction(NamedTuple):
    title: str
    icon: str
    do: Callable[[], object]
