"""Cutting pages into passages, and ranking all of them together for a query by BM25."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from searchweave.pages.cutting import Span, cut
from searchweave.pages.markdown import Block, without_link_targets
from searchweave.pages.places import PageMap
from searchweave.pages.sources import Source
from searchweave.pages.words import Terms

SHORTEST_PASSAGE = 150
LONGEST_PASSAGE = 400
K1, B = 1.2, 0.75
# Passages are cut to much the same length, so a short one is more often a scrap than to the point.
B_OF_PASSAGES = 0.3
# An answer often stands next to the words of its question, so a match gains this share of its better neighbour's score.
NEIGHBOUR_WEIGHT = 0.25
# How many occurrences a word counts for when it is in a passage's headings, or in its page's title.
IN_HEADING, IN_TITLE = 1, 0.5
# Text outside a page's content counts for this much of its score.
OUTSIDE_WEIGHT = 0.5


class Passage(NamedTuple):
    """`whole` is larger than `span` for a piece of code: it takes in the whole block."""

    source: Source
    span: Span
    whole: Span


def bm25(counts: Sequence[Mapping[str, float]], lengths: Sequence[int], b: float = B) -> list[float]:
    """The score of each text of a collection, given its length and how often it has each of a query's terms."""
    holding = Counter(term for each in counts for term in each)
    rarity = {term: math.log(1 + (len(counts) - held + 0.5) / (held + 0.5)) for term, held in holding.items()}
    mean_length = max(sum(lengths), 1) / max(len(lengths), 1)
    return [
        sum(rarity[term] * count / (count + K1 * (1 - b + b * length / mean_length)) for term, count in each.items())
        if each
        else 0
        for each, length in zip(counts, lengths, strict=True)
    ]


class Ranking:
    """`best_first` has the passages that match, and `absent_words` the query's words that none of them has."""

    def __init__(self, sources: Sequence[Source], query: str) -> None:
        self._terms = terms = Terms(query)
        self._count_in_label = cache(terms.count)
        self._by_title = len({source.index for source in sources}) > 1
        passages = [passage for source in sources for passage in _without_scraps(_passages(source))]
        own, lengths = [], []
        for source, span, _ in passages:
            text = source.places.with_prose(without_link_targets, span)
            own.append(terms.count(text))
            lengths.append(len(text))
        counts = [self._with_labels(*each) for each in zip(passages, own, strict=True)]
        scores = _with_neighbours(passages, bm25(counts, lengths, B_OF_PASSAGES))
        in_content = {
            term for each, found in zip(passages, own, strict=True) if not each.source.is_outside for term in found
        }
        # Menus share a word with most queries, so outside text must match well, or have a word that the content lacks.
        least = max(scores, default=0) / 2
        ranked = [
            (score * OUTSIDE_WEIGHT if passage.source.is_outside else score, passage)
            for passage, found, score in zip(passages, own, scores, strict=True)
            if score and (not passage.source.is_outside or (found and score >= least) or found.keys() - in_content)
        ]
        self.best_first = [passage for _, passage in sorted(ranked, key=lambda each: -each[0])]
        self.absent_words = terms.absent_from({term for found in own for term in found})

    def best_part(self, places: PageMap, span: Span, longest: int) -> Span:
        pieces = list(_pieces(places, span, longest))
        counts = [self._terms.count(places.text[start:end]) for start, end in pieces]
        scores = bm25(counts, [end - start for start, end in pieces])
        return pieces[scores.index(max(scores))]

    def _with_labels(self, passage: Passage, own: Counter[str]) -> Mapping[str, float]:
        counts: dict[str, float] = dict(own)
        for term in self._count_in_label(" ".join(passage.source.places.path_at(passage.span.start))):
            counts[term] = counts.get(term, 0) + IN_HEADING
        for term in self._count_in_label(passage.source.title) if counts and self._by_title else ():
            counts[term] = counts.get(term, 0) + IN_TITLE
        return counts


def _with_neighbours(passages: Sequence[Passage], scores: Sequence[float]) -> list[float]:
    def of_neighbour(at: int, other: int) -> float:
        return scores[other] if 0 <= other < len(scores) and passages[other].source is passages[at].source else 0

    return [
        score and score + NEIGHBOUR_WEIGHT * max(of_neighbour(at, at - 1), of_neighbour(at, at + 1))
        for at, score in enumerate(scores)
    ]


def _without_scraps(passages: Iterator[Passage]) -> list[Passage]:
    """The short end of a section joins the passage before it. Alone, it would match by its headings and say nothing."""
    joined: list[Passage] = []
    for source, span, whole in passages:
        places = source.places
        is_scrap = span.end - span.start < SHORTEST_PASSAGE // 2 and joined and joined[-1].span.end == span.start
        if is_scrap and not places.is_place(span.start) and places.block_at(span.start).kind == "text":
            _, before, whole_before = joined.pop()
            span, whole = Span(before.start, span.end), Span(whole_before.start, span.end)
        joined.append(Passage(source, span, whole))
    return joined


def _passages(source: Source) -> Iterator[Passage]:
    """They cover the source. A short one joins the next, unless a new section or a table's row begins there."""
    places = source.places
    section_starts = {place.offset for place in places.places}
    for start, end in source.spans:
        last = Block(0, 0, "heading")
        for block in places.blocks_in(start, end):
            is_new = block.start in section_starts or "row" in (block.kind, last.kind)
            if start < block.start and is_new and last.kind not in ("heading", "header"):
                yield Passage(source, Span(start, block.start), Span(start, block.start))
                start = block.start
            block_start, span = start, Span(block.start, block.end)
            for piece in [span] if block.kind in ("header", "row") else _pieces(places, span, LONGEST_PASSAGE):
                ends_long_code = block.kind == "code" and piece.end == block.end and start > block_start
                if (
                    piece.end == end
                    or ends_long_code
                    or (piece.end - start >= SHORTEST_PASSAGE and block.kind != "header")
                ):
                    span = Span(start, piece.end)
                    yield Passage(source, span, Span(block_start, block.end) if block.kind == "code" else span)
                    start = piece.end
            last = block if block.end - block.start > 2 else last  # A blank line after a heading changes nothing.


def _pieces(places: PageMap, span: Span, longest: int) -> Iterator[Span]:
    start = span.start
    while span.end - start > longest:
        end = start + cut(places.text[start : start + longest], start, places.frames)
        yield Span(start, end)
        start = end
    yield Span(start, span.end)
