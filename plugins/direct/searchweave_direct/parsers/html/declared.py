"""What a page's metadata and address say about it."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from searchweave_direct.parsers.html.tree import Element

_DECLARED_TYPES = [
    re.compile(rf'({types})("|$)', re.MULTILINE)
    for types in (
        "^article|Article|BlogPosting",
        "NewsArticle",
        "^product|Product",
        "DiscussionForumPosting|QAPage",
        "ItemList|CollectionPage",
    )
]
_PATHS = [
    re.compile(rf"\b({words})\b")
    for words in (
        r"blogs?|news|articles?|posts?|20\d\d",
        "products?|p|dp|itm|item",
        "forums?|threads?|t|topic|questions|community|discussions?",
        "collections?|category|categories|c|tags?|shop",
        "docs?|documentation|reference|manual|api|wiki",
    )
]
_META_NAME = re.compile(r"publish(ed)?[-_.]?(time|date|at)|date[-_.]?published|pub[-_]?date|issued|^(dc\.)?date$")
_IN_JSON = re.compile(r'"datePublished"\s*:\s*"([^"]*)')
# 2019-03-04, March 4, 2019 or 4 March 2019. Content systems write the year 1 or 1970 for a date that they lack.
_DAY = re.compile(r"(?!1970)[12]\d{3}([-/.])\d\d?\1\d\d?|([A-Z][a-z]{2,8}\.? \d\d?,|\d\d? [A-Z][a-z]{2,8}) [12]\d{3}")


class Declared(NamedTuple):
    """`published` is the day of an article, if it gives one. `hints` are for the scorer."""

    title: str
    article: bool
    news: bool
    published: str
    hints: tuple[float, ...]


def declared_by(page: Element, url: str) -> Declared:
    paths = "//meta[@property='og:type']/@content | //@itemtype | //script[@type='application/ld+json']/text()"
    types, address = "\n".join(page.xpath(paths)), urlsplit(url)
    article, news, *others = (bool(pattern.search(types)) for pattern in _DECLARED_TYPES)
    places = (bool(pattern.search(f"{address.netloc.partition('.')[0]} {address.path}")) for pattern in _PATHS)
    hints = (*others, *places, len([step for step in address.path.split("/") if step]))
    return Declared(_title(page), article, news, _published(page) if article else "", hints)


def _title(page: Element) -> str:
    paths = ("//title[not(ancestor::svg)]", "//meta[@property='og:title']/@content", "//h1")
    return next(filter(None, (" ".join(page.xpath(f"string({path})").split()) for path in paths)), "")


def _published(page: Element) -> str:
    stated = []
    for meta in page.iter("meta"):
        if _META_NAME.search((meta.get("property") or meta.get("name") or meta.get("itemprop", "")).lower()):
            stated.append(meta.get("content", ""))
    stated += _IN_JSON.findall("".join(page.xpath("//script[@type='application/ld+json']/text()")))
    stated += page.xpath("//time[@itemprop='datePublished' or @pubdate]/@datetime")
    return next((day[0] for text in stated if (day := _DAY.search(text))), "")
