"""What is searched of a page: its content, and then whatever else the page shows."""

from bisect import bisect_right
from dataclasses import dataclass

from searchweave.pages.cutting import Span
from searchweave.pages.page import Page
from searchweave.pages.places import PageMap

# A fragment that begins so counts in the whole page, not in its content.
IN_WHOLE = "full:"
OUTSIDE = "Outside the main content"


@dataclass(frozen=True, eq=False)
class Source:
    """Stretches of one text. `index` is that of its page. For text outside the content, `content` maps the content."""

    index: int
    title: str
    places: PageMap
    spans: list[Span]
    content: PageMap | None = None

    @property
    def is_outside(self) -> bool:
        return self.content is not None

    def span_at(self, offset: int) -> Span | None:
        index = bisect_right(self.spans, offset, key=lambda span: span.end)
        return self.spans[index] if index < len(self.spans) and self.spans[index].start <= offset else None

    def describe(self, offset: int) -> tuple[str, str]:
        """Where an offset is, in words, and a fragment that opens the page there or just before."""
        path, fragment = self.places.describe(offset)
        if not self.content:
            return path, fragment
        is_own_id = fragment[1:] in self.places.anchors and fragment[1:] not in self.content.anchors
        return f"{OUTSIDE}, near {path}" if path else OUTSIDE, fragment if is_own_id else f"#{IN_WHOLE}{fragment[1:]}"


def sources_of(page: Page, index: int = 0) -> list[Source]:
    content = page.places
    sources = [Source(index, page.title, content, [Span(0, len(page.text))])]
    if full := content.structure.full:
        whole, outside, at = page.whole(), [], 0
        for start, end in sorted(full.outside):  # A plugin's offsets are not trusted to be in order or in range.
            if (start := max(start, at)) < (end := min(end, len(full.text))):
                outside.append(Span(start, at := end))
        sources.append(Source(index, page.title, whole.places, outside, content))
    return sources
