"""SearXNG's results, infoboxes and instant answers as hits."""

import html
import re
from collections.abc import Iterator
from typing import Any

from searchweave import Hit

# Only inline tags are removed. Most text is not escaped, so `Vec<T>` or `<div>` may be real text.
INLINE_TAG = re.compile(r"</?(?:a|b|code|em|i|mark|p|span|strong|sub|sup|u)(?: [\w-]+=[^<>]*)?>")
LINE_BREAK = re.compile(r"<br ?/?>|</p>(?=<p)")
ENTITY = re.compile(r"&#?\w+;")


def to_hit(row: Any) -> Hit:
    authors, engines = row.get("author") or row.get("authors"), row.get("engines")
    names = [name for name in (authors if isinstance(authors, list) else [authors]) if isinstance(name, str)]
    extras = {"engines": sorted(engines or []), "doi": row.get("doi")}
    return Hit(
        url=row["url"],
        title=plain(row.get("title")),
        snippet=plain(row.get("content")),
        published=row.get("publishedDate"),
        author=plain(", ".join(names)) or None,
        extras={name: value for name, value in extras.items() if value},
    )


def answer_rows(body: Any) -> Iterator[dict[str, Any]]:
    """Instant answers and infoboxes in the shape of results. Some, such as a calculator's, have no URL."""
    for answer in body.get("answers") or []:
        match answer:
            case str(text):  # From an older instance.
                yield {"content": text}
            case {"answer": str(text)}:
                yield {"url": answer.get("url"), "content": text}
    for box in _objects(body.get("infoboxes")):
        links = [box.get("id"), *(link.get("url") for link in _objects(box.get("urls")))]
        facts = [f"{fact.get('label')}: {fact['value']}" for fact in _objects(box.get("attributes")) if "value" in fact]
        yield {
            "url": next((link for link in links if str(link).startswith(("http://", "https://"))), None),
            "title": box.get("infobox"),
            "content": " … ".join(str(text) for text in (box.get("content"), *facts) if text),
        }


def plain(markup: str | None) -> str:
    """Tags are removed before entities are decoded, so that `&lt;b&gt;` stays as text."""
    text = INLINE_TAG.sub("", LINE_BREAK.sub(" ", markup or ""))
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items or [] if isinstance(item, dict)]
