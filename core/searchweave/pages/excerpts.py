"""The best passages of many pages within one budget, for whatever reads more than one page to answer a query."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from searchweave.pages.page import Excerpt, Page
from searchweave.pages.passages import Choice, Opening, Passages
from searchweave.pages.selection import place_of
from searchweave.pages.sources import sources_of


class Located(NamedTuple):
    """`page` is a copy of the one at `position`, whose excerpt is its share of a budget for all the pages.

    `fragment` opens its best passage, and is empty at the top of the page.
    """

    position: int
    page: Page
    fragment: str
    is_definition: bool


def excerpts(
    pages: Sequence[Page], query: str, max_chars: int, *, opening_chars: int = 0, most_pages: int | None = None
) -> list[Located]:
    """The pages that give something, the best first. `opening_chars` of each page's start go before any passage.

    Links lose their targets, to leave more room. It takes time in proportion to the pages, so it belongs in a thread.
    """
    sources = [source for index, page in enumerate(pages) for source in sources_of(page, index)]
    passages = Passages(sources, query, keeps_link_targets=False, most_pages=most_pages)
    choose = lru_cache(maxsize=4)(partial(passages.choose, opening=Opening(0, opening_chars)))

    def select(index: int, budget: int) -> Excerpt:
        return _excerpt(pages[index], choose(budget).get(index))

    return [
        Located(index, replace(pages[index], select=partial(select, index)), _fragment(choice), choice.is_definition)
        for index, choice in (choose(max_chars).items() if passages.has_match else ())
    ]


def prepare(page: Page) -> None:
    """The part of `excerpts` that needs no other page, for a thread to do while the others are on their way."""
    page.places.describe(len(page.text))


def _excerpt(page: Page, choice: Choice | None) -> Excerpt:
    if not choice:
        return page.read_from(0, 0)
    after_best = next((run.end for run in choice.shown if run.start <= choice.best.start < run.end), 0)
    resume = 0 if choice.source.is_outside else after_best % len(page.text)
    start = choice.shown[0].start if choice.shown else 0
    return Excerpt(choice.content, start, resume, f"From {len(page.text):,} characters.")


def _fragment(choice: Choice) -> str:
    return place_of(choice.source, choice.best.start)[1] if choice.best.start or choice.source.is_outside else ""
