"""A text on its way into a reply, and the part of it that the reply has room for."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from searchweave.contract.errors import Obstacle
from searchweave.contract.models import Structure
from searchweave.pages.cutting import Frame, cut_in_frame, head_before, tail_after
from searchweave.pages.places import PageMap
from searchweave.store.backend import Text

ID_BYTES = 11
SHORT_LINE_CHARS = 400


class Excerpt(NamedTuple):
    """`resume` is where reading goes on, or None at the end. `extent` tells the reader what was chosen.

    An exact piece of a table or of code is shown between `head` and `tail`, which the page has elsewhere.
    """

    content: str
    start: int
    resume: int | None
    extent: str
    head: str = ""
    tail: str = ""


@dataclass
class Page:
    """One that was read from the store has `saved`, and its `text` starts at that offset.

    `notes` hold for the whole text, so every read of its cursor repeats them. `breaks` are the best places to cut it.
    `select` chooses an excerpt other than the start. A view of a page, such as its outline, has that page as `source`.
    """

    url: str
    title: str
    provider: str
    text: str
    notes: Sequence[str] = ()
    breaks: Sequence[int] = ()
    frames: Sequence[Frame] = ()
    structure: Structure | None = None
    final_url: str | None = None  # Where redirects led, if that is another page.
    quoted_urls: Sequence[str] = ()  # The other pages whose text this one holds.
    obstacle: Obstacle | None = None  # The wall that the text looks like.
    select: Callable[[int], Excerpt] | None = None
    source: "Page | None" = None
    saved: Text | None = None
    is_listing: bool = False  # Our own list of things, as against a page's text.
    is_whole: bool = False  # All that the page shows, as against its content.
    leftover: bool = False
    id: bytes = field(default_factory=lambda: os.urandom(ID_BYTES))

    @property
    def offset(self) -> int:
        return self.saved.offset if self.saved else 0

    @property
    def total_length(self) -> int:
        return self.saved.total_length if self.saved else len(self.text)

    @cached_property
    def places(self) -> PageMap:
        return PageMap(self.text, self.structure, self.url)

    def whole(self) -> "Page":
        """All that the page shows. If its reader gave only one text, that is this one."""
        whole = replace(self, is_whole=True, saved=None, id=os.urandom(ID_BYTES))
        if not (self.structure and (full := self.structure.full)):
            return whole
        places = Structure.model_construct(url=self.structure.url, anchors=full.anchors, headings=full.headings)
        return replace(whole, text=full.text, frames=(), structure=places, source=self)

    def excerpt(self, max_chars: int) -> Excerpt:
        return self.select(max_chars) if self.select else self.read_from(self.offset, max_chars)

    def read_from(self, start: int, max_chars: int, stop: int | None = None) -> Excerpt:
        total = self.total_length
        stop = stop or total
        content = self.text[start - self.offset : min(start + max_chars, stop) - self.offset]
        if start + len(content) < stop:
            kept = cut_in_frame(content, start, self.frames) or (self.is_listing and self._last_break(start, content))
            content = content[: kept or None]
        end = start + len(content)
        if not content:
            return Excerpt("", start, start if start < total else None, f"{total:,} characters of page text.")
        extent = f"Characters {start + 1:,}-{end:,} of {total:,}."
        frame = head_before(self.frames, start, max_chars), tail_after(self.frames, end, content[-1])
        if end < total:
            return Excerpt(content, start, end, extent, *frame)
        return Excerpt(content, start, None, f"{extent} End of text." if start else "", *frame)

    def _last_break(self, start: int, content: str) -> int:
        """A listing is cut between entries, or else before a short last line, which may hold a link or a cursor."""
        between_entries = max((at - start for at in self.breaks if start < at <= start + len(content)), default=0)
        return between_entries or content.rfind("\n", max(len(content) - SHORT_LINE_CHARS, 0)) + 1
