"""Choosing what a reply shows of a page."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from searchweave.contract.text import one_line
from searchweave.pages import listings
from searchweave.pages.fragments import locate
from searchweave.pages.page import Excerpt, Page
from searchweave.pages.passages import Passages
from searchweave.pages.places import PageMap
from searchweave.pages.ranking import Ranking

MOST_ABSENT_WORDS = 12


class View(NamedTuple):
    """At most one of the three differs from its default."""

    kind: Literal["text", "outline", "links"] = "text"
    query: str = ""
    find: str = ""


class Shown(NamedTuple):
    """`notes` are about this view, unlike the page's own."""

    page: Page
    notes: list[str]


def show(page: Page, view: View, fragment: str = "", cursor_offset: int | None = None) -> Shown:
    """Takes time in proportion to the page, so it belongs in a thread. The result's `select` is quick."""
    places = PageMap(page.text, page.structure)
    if view.find:
        return Shown(listings.matches(page, places, view.find), [])
    if view.kind != "text":
        return Shown(listings.outline(page, places) if view.kind == "outline" else listings.links(page, places), [])
    start = locate(fragment, places) if fragment else 0
    notes = [] if start is not None else [f"#{one_line(fragment, 100)} was not found in the text"]
    if view.query:
        opening = (start or 0) if cursor_offset is None else None
        passages = Passages(page, places, view.query, opening, cursor_offset or 0)
        notes += _query_notes(passages.ranking, is_from_start=opening == 0)
        return Shown(replace(page, select=lru_cache(maxsize=4)(passages.select)), notes)

    def from_fragment(max_chars: int) -> Excerpt:
        if not start or len(page.text) <= max_chars:
            return page.read_from(0, max_chars)
        excerpt = page.read_from(start, max_chars)
        return excerpt._replace(extent=f"Starts at #{one_line(fragment, 100)}. {excerpt.extent}")

    return Shown(replace(page, select=from_fragment), [f"{note}, so it is shown from its start" for note in notes])


def _query_notes(ranking: Ranking, is_from_start: bool) -> Iterator[str]:
    if not ranking.best_first:
        yield "no passage matches the query" + (", so the page is shown from its start" if is_from_start else "")
    if absent := ranking.absent_words:
        more = ", …" if len(absent) > MOST_ABSENT_WORDS else ""
        yield f"not on the page: {', '.join(absent[:MOST_ABSENT_WORDS])}{more}"
