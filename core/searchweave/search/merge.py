"""Merging ranked lists into one. The result depends on the order of the lists, never on who answered first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from searchweave.contract.models import Hit
from searchweave.pages.page import Page
from searchweave.search.identity import page_key

RRF_K = 60


@dataclass
class Result:
    """One page, with every hit for it and its rank at each provider.

    `queries` are the indexes of those that found it. It is listed under `query`, where its `position` is best.
    `page` is the text that a reply shows under it, if any.
    """

    hits: list[tuple[str, Hit]] = field(default_factory=list)
    ranks: dict[str, int] = field(default_factory=dict)
    queries: list[int] = field(default_factory=list)
    query: int = 0
    position: int = 0
    page: Page | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def url(self) -> str:
        """The plainest spelling that a provider returned."""
        if len(self.hits) == 1:
            return self.hits[0][1].url
        return min(
            (hit.url for _, hit in self.hits), key=lambda url: (not url.startswith("https"), len(url.rstrip("/")))
        )

    def fullest(self, name: str, provider: str | None = None) -> str:
        fullest = ""
        for source, hit in self.hits:
            if provider in (None, source) and len((text := getattr(hit, name) or "").strip()) > len(fullest.strip()):
                fullest = text
        return fullest

    def first(self, name: str, provider: str | None = None) -> Any:
        for source, hit in self.hits:
            if provider in (None, source) and (value := getattr(hit, name)):
                return value
        return None


def merge(
    lists: Mapping[str, Sequence[Hit]], weights: Mapping[str, float], *, dedupe: bool = True, by_rank: bool = True
) -> list[Result]:
    """Pages that more providers found come first, then reciprocal-rank fusion. A provider has one vote a page."""
    if not dedupe:
        return [Result([(name, hit)], {name: rank}) for name in lists for rank, hit in enumerate(lists[name], 1)]
    pages = defaultdict[str, Result](Result)
    for provider, hits in lists.items():
        rank = 0
        for hit in hits:
            page = pages[page_key(hit.url)]
            page.hits.append((provider, hit))
            if provider not in page.ranks:
                rank += 1
                page.ranks[provider] = rank

    def standing(page: Result) -> tuple[float, float]:
        votes = fused = 0.0
        for provider, rank in page.ranks.items():
            votes += weights[provider]
            fused += weights[provider] / (RRF_K + rank)
        return -round(votes, 9), -round(fused, 12)  # Rounded, so that equal sums tie whatever their order.

    return sorted(pages.values(), key=standing) if by_rank else list(pages.values())


def combine(lists: Sequence[Sequence[Result]], dedupe: bool = True) -> list[Result]:
    """Several queries' results as one list, in order of position, with each page once."""
    placed = sorted((position, query) for query, results in enumerate(lists) for position in range(len(results)))
    pages: dict[object, Result] = {}
    for position, query in placed:
        result = lists[query][position]
        page = pages.setdefault(page_key(result.url) if dedupe and len(lists) > 1 else (query, position), result)
        page.queries = sorted([*page.queries, query])
        if page is result:
            page.query, page.position = query, position
        else:
            page.hits += result.hits
            page.ranks |= {name: min(rank, page.ranks.get(name, rank)) for name, rank in result.ranks.items()}
    return list(pages.values())
