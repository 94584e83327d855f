"""Cursors, and the saved text behind them."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from zlib import crc32

from pydantic import BaseModel

from searchweave.config.settings import Settings
from searchweave.config.sources import variable
from searchweave.contract.errors import ExpectedError, Obstacle, UsageError
from searchweave.contract.models import Structure
from searchweave.contract.text import counted
from searchweave.pages.cutting import Frame
from searchweave.pages.page import ID_BYTES, Page
from searchweave.privacy.reach import Reach
from searchweave.store.backend import Limits, StoreError, Text
from searchweave.store.store import Store

WHOLE = 2**31
# Every read of a text loads its frames, so only the largest are kept.
MOST_FRAMES, LONGEST_HEAD = 1000, 4000


class _Details(BaseModel, defer_build=True):
    """The part of a `Page` that every read needs besides its text. `source` is an id in hex."""

    notes: list[str] = []
    breaks: list[int] = []
    source: str = ""
    frames: list[Frame] = []
    final_url: str | None = None
    quoted_urls: list[str] = []
    obstacle: Obstacle | None = None
    is_listing: bool = False
    is_whole: bool = False


def cursor_at(page: Page, offset: int) -> str:
    """The letter in front keeps a cursor from looking like a command-line flag."""
    body = page.id + offset.to_bytes(4)
    return "c" + urlsafe_b64encode(body + _checksum(body)).decode()


def parse_cursor(cursor: str) -> tuple[bytes, int] | None:
    """The id of a text and an offset in it, or None if this is not a cursor."""
    packed = urlsafe_b64decode(cursor[1:]) if re.fullmatch(r"c[A-Za-z0-9_-]{24}", cursor) else b""
    if packed and packed[-3:] == _checksum(packed[:-3]):
        return packed[:ID_BYTES], int.from_bytes(packed[ID_BYTES:-3])
    return None


@dataclass(frozen=True)
class Cursors:
    store: Store
    settings: Settings
    now: Callable[[], float]

    def expiry(self) -> float:
        return self.now() + self.settings.cache_ttl_ms / 1000

    async def save(self, pages: Sequence[Page], expires_at: float) -> None:
        """All are saved, each with its source, or none is and `StoreError` says why."""
        limits = Limits(self.settings.cache_max_entries, self.settings.cache_max_bytes)
        unsaved = {each.id: each for page in pages for each in (page.source, page) if each and not each.saved}
        texts = [_as_text(page, expires_at) for page in unsaved.values()]
        if len(texts) > limits.max_entries:
            needed = counted(len(texts), "saved text")
            raise StoreError(f"this reply needs {needed}; raise {variable('cache_max_entries')}")
        if (size := sum(text.size for text in texts)) > limits.max_bytes:
            raise StoreError(f"this reply's text takes {counted(size, 'byte')}; raise {variable('cache_max_bytes')}")
        await self.store.run(lambda backend: backend.save(texts, limits, self.now()))

    async def read(self, cursor: str, max_chars: int, reach: Reach) -> Page:
        page, _ = await self._read(*_parsed(cursor), max_chars, reach)
        return page

    async def read_page(self, cursor: str, reach: Reach) -> tuple[Page, int]:
        """All of the page that a cursor belongs to, even through a view of it, and the cursor's offset there."""
        text_id, offset = _parsed(cursor)
        page, source = await self._read(text_id, 0, WHOLE, reach)
        if source:
            page, _ = await self._read(source, 0, WHOLE, reach)
        return page, 0 if source else offset

    async def _read(self, text_id: bytes, offset: int, length: int, reach: Reach) -> tuple[Page, bytes]:
        with_structure = length == WHOLE
        try:
            text = await self.store.run(
                lambda backend: backend.read(text_id, offset, length, self.now(), with_structure)
            )
        except StoreError as error:
            raise ExpectedError(f"cursor: {error}; try it in a few seconds, or fetch again") from None
        if not text or not text.body:
            raise ExpectedError("cursor: its text has expired or was evicted; fetch again, or search again")
        details = _Details.model_validate_json(text.details or "{}")
        for url in (text.url, details.final_url or "", *details.quoted_urls):
            with suppress(ValueError):  # A list of results has no address of its own.
                if refusal := reach.refusal(url):
                    raise UsageError(f"cursor: {refusal}")
        page = Page(
            *(text.url, text.title, text.provider, text.body, details.notes, details.breaks, details.frames),
            structure=Structure.model_validate_json(text.structure) if text.structure else None,
            final_url=details.final_url,
            quoted_urls=details.quoted_urls,
            obstacle=details.obstacle,
            saved=text,
            # Release 0.2.0 did not mark its listings, which had a source or no address.
            is_listing=details.is_listing or (bool(details.source) and not details.is_whole) or not text.url,
            is_whole=details.is_whole,
            id=text_id,
        )
        return page, bytes.fromhex(details.source)


def _as_text(page: Page, expires_at: float) -> Text:
    frames = (frame for frame in page.frames if len(frame.head) <= LONGEST_HEAD)
    details = _Details(
        notes=list(page.notes),
        breaks=list(page.breaks),
        source=page.source.id.hex() if page.source else "",
        frames=sorted(nlargest(MOST_FRAMES, frames, key=lambda frame: frame.end - frame.start)),
        final_url=page.final_url,
        quoted_urls=list(page.quoted_urls),
        obstacle=page.obstacle,
        is_listing=page.is_listing,
        is_whole=page.is_whole,
    )
    return Text(
        *(page.id, page.url, page.title, page.provider, page.text, len(page.text), expires_at, page.leftover),
        details=_as_json(details),
        structure=_as_json(page.structure),
    )


def _as_json(model: BaseModel | None) -> bytes:
    dumped = model.model_dump_json(exclude_defaults=True) if model else "{}"
    return b"" if dumped == "{}" else dumped.encode()


def _parsed(cursor: str) -> tuple[bytes, int]:
    if parsed := parse_cursor(cursor):
        return parsed
    raise ExpectedError("cursor: this is not a cursor as it was issued; copy it exactly, or fetch again")


def _checksum(body: bytes) -> bytes:
    return crc32(body).to_bytes(4)[1:]
