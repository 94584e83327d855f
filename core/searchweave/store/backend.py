"""What a database has to provide. Times are seconds since the epoch, and money is millionths of a dollar."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import add
from typing import Literal, NamedTuple, Protocol

MICRO = 1_000_000
# Text is kept in pieces of this many code points, so that a read costs the same however long the page is.
CHUNK_CHARS = 32_768
MAX_ANSWER_BYTES = 64 * 2**20
# How long a backend waits for a lock or a server.
STORE_TIMEOUT_S = 0.7


class StoreError(Exception):
    """The store cannot be used just now. The message says why, and holds no password."""


@dataclass(frozen=True)
class Limits:
    max_entries: int
    max_bytes: int


@dataclass(frozen=True)
class Text:
    """A saved text, or the part of one that starts at `offset`. A leftover is evicted before any page.

    `details` is small and comes with every read. `structure` may be large, and comes only when asked for.
    """

    id: bytes
    url: str
    title: str
    provider: str
    body: str
    total_length: int
    expires_at: float
    leftover: bool = False
    offset: int = 0
    details: bytes = b""
    structure: bytes = b""

    @cached_property
    def size(self) -> int:
        size = sum(len(part) if part.isascii() else len(part.encode()) for part in (self.url, self.title, self.body))
        return size + len(self.details) + len(self.structure)

    def chunks(self) -> Iterator[bytes]:
        return (self.body[start : start + CHUNK_CHARS].encode() for start in range(0, len(self.body), CHUNK_CHARS))


class Answer(NamedTuple):
    body: bytes
    stored_at: float


class Tally(NamedTuple):
    """One provider's or caller's figures on a UTC day. `only_found` counts results that no other provider gave."""

    day: str
    name: str
    calls: int = 0
    failures: int = 0
    milliseconds: int = 0
    spend: int = 0
    only_found: int = 0
    caller: str = ""  # A named caller, to whose figures these are added too.

    @property
    def figures(self) -> tuple[int, ...]:
        return self[2:-1]

    def plus(self, other: "Tally") -> "Tally":
        return self._replace(**dict(zip(FIGURES, map(add, self.figures, other.figures), strict=True)))


FIGURES = Tally._fields[2:-1]


class Batch(NamedTuple):
    """Additions to the spend record. A writer numbers its batches, and sends one again if it got no answer."""

    tallies: Sequence[Tally]
    writer: str = ""
    number: int = 0


# The budgets: the day's for all providers, the month's for one, and the day's for one caller.
Scope = Literal["daily", "monthly", "caller"]


class Charge(NamedTuple):
    """The price of a request, and the budgets that it must fit."""

    day: str
    provider: str
    amount: int
    daily: int | None = None
    monthly: int | None = None
    caller: str = ""
    callers_daily: int | None = None

    def as_tally(self, spend: int) -> Tally:
        return Tally(self.day, self.provider, spend=spend, caller=self.caller)


class StoredToken(NamedTuple):
    """A token that was removed keeps its name and has no record, so the store still says that one is required."""

    name: str
    record: str
    used_at: float | None


class Backend(Protocol):
    """Each method may block, is atomic across processes, and raises `StoreError` when it cannot work."""

    def save(self, texts: Sequence[Text], limits: Limits, now: float) -> None:
        """Admit texts that fit the limits, evicting expired ones, then leftovers, then the least recently read."""

    def read(self, text_id: bytes, offset: int, length: int, now: float, with_structure: bool = False) -> Text | None:
        """Up to `length` code points of a text that has not expired."""

    def remember(self, answers: Mapping[str, Answer], lifetime_s: float) -> None:
        """Keep answers by key, evicting the oldest beyond `MAX_ANSWER_BYTES`."""

    def recall(self, key: str, now: float) -> Answer | None: ...

    def record(self, batch: Batch) -> None:
        """Add a batch to the spend record, once. A refund is negative spend, and leaves no figure below zero."""

    def charge(self, charge: Charge) -> Scope | None:
        """Record the charge, unless it would overrun a budget. Returns that budget's scope."""

    def throttle(self, key: str) -> str:
        """The state of a rate limit and pause, or "" if there is none."""

    def swap_throttle(self, key: str, old: str, new: str, now: float, expires_at: float) -> bool:
        """Replace that state, unless it is no longer `old`."""

    def usage(self, by: Literal["provider", "caller"] = "provider") -> list[Tally]: ...

    def tokens(self) -> list[StoredToken]: ...

    def add_token(self, name: str, record: str) -> bool:
        """False if the name has a token already."""

    def remove_token(self, name: str) -> bool:
        """False if the name has no token."""

    def mark_token_used(self, name: str, now: float) -> None: ...

    def sweep(self, now: float) -> None:
        """Delete whatever has expired."""

    def clear(self) -> None:
        """Delete saved text and answers, but not the spend record or the tokens."""

    def close(self) -> None: ...


def chunk_range(offset: int, length: int, total_length: int) -> range:
    """The numbers of the chunks that hold these code points."""
    return range(offset // CHUNK_CHARS, -(-min(offset + length, total_length) // CHUNK_CHARS))


def joined(chunks: Sequence[bytes], offset: int, length: int) -> str:
    """Those code points, from the chunks of `chunk_range`."""
    start = offset % CHUNK_CHARS
    return b"".join(chunks).decode()[start : start + length]
