"""Job ids, which are folder names on every system."""

import re
import unicodedata
from collections.abc import Callable
from itertools import count

from nightdesk.system.paths import LONGEST_NAME, is_valid_name

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def is_valid_id(text: str) -> bool:
    return is_valid_name(text)


def free_id(name: str, taken: Callable[[str], bool]) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    stem = "-".join(re.findall(r"[a-z0-9]+", re.sub("['’]", "", letters))) or "job"
    if _RESERVED_ON_WINDOWS.fullmatch(stem):
        stem += "-job"
    suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
    return next(
        candidate
        for suffix in suffixes
        if not taken(candidate := stem[: LONGEST_NAME - len(suffix)].rstrip("-") + suffix)
    )


def name_from(text: str) -> str:
    """A name for a job that was given none: the first few words of what it does."""
    line = " ".join(text.strip().partition("\n")[0].split())
    return line.rstrip(".") if len(line) <= 48 else line[:48].rsplit(" ", 1)[0].rstrip(",;:") + "…"
