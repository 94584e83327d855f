"""Fetched pages, and the URLs that nobody could read, as text and as JSON."""

from collections.abc import Iterator, Sequence

from searchweave.contract.text import clip, counted
from searchweave.fetch.chain import PageOutcome
from searchweave.fetch.run import FetchOutcome
from searchweave.pages.cursors import Page
from searchweave.pages.walls import DESCRIPTIONS
from searchweave.replies.models import FetchedPage, FetchReply, ProviderFailure
from searchweave.replies.notes import keyless_notes, outcome_notes
from searchweave.replies.parts import Entry, Renderer, Sizes, failure_data, label, page_data, page_text

TITLE_CHARS = 300


class PageEntry(Entry):
    page: Page

    def __init__(self, number: int, page: Page) -> None:
        self._number = number
        self.page = page

    def text(self, sizes: Sizes) -> str:
        page = self.page
        title = label(page.title, min(TITLE_CHARS, sizes.label_chars)) or "(untitled)"
        lines = [f"{self._number}. {title}", f"   {label(page.url, sizes.label_chars)}", f"   via {page.provider}"]
        return "\n".join([*(lines if page.url else []), *page_text(page, sizes)])

    def data(self, sizes: Sizes) -> FetchedPage:
        page, (content, pagination) = self.page, page_data(self.page, sizes)
        url, title = clip(page.url, sizes.label_chars), clip(page.title, min(TITLE_CHARS, sizes.label_chars))
        return FetchedPage(url=url, title=title, provider=page.provider, content=content, pagination=pagination)


class UnreadEntry(Entry):
    def __init__(self, reading: PageOutcome) -> None:
        self._url = reading.url
        self._failures = [(outcome.provider, outcome.failure) for outcome in reading.outcomes if outcome.failure]

    def text(self, sizes: Sizes) -> str:
        reasons = [
            f"   {provider + ': ' if provider else ''}{label(failure.message, sizes.label_chars)}"
            + (" (retryable)" if failure.retryable else "")
            for provider, failure in self._failures[: max(sizes.remarks, 1)]
        ]
        return "\n".join([f"Failed: {label(self._url, sizes.label_chars)}", *reasons])

    def data(self, sizes: Sizes) -> list[ProviderFailure]:
        url, failures = clip(self._url, sizes.label_chars), self._failures[: max(sizes.remarks, 1)]
        return [failure_data(provider, failure, sizes, url) for provider, failure in failures]


class FetchRenderer(Renderer):
    noun = "URL"
    leftover = False
    has_snippets = False
    least_entries = 1
    least_page_chars = 200

    def __init__(self, fetched: FetchOutcome, notes: list[str]) -> None:
        self._pages = [PageEntry(number, page) for number, page in enumerate(fetched.pages, 1)]
        self._unread = [UnreadEntry(read) for read in fetched.reads if not read.source]
        entries = [*self._pages, *self._unread]
        outcomes = [outcome for read in fetched.reads for outcome in read.outcomes]
        notes = [*_page_notes(fetched.pages, fetched.reads), *notes, *keyless_notes(fetched.providers, outcomes)]
        super().__init__(entries, len(entries), notes, outcomes)

    @property
    def failed(self) -> bool:
        return not self._pages

    def heading(self, sizes: Sizes) -> str:
        if self.failed:
            return "No page could be read."
        if self._pages[0].page.saved:
            return "Saved text, continued"
        failures = f", and {len(self._unread)} failed" if self._unread else ""
        return f"Fetched {counted(len(self._pages), 'page')}{failures}"

    def data(self, sizes: Sizes, notes: list[str], next_cursor: str | None) -> FetchReply:
        pages = [entry.data(sizes) for entry in self._pages[: sizes.entries]]
        failures = [failure for entry in self._unread[: sizes.entries - len(pages)] for failure in entry.data(sizes)]
        return FetchReply(pages=pages, failures=failures, notes=notes, cost_usd=self.cost_usd, next_cursor=next_cursor)


def _page_notes(pages: Sequence[Page], readings: Sequence[PageOutcome]) -> list[str]:
    """A note that holds for several pages is given once."""
    numbers: dict[str, list[str]] = {}
    read = [reading for reading in readings if reading.source]
    for number, (page, reading) in enumerate(zip(pages, read, strict=False), 1):
        for note in _notes_on(page, reading):
            numbers.setdefault(note, []).append(str(number))
    notes = sorted(numbers, key=lambda note: not note.startswith("warning"))
    if len(readings) < 2:
        return notes
    return [f"page{'s' * (len(numbers[note]) > 1)} {', '.join(numbers[note])}: {note}" for note in notes]


def _notes_on(page: Page, reading: PageOutcome) -> Iterator[str]:
    if reading.source and (obstacle := reading.source.obstacle):
        yield f"warning: the text looks like {DESCRIPTIONS[obstacle]}, not the page itself; no provider gave better"
    for outcome in reading.outcomes:
        yield from outcome_notes(outcome)
    if page.passages and not page.passages.any_match:
        yield "no passage matches the query, so the page is shown from its start"
