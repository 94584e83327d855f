"""The day on which a page says that it was published."""

import re

from searchweave_direct.parsers.html.tree import Element

_META_NAME = re.compile(r"publish(ed)?[-_.]?(time|date|at)|date[-_.]?published|pub[-_]?date|issued|^(dc\.)?date$")
_IN_JSON = re.compile(r'"datePublished"\s*:\s*"([^"]*)')
# 2019-03-04, March 4, 2019 or 4 March 2019. Content systems write the year 1 or 1970 for a date that they lack.
_DAY = re.compile(r"(?!1970)[12]\d{3}([-/.])\d\d?\1\d\d?|([A-Z][a-z]{2,8}\.? \d\d?,|\d\d? [A-Z][a-z]{2,8}) [12]\d{3}")


def published(page: Element) -> str:
    """As its metadata has it, or "" if that has none."""
    stated = []
    for meta in page.iter("meta"):
        if _META_NAME.search((meta.get("property") or meta.get("name") or meta.get("itemprop", "")).lower()):
            stated.append(meta.get("content", ""))
    stated += _IN_JSON.findall("".join(page.xpath("//script[@type='application/ld+json']/text()")))
    stated += page.xpath("//time[@itemprop='datePublished' or @pubdate]/@datetime")
    return next((day[0] for text in stated if (day := _DAY.search(text))), "")
