"""Fetched pages, and the URLs that nobody could read, as text and as JSON."""

from collections.abc import Sequence
from dataclasses import replace

from searchweave.contract.models import Image
from searchweave.contract.text import clip, counted
from searchweave.fetch.chain import PageOutcome
from searchweave.fetch.run import FetchOutcome
from searchweave.pages.page import Page
from searchweave.replies.models import FetchedPage, FetchReply, ProviderFailure
from searchweave.replies.notes import fetch_notes
from searchweave.replies.parts import Entry, Renderer, Reply, Sizes, failure_data, label, page_data, page_text

TITLE_CHARS = 300


class PageEntry(Entry):
    page: Page

    def __init__(self, number: int, page: Page) -> None:
        self._number = number
        self.page = page
        self.urls = [page.url, *filter(None, [page.final_url]), *page.quoted_urls]

    def text(self, sizes: Sizes) -> str:
        page = self.page
        title = label(page.title, min(TITLE_CHARS, sizes.label_chars)) or "(untitled)"
        lines = [f"{self._number}. {title}", f"   {label(page.url, sizes.label_chars)}", f"   via {page.provider}"]
        return "\n".join([*(lines if page.url else []), *page_text(page, sizes)])

    def data(self, sizes: Sizes) -> FetchedPage:
        page, (content, pagination) = self.page, page_data(self.page, sizes)
        url, title = clip(page.url, sizes.label_chars), clip(page.title, min(TITLE_CHARS, sizes.label_chars))
        return FetchedPage(
            url=url,
            title=title,
            provider=page.provider,
            content=content,
            pagination=pagination,
            final_url=page.final_url and clip(page.final_url, sizes.label_chars),
            obstacle=page.obstacle,
            notes=list(page.notes),
        )


class UnreadEntry(Entry):
    def __init__(self, read: PageOutcome) -> None:
        self._url = read.url
        self._failures = [(outcome.provider, outcome.failure) for outcome in read.outcomes if outcome.failure]
        if read.hint:
            provider, last = self._failures.pop()
            self._failures.append((provider, replace(last, message=f"{last.message}; {read.hint}")))

    def text(self, sizes: Sizes) -> str:
        providers: dict[str, list[str]] = {}  # Those that failed alike share a line.
        for provider, failure in self._failures[: max(sizes.remarks, 1)]:
            reason = sizes.spelt(label(failure.message, sizes.label_chars)) + " (retryable)" * failure.retryable
            providers.setdefault(reason, []).append(provider)
        reasons = [
            f"   {', '.join(names)}: {reason}" if any(names) else f"   {reason}" for reason, names in providers.items()
        ]
        return "\n".join([f"Failed: {label(self._url, sizes.label_chars)}", *reasons])

    def data(self, sizes: Sizes) -> list[ProviderFailure]:
        return [failure_data(*each, sizes, url=self._url) for each in self._failures[: max(sizes.remarks, 1)]]


class FetchRenderer(Renderer):
    noun = "URL"
    leftover = False
    least_entries = 1
    least_page_chars = 200

    def __init__(self, fetched: FetchOutcome, notes: list[str]) -> None:
        self._own_heading = fetched.heading
        self._pages = [PageEntry(number, shown.page) for number, shown in enumerate(fetched.pages, 1)]
        self._unread = [UnreadEntry(read) for read in fetched.reads if not read.source]
        entries = [*self._pages, *self._unread]
        outcomes = [outcome for read in fetched.reads for outcome in read.outcomes]
        notes = fetch_notes(fetched, notes)
        super().__init__(entries, len(entries), notes, outcomes)

    @property
    def failed(self) -> bool:
        return bool(self._unread) and not self._pages

    def text(self, sizes: Sizes) -> list[str]:
        return [self._own_heading or self._heading(), *(entry.text(sizes) for entry in self.entries[: sizes.entries])]

    def _heading(self) -> str:
        if self.failed:
            return "No page could be read."
        if not self.outcomes:
            page = self._pages[0].page
            return "From saved text" if page.select or page.source else "Saved text, continued"
        failures = f", and {len(self._unread)} failed" if self._unread else ""
        return f"Fetched {counted(len(self._pages), 'page')}{failures}"

    def data(self, sizes: Sizes, notes: list[str], next_cursor: str | None) -> FetchReply:
        pages = [entry.data(sizes) for entry in self._pages[: sizes.entries]]
        failures = [failure for entry in self._unread[: sizes.entries - len(pages)] for failure in entry.data(sizes)]
        return FetchReply(pages=pages, failures=failures, notes=notes, cost_usd=self.cost_usd, next_cursor=next_cursor)


def with_images(reply: Reply, images: Sequence[Image]) -> Reply:
    """They are added after fitting, so they count against no limit and never enter the reply's text."""
    if isinstance(reply.data, FetchReply):
        for page, image in zip(reply.data.pages, images, strict=False):
            page.image = image
    return replace(reply, images=tuple(images))
