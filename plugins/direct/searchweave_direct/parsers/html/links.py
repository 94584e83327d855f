"""A page's links: made absolute in the tree, and listed."""

import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urljoin

from searchweave_direct.parsers.html.tree import Element, text_of

MAX_LABEL_CHARS = 200
# The attribute that keeps the target of a link within the page.
FRAGMENT = "data-fragment"

_SCHEMES = ("http:", "https:", "ftp:", "mailto:")
_EMBEDDED = ("iframe", "frame", "video", "audio", "embed", "object")
_PLAIN_PATH = re.compile(r"(https?://[\w.-]+)?(/[\w%-][\w%.-]*)+/?", re.ASCII)
_PAGING = re.compile(r"\W*(next|prev(ious)?|[上下]一?[页頁章节節篇]|[次前][へのペ]\w{0,3})( \w+)?\W*", re.IGNORECASE)


def absolute(link: str, base: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link.strip())
    return ""


def resolve_links(page: Element, base: str, url: str) -> dict[str, str]:
    """Make each `href` absolute, or `#` if it leads to no other page. Returns the web links with their text."""
    here = url.partition("#")[0]
    origin = absolute("/", base)[:-1]
    links: dict[str, str] = {}

    @lru_cache(maxsize=4096)
    def resolved(path: str) -> str:
        # Most links need none of urljoin's slow work.
        if _PLAIN_PATH.fullmatch(path):
            return origin + path if path[0] == "/" else path
        return absolute(path, base.partition("#")[0])

    for link in page.iter("a", "area", "link", *_EMBEDDED):
        if (written := _target(link)) is None:
            continue
        path, mark, fragment = written.strip().partition("#")
        target = resolved(path)
        is_elsewhere = target != here or fragment.startswith(("/", "!"))
        target = target + mark + fragment if target.startswith(_SCHEMES) and is_elsewhere else "#"
        link.set("href", target)
        if fragment and not is_elsewhere:
            link.set(FRAGMENT, fragment)
        if target.startswith("http"):
            links[target] = _merged(links.get(target, ""), _label(link))
    return links


def _target(link: Element) -> str | None:
    target: str | None
    if link.tag in _EMBEDDED:
        target = link.get("src") or link.get("data") or link.xpath("string(source/@src)") or None
    else:
        target = link.get("href") if link.tag != "link" or link.get("rel") in ("next", "prev") else None
    return target


def _label(link: Element) -> str:
    if link.tag == "link":
        return str(link.get("rel"))
    text = text_of(link) if link.tag == "a" else ""
    if not any(map(str.isalnum, text)):
        text = " ".join(link.xpath("string((.//@aria-label | .//@alt | .//@title)[.!=''][1])").split()) or text
    return text[:MAX_LABEL_CHARS]


def _merged(known: str, label: str) -> str:
    """A link keeps its first text, and also says if it is the way to the next or previous page."""
    if not known or not label:
        return known or label
    title, paging = (label, known) if _PAGING.fullmatch(known) else (known, label)
    if not _PAGING.fullmatch(paging) or title.endswith(")"):
        return known
    return label if _PAGING.fullmatch(title) else f"{title} ({paging})"
