"""Shows characters that would otherwise hide, or pass for a space."""

import re

# Python calls these printable, but they draw nothing: joiners, fillers and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\ufe00-\ufe0e\U000e0100-\U000e01ef]")


def visible(text: str) -> str:
    return "".join(
        c if (c.isprintable() and not _BLANK.match(c)) or c in "\n\t" else c.encode("unicode_escape").decode()
        for c in text
    )
