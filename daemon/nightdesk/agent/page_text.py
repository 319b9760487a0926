"""What a server sent, as text for a model. Only child processes load this module."""

from html.parser import HTMLParser
from typing import Any

from bs4.dammit import EncodingDetector, UnicodeDammit
from markdownify import markdownify

from nightdesk.system.text import detect


def decode_body(body: bytes, header_charset: str | None, *, is_html: bool = False) -> str:
    """Beautiful Soup follows a byte-order mark, or else takes the first of these encodings that the bytes fit.

    UTF-8 leads, since other text hardly ever fits it. A header is often only the server's default, so it comes late.
    """
    declared = EncodingDetector.find_declared_encoding(body, is_html)
    encodings = [name for name in ("utf-8", declared, header_charset, detect(body).encoding) if name]
    return UnicodeDammit(body, user_encodings=encodings, is_html=is_html).unicode_markup or ""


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
