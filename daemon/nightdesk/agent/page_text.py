"""A page's HTML as text for a model. Only child processes load this module."""

from html.parser import HTMLParser
from typing import Any

from markdownify import markdownify


def page_text(html: str, **style: Any) -> str:
    """Markdown, or the bare words if the tags nest too deeply for that, as many unclosed ones do."""
    try:
        return str(markdownify(html, escape_underscores=False, **style)).strip()
    except RecursionError:
        reader = _Words()
        reader.feed(html)
        reader.close()
        return " ".join(reader.words)


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.words: list[str] = []
        self._in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._in_code = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self.words += data.split()
