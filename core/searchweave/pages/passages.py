"""Answering a query about a page: a lead, then the passages that match best, each marked with its place."""

from bisect import bisect_right, insort

from searchweave.pages.definitions import definition_of
from searchweave.pages.page import Excerpt, Page
from searchweave.pages.places import PageMap
from searchweave.pages.ranking import Ranking, Span, cut

LONGEST_OPENING = 1000
# The search for more passages ends with less room than this, or when this many have not fitted.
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
        runs = _joined(sorted([*others, *filter(None, [lead])]))
        if lead:  # It goes first, with whatever follows it directly.
            index = bisect_right(runs, lead.start, key=lambda run: run.start) - 1
            before, run = Span(runs[index].start, lead.start), Span(lead.start, runs[index].end)
            runs = [run, *runs[:index], *([before] if before.start < before.end else []), *runs[index + 1 :]]
        content = "".join(self._marker(run.start, max_chars) + page.text[run.start : run.end] for run in runs)
        start, resume = runs[0].start if runs else 0, runs[0].end if lead else self._resume
        led_by = "Best" if not lead else "The definition and best" if self._definition else "The opening and best"
        extent = f"{led_by} passages of {len(page.text):,} characters."
        # The text before a lead that reaches the end of the page is still to be read.
        return Excerpt(content.lstrip("\n") if start else content, start, resume % len(page.text), extent)

    def _lead(self, max_chars: int) -> Span | None:
        text, passages = self._page.text, self.ranking.passages
        if self._definition:
            start, end = self._definition
            room = max_chars if self._size(self._definition, max_chars) <= max_chars else max_chars * 2 // 3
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
        """As many of the best passages as fit beside the lead, in page order."""
        chosen, misfits = [lead] if lead else [], 0
        room = max_chars - sum(self._size(span, max_chars) for span in chosen)
        for passage in self.ranking.best_first:
            if room < LEAST_ROOM or misfits > MOST_MISFITS:
                break
            options = list(filter(None, (_outside(span, chosen) for span in (passage.whole, passage.span))))
            is_first = len(chosen) == (1 if lead else 0)
            if options and is_first and self._size(options[-1], max_chars) > room:  # The best is shown even in part.
                longest = room - len(self._marker(options[-1].start, max_chars)) - LEAST_ROOM // 4
                if longest > 0:
                    options.append(self.ranking.best_part(options[-1], longest))
            fitting = (span for span in options if span.end - span.start < room and self._size(span, max_chars) <= room)
            if span := next(fitting, None):
                room -= self._size(span, max_chars)
                insort(chosen, span)
            else:
                misfits += 1
        return [span for span in chosen if span != lead]

    def _size(self, span: Span, max_chars: int) -> int:
        return len(self._marker(span.start, max_chars)) + span.end - span.start

    def _marker(self, start: int, max_chars: int) -> str:
        if not start and not self._definition and not self._opening:
            return ""
        shown = self._page.text[start : start + 20]
        path, fragment = self._places.describe(start + len(shown) - len(shown.lstrip("\r\n")))
        return f"\n\n[…] {path} {fragment}\n\n" if path and len(path) < max_chars // 6 else f"\n\n[…] {fragment}\n\n"


def _outside(span: Span, chosen: list[Span]) -> Span | None:
    """The first part of a span that is not among the chosen, which are in page order."""
    start, end = span
    index = bisect_right(chosen, start, key=lambda each: each.end)
    while index < len(chosen) and chosen[index].start <= start < end:
        start, index = chosen[index].end, index + 1
    end = min(end, chosen[index].start) if index < len(chosen) else end
    return Span(start, end) if start < end else None


def _joined(spans: list[Span]) -> list[Span]:
    runs: list[Span] = []
    for span in spans:
        runs.append(Span(runs.pop().start, span.end) if runs and runs[-1].end == span.start else span)
    return runs
