"""Answering a query about a page: a lead, then the passages that match best, each marked with its place."""

from bisect import bisect_right
from itertools import islice

from searchweave.pages.definitions import definition_of
from searchweave.pages.page import Excerpt, Page
from searchweave.pages.places import PageMap
from searchweave.pages.ranking import Ranking, Span, cut

LONGEST_OPENING = 1000
# Room is left for this much of a passage, or the search for one that fits ends.
LEAST_ROOM = 40
MOST_MISFITS = 200


class Passages:
    """A page is ranked once, and can then be cut to any size in time that depends on that size alone.

    The lead is the definition if the query is a name, and otherwise the opening, at `opening`. With none, reading
    goes on at `resume`.
    """

    def __init__(self, page: Page, places: PageMap, query: str, opening: int | None, resume: int = 0) -> None:
        self._page, self._places, self._opening, self._resume = page, places, opening, resume
        self.ranking = Ranking(places, query)
        start = definition_of(query, places)
        self._definition = None if start is None else Span(start, places.section_end(start))
        places.describe(len(page.text))  # This builds the index of lines here, off the event loop.

    def select(self, max_chars: int) -> Excerpt:
        page, opening = self._page, self._opening
        if opening is not None and len(page.text) <= max_chars:
            return page.read_from(0, max_chars)
        lead = self._lead(max_chars)
        others = self._best(lead, max_chars)
        if opening is not None and not (others or (self._definition and lead)):  # Any match is in the opening.
            return page.read_from(opening, max_chars)
        runs = _joined(
            [*filter(None, [lead]), *sorted(others, key=lambda span: (bool(lead and span.start != lead.end), span))]
        )
        content = "".join(self._marker(run.start, max_chars) + page.text[run.start : run.end] for run in runs)
        resume = runs[0].end if lead else self._resume
        led_by = "" if not lead else "The definition and " if self._definition else "The opening and "
        extent = f"{led_by}best passages of {len(page.text):,} characters.".capitalize()
        return Excerpt(
            content.lstrip("\n") if runs and runs[0].start else content,
            runs[0].start if runs else 0,
            resume if resume < len(page.text) else 0,
            extent,
        )

    def _lead(self, max_chars: int) -> Span | None:
        text, passages = self._page.text, self.ranking.passages
        if self._definition:
            (start, end), room = self._definition, max_chars * 2 // 3
        elif self._opening is not None:
            start, end, room = self._opening, len(text), min(max_chars // 2, LONGEST_OPENING)
        else:
            return None
        room = min(room, max_chars - len(self._marker(start, max_chars)))
        if end - start > room > 0:
            index = bisect_right(passages, start + room, key=lambda passage: passage.span.end)
            end = passages[index - 1].span.end if index else 0
            end = end if end > start + room // 3 else cut(text, start, start + room)
        return Span(start, end) if room > 0 else None

    def _best(self, lead: Span | None, max_chars: int) -> list[Span]:
        chosen = [lead] if lead else []
        room = max_chars - sum(self._size(span, max_chars) for span in chosen)
        for passage in islice(self.ranking.best_first, max_chars // LEAST_ROOM + MOST_MISFITS):
            if room < LEAST_ROOM:
                break
            options = [span for each in (passage.whole, passage.span) if (span := _outside(each, chosen))]
            fitting = next((span for span in options if self._size(span, max_chars) <= room), None)
            if options and not fitting and len(chosen) == bool(lead):  # The best is worth showing even in part.
                longest = room - len(self._marker(options[-1].end, max_chars)) - 10
                part = self.ranking.best_part(options[-1], longest) if longest > 0 else None
                fitting = part if part and self._size(part, max_chars) <= room else None
            if fitting:
                room -= self._size(fitting, max_chars)
                chosen.append(fitting)
        return chosen[bool(lead) :]

    def _size(self, span: Span, max_chars: int) -> int:
        return len(self._marker(span.start, max_chars)) + span.end - span.start

    def _marker(self, start: int, max_chars: int) -> str:
        if not start and not self._definition and not self._opening:
            return ""
        shown = self._page.text[start : start + 20]
        path, fragment = self._places.describe(start + len(shown) - len(shown.lstrip("\n")))
        return f"\n\n[…] {path} {fragment}\n\n" if path and len(path) < max_chars // 6 else f"\n\n[…] {fragment}\n\n"


def _outside(span: Span, chosen: list[Span]) -> Span | None:
    """The first part of a span that is not shown already."""
    start, end = span
    for other in sorted(each for each in chosen if each.start < end and each.end > start):
        start, end = (other.end, end) if other.start <= start else (start, min(end, other.start))
    return Span(start, end) if start < end else None


def _joined(spans: list[Span]) -> list[Span]:
    runs: list[Span] = []
    for span in spans:
        if before := next((index + 1 for index, run in enumerate(runs) if run.end == span.start), 0):
            runs[before - 1] = Span(runs[before - 1].start, span.end)
        else:
            runs.append(span)
    return runs
