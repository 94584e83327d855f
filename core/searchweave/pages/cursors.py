"""Cursors over saved text."""

import os
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from searchweave.config.settings import Settings
from searchweave.config.sources import variable
from searchweave.contract.errors import ExpectedError
from searchweave.contract.text import counted
from searchweave.pages.passages import Passages
from searchweave.store.backend import Limits, StoreError, Text
from searchweave.store.store import Store

ID_BYTES = 11
CURSOR_LINE_CHARS = 150


class Excerpt(NamedTuple):
    """`resume` is where reading goes on, or None at the end."""

    content: str
    resume: int | None


@dataclass
class Page:
    """Text for a reply. One that was read from the store has `saved`, and starts at that text's offset."""

    url: str
    title: str
    provider: str
    text: str
    passages: Passages | None = None
    saved: Text | None = None
    leftover: bool = False

    @cached_property
    def id(self) -> bytes:
        return self.saved.id if self.saved else os.urandom(ID_BYTES)

    @property
    def offset(self) -> int:
        return self.saved.offset if self.saved else 0

    @property
    def total_length(self) -> int:
        return self.saved.total_length if self.saved else len(self.text)

    def excerpt(self, max_chars: int) -> Excerpt:
        if self.passages:
            content, end = self.passages.select(max_chars)
        else:
            content = self.text[:max_chars]
            if not self.url and self.offset + len(content) < self.total_length:
                # Our own rendering has cursors in it, so a short last line waits for the next piece.
                line_start = content.rfind("\n", max(len(content) - CURSOR_LINE_CHARS, 0)) + 1
                content = content[: line_start or None]
            end = self.offset + len(content)
        return Excerpt(content, end if end < self.total_length else None)

    def cursor(self, offset: int) -> str:
        """The letter in front keeps a cursor from looking like a command-line flag."""
        body = self.id + offset.to_bytes(4)
        return "c" + urlsafe_b64encode(body + _checksum(body)).decode()


@dataclass(frozen=True)
class Cursors:
    """Saves the text behind cursors, and reads it back."""

    store: Store
    settings: Settings
    now: Callable[[], float]

    def expiry(self) -> float:
        return self.now() + self.settings.cache_ttl_ms / 1000

    async def save(self, pages: Sequence[Page], expires_at: float) -> None:
        """All are saved, or none is and `StoreError` says why."""
        limits = Limits(self.settings.cache_max_entries, self.settings.cache_max_bytes)
        texts = [
            Text(page.id, page.url, page.title, page.provider, page.text, len(page.text), expires_at, page.leftover)
            for page in pages
        ]
        if len(texts) > limits.max_entries:
            raise StoreError(
                f"this reply needs {counted(len(texts), 'saved text')}; raise {variable('cache_max_entries')}"
            )
        if (size := sum(text.size for text in texts)) > limits.max_bytes:
            raise StoreError(f"this reply's text takes {counted(size, 'byte')}; raise {variable('cache_max_bytes')}")
        await self.store.run(lambda backend: backend.save(texts, limits, self.now()))

    async def read(self, cursor: str, max_chars: int) -> Page:
        packed = urlsafe_b64decode(cursor[1:]) if re.fullmatch(r"c[A-Za-z0-9_-]{24}", cursor) else b""
        if not packed or packed[-3:] != _checksum(packed[:-3]):
            raise ExpectedError("cursor: this is not a cursor as it was issued; copy it exactly, or fetch again")
        text_id, offset = packed[:ID_BYTES], int.from_bytes(packed[ID_BYTES:-3])
        try:
            text = await self.store.run(lambda backend: backend.read(text_id, offset, max_chars, self.now()))
        except StoreError as error:
            raise ExpectedError(f"cursor: {error}; try it in a few seconds, or fetch again") from None
        if not text or not text.body:
            raise ExpectedError("cursor: its text has expired or was evicted; fetch again, or search again")
        return Page(text.url, text.title, text.provider, text.body, saved=text, leftover=text.leftover)


def _checksum(body: bytes) -> bytes:
    return crc32(body).to_bytes(4)[1:]
