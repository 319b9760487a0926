"""Fetches and parses one feed. Only a child process loads this: the libraries are heavy, and the feed is untrusted."""

import asyncio
import hashlib
import io
import json
import sys
from typing import Any

import feedparser
import msgspec
from markdownify import markdownify

from nightdesk.agent.fetch import MAX_BYTES, download, own_host
from nightdesk.errors import UserError
from nightdesk.triggers.feeds import MOST_ITEMS, Ask, Fetched

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_TEXT_CHARACTERS = 4000


def fetch_feed(ask: Ask) -> Fetched:
    response, body = asyncio.run(download(ask.url, own_host(ask.url), ask.headers, public=True))
    if not response.is_success:
        return Fetched(ask.headers)
    headers = {condition: response.headers[name] for name, condition in _CONDITIONS.items() if name in response.headers}
    is_json = body.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] == b"{"
    items = _json_items(body) if is_json else _xml_items(body, response.headers.get("Content-Type", ""))
    return Fetched(headers, items[:MOST_ITEMS])


def _xml_items(body: bytes, kind: str) -> list[dict[str, str]]:
    # As a stream: given bytes that name a file, it would open that file.
    feed = feedparser.parse(io.BytesIO(body), response_headers={"content-type": kind})
    if not feed.get("version"):
        raise _not_a_feed()
    return [
        _item(e.get("id"), e.get("title"), e.get("link"), markdownify(e.get("summary", "")[:50_000]))
        for e in feed.entries
    ]


def _json_items(body: bytes) -> list[dict[str, str]]:
    try:
        return [
            _item(
                e.get("id"),
                e.get("title"),
                e.get("url"),
                e.get("content_text") or markdownify(str(e.get("content_html", ""))[:50_000]),
            )
            for e in json.loads(body)["items"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise _not_a_feed() from None


def _item(identity: Any, title: Any, link: Any, text: Any) -> dict[str, str]:
    item = {
        "title": str(title or "")[:500],
        "link": str(link)[:2000] if str(link).startswith(("http://", "https://")) else "",
        "text": str(text).strip()[:_TEXT_CHARACTERS],
    }
    name = str(identity or f"{link} {title}" if identity or link or title else text)
    item["id"] = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
    return {key: value.encode(errors="replace").decode() for key, value in item.items()}


def _not_a_feed() -> UserError:
    return UserError(f"It is not an RSS, Atom or JSON feed of at most {MAX_BYTES:,} bytes.", "Check the address.")


if __name__ == "__main__":
    try:
        fetched = fetch_feed(msgspec.json.decode(sys.stdin.buffer.read(), type=Ask))
    except UserError as error:
        fetched = Fetched({}, error=str(error))
    sys.stdout.buffer.write(msgspec.json.encode(fetched))
