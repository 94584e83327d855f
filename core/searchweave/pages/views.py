"""Choosing what a reply shows of a page."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from searchweave.contract.text import one_line
from searchweave.pages import listings
from searchweave.pages.finding import find
from searchweave.pages.fragments import Target, locate
from searchweave.pages.page import Excerpt, Page
from searchweave.pages.passages import Opening, Passages
from searchweave.pages.sources import IN_WHOLE, Source, sources_of

LONGEST_OPENING = 1000
MOST_ABSENT_WORDS = 12


class View(NamedTuple):
    """`query` and `find` exclude each other. They always see the whole page, and `find` also narrows the links."""

    kind: Literal["text", "full", "outline", "links", "image"] = "text"
    query: str = ""
    find: str = ""


class Shown(NamedTuple):
    """`notes` are about this view, unlike the page's own."""

    page: Page
    notes: list[str]


def show(page: Page, view: View, fragment: str = "", cursor_offset: int | None = None) -> Shown:
    """Takes time in proportion to the page, so it belongs in a thread. The result's `select` is quick."""
    if view == View("full"):
        page, fragment = page.whole(), fragment.removeprefix(IN_WHOLE)
    sources = sources_of(page)
    content = sources[0].places
    page = replace(page, frames=content.frames)
    if view.kind == "links":
        return Shown(listings.links(page, content, view.find), [])
    if view.kind == "outline":
        return Shown(listings.outline(page, content), left_out_notes(page))
    if view.find:
        return Shown(find(page, sources, view.find), [])
    # Until the text is known to have keys, a pointer cannot be told from a route, which stays in the address.
    if not fragment and content.syntax and "#/" in page.url:
        fragment = page.url.partition("#")[2]
    target = locate(fragment, sources) if fragment else Target(sources[0], 0)
    missing = [] if target else [f"#{one_line(fragment, 100)} was not found in the text"]
    if view.query:
        start = target.start if target and not target.source.is_outside else 0
        shown = _answer(page, sources, view.query, start if cursor_offset is None else None, cursor_offset or 0)
        return Shown(shown.page, missing + shown.notes)
    if not (target and fragment):
        return Shown(page, [*(f"{note}, so it is shown from its start" for note in missing), *left_out_notes(page)])
    return _opened(page, target, one_line(fragment, 100))


def left_out_notes(page: Page) -> list[str]:
    full = page.structure and page.structure.full
    if not (full and full.left_out_chars):
        return []
    return [f'{full.left_out_chars:,} characters outside the main content are left out; view="full" has them']


def _opened(page: Page, target: Target, fragment: str) -> Shown:
    """A page that fits comes whole, unless a range was asked for or the place is outside its content."""
    source, start, end = target
    notes = left_out_notes(page)
    if source.is_outside:
        page = replace(page.whole(), frames=source.places.frames)
        is_outside = source.span_at(start)
        notes = [f"#{fragment} is outside the main content, so this is from the full page"] if is_outside else []

    def select(max_chars: int) -> Excerpt:
        if not start or (len(page.text) <= max_chars and not (end or source.is_outside)):
            return page.read_from(0, max_chars, end)
        excerpt = page.read_from(start, max_chars, end)
        return excerpt._replace(extent=f"Starts at #{fragment}. {excerpt.extent}")

    return Shown(replace(page, select=select), notes)


def _answer(page: Page, sources: list[Source], query: str, opening: int | None, resume: int) -> Shown:
    """With no `opening` to show, reading goes on at `resume`."""
    passages = Passages(sources, query, keeps_link_targets=True)
    select = lru_cache(maxsize=4)(partial(_passages_of, page, passages, opening, resume))
    return Shown(replace(page, select=select), list(_query_notes(passages, is_from_start=opening == 0)))


def _passages_of(page: Page, passages: Passages, opening: int | None, resume: int, max_chars: int) -> Excerpt:
    max_chars, total = passages.room(max_chars), len(page.text)
    choice = passages.choose(max_chars, None if opening is None else Opening(opening, LONGEST_OPENING)).get(0)
    is_definition, outside = (choice.is_definition, choice.outside) if choice else (False, "")
    if opening is not None and not (is_definition and passages.is_answered):
        if total + len(outside) <= max_chars and outside:
            return Excerpt(page.text + outside, 0, None, "The main content, and passages from outside it.")
        if total + len(outside) <= max_chars:
            return page.read_from(0, max_chars)
        if not (choice and (is_definition or outside or len(choice.shown) > 1)):  # Any match is in the opening.
            return page.read_from(opening, max_chars)
    if not choice:
        return Excerpt("", 0, resume, f"No passage of {total:,} characters.")
    start = choice.shown[0].start if choice.shown else 0
    if choice.shown and (is_definition or opening is not None):
        resume = choice.shown[0].end % total  # If the lead ends the page, the cursor wraps round to the start.
    if is_definition and passages.is_answered:
        what = "The definition, from" if choice.best in passages.defining_spans else "The start of the definition, from"
    else:
        lead = "The definition and best" if is_definition else "Best" if opening is None else "The opening and best"
        what = f"{lead} passages of"
    return Excerpt(choice.content, start, resume, f"{what} {total:,} characters.")


def _query_notes(passages: Passages, is_from_start: bool) -> Iterator[str]:
    if not passages.has_match:
        yield "no passage matches the query" + (", so the page is shown from its start" if is_from_start else "")
    if absent := [passages.absent_name] if passages.absent_name else passages.absent_words:
        more = ", …" if len(absent) > MOST_ABSENT_WORDS else ""
        yield f"not on the page: {', '.join(absent[:MOST_ABSENT_WORDS])}{more}"
