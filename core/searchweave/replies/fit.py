"""Fitting a reply to its size limit, and saving whatever it cannot hold."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

from searchweave.calls.caller import Caller
from searchweave.contract.text import counted, dollars
from searchweave.pages.cursors import Cursors
from searchweave.pages.page import Page
from searchweave.replies.parts import Entry, Renderer, Reply, Sizes, label
from searchweave.store.backend import StoreError

NOTE_CHARS = 700
# Page text is cut before snippets fall below this.
FULL_SNIPPET_CHARS = 800
# If results must be left out anyway, those that stay keep this much.
USEFUL_SNIPPET_CHARS = 160
LEAST_LABEL_CHARS = 30


async def fit_and_save(renderer: Renderer, cursors: Cursors, max_chars: int, caller: Caller) -> Reply:
    """The fullest reply within the caller's limit. Every cursor in it is readable by the time it is returned."""
    limit, as_json = caller.limit, caller.as_json
    whole = Sizes(renderer.asked, max_chars, cursors.expiry(), cursors.store.trouble, in_shell=caller.in_shell)
    fitting = _Fitting(renderer, whole, limit, as_json)
    # Fitting tries many sizes, and choosing passages for each would hold up other calls.
    is_slow = any(entry.page and entry.page.select for entry in renderer.entries)
    sizes, reply = await asyncio.to_thread(fitting.fit) if is_slow else fitting.fit()
    if not whole.no_cursors and (unsaved := fitting.unsaved(sizes)):
        try:
            await cursors.save(unsaved, whole.expires_at)
        except StoreError as error:
            _, reply = _Fitting(renderer, replace(whole, no_cursors=str(error)), limit, as_json).fit()
    providers = tuple(dict.fromkeys(outcome.provider for outcome in renderer.outcomes if outcome.provider))
    failures = tuple((outcome.provider, outcome.failure) for outcome in renderer.outcomes if outcome.failure)
    return replace(reply, is_error=renderer.failed, providers=providers, cost_usd=renderer.cost_usd, failures=failures)


class _Fitting:
    def __init__(self, renderer: Renderer, whole: Sizes, limit: int | None, as_json: bool) -> None:
        self._renderer = renderer
        self._whole = whole
        self._limit = limit
        self._as_json = as_json
        self._rest = Page("", f"More {renderer.noun}s", "", "", is_listing=True, leftover=renderer.leftover)
        trouble = [f"no cursors could be issued: {whole.no_cursors}"] if whole.no_cursors else []
        self._notes = [label(note, NOTE_CHARS) for note in (*trouble, *renderer.notes)]

    def fit(self) -> tuple[Sizes, Reply]:
        limit = self._limit
        sizes = self._with_short_labels(limit) if limit else self._whole
        reply = self._render(sizes)
        if not limit or len(reply.text.encode()) <= limit:
            return sizes, reply
        sizes = self._shrunk(sizes, limit)
        return sizes, self._render(sizes)

    def unsaved(self, sizes: Sizes) -> list[Page]:
        shown, left = self._renderer.entries[: sizes.entries], self._renderer.entries[sizes.entries :]
        pages = list(_cut_pages(shown, sizes))
        if left:
            texts = [entry.text(self._whole) for entry in left]
            self._rest.text, self._rest.breaks = (
                "\n\n".join(texts),
                list(accumulate(len(text) + 2 for text in texts[:-1])),
            )
            self._rest.quoted_urls = [url for entry in left for url in entry.urls]
            for page in _cut_pages(left, self._whole):
                page.leftover = self._renderer.leftover
                pages.append(page)
            pages.append(self._rest)
        return pages

    def _with_short_labels(self, limit: int) -> Sizes:
        """Notes, and the address of a page that has to be shown, must not crowd out what was asked for."""
        sizes = replace(self._whole, page_chars=min(self._whole.page_chars, limit))
        notes = sum(size <= limit // 3 for size in accumulate(len(note.encode()) for note in self._notes))
        if self._renderer.entries and notes < len(self._notes):
            sizes = replace(sizes, remarks=max(notes, 1))
        if self._renderer.least_entries:
            sizes = replace(sizes, label_chars=min(sizes.label_chars, limit // 8))
        return sizes

    def _shrunk(self, sizes: Sizes, limit: int) -> Sizes:
        """Give up one thing at a time, and only as much of it as needed."""

        def fits(candidate: Sizes) -> bool:
            return len(self._render(candidate).text.encode()) <= limit

        least_page_chars = min(self._renderer.least_page_chars, sizes.page_chars)
        sizes = replace(sizes, snippet_chars=limit, extra_chars=limit, remarks=min(sizes.remarks, limit))
        # Each step: the size to reduce, how far, and its value in the later steps if that was not enough.
        for size, least, afterwards in (
            ("extra_chars", FULL_SNIPPET_CHARS, None),
            ("snippet_chars", FULL_SNIPPET_CHARS, None),
            ("page_chars", least_page_chars, None),
            ("extra_chars", 0, None),
            ("snippet_chars", 0, USEFUL_SNIPPET_CHARS),
            ("entries", min(self._renderer.least_entries, sizes.entries), None),
            ("label_chars", LEAST_LABEL_CHARS, None),
            ("remarks", 0, None),
            ("page_chars", min(least_page_chars, 1), None),
        ):
            if fitted := _largest(sizes, size, least, fits):
                return fitted
            sizes = _resized(sizes, size, least if afterwards is None else afterwards)
        return sizes

    def _render(self, sizes: Sizes) -> Reply:
        renderer = self._renderer
        left = len(renderer.entries) - sizes.entries
        cursor = sizes.cursor(self._rest, 0 if left else None)
        notes = self._notes[: sizes.remarks]
        if len(notes) < len(self._notes):
            notes.append(f"{counted(len(self._notes) - len(notes), 'more note')} did not fit")
        notes += renderer.losses(sizes, self._as_json)
        if left and not cursor:
            notes.append(f"{counted(left, f'more {renderer.noun}')} could not be shown")
        if self._as_json:
            data = renderer.data(sizes, notes, cursor)
            return Reply(data.model_dump_json(), data)
        parts = renderer.text(sizes)
        if cursor:
            parts.append(sizes.spelt(f'{counted(left, f"more {renderer.noun}")}: fetch(cursor="{cursor}")'))
        if notes:
            parts.append("\n- ".join(["Notes:", *map(sizes.spelt, notes)]))
        return Reply("\n\n".join([*parts, f"Cost: {dollars(renderer.cost_usd)}"]))


def _cut_pages(entries: Iterable[Entry], sizes: Sizes) -> Iterator[Page]:
    for entry in entries:
        if entry.page and not entry.page.saved and entry.page.excerpt(sizes.page_chars).resume is not None:
            yield entry.page


def _largest(sizes: Sizes, size: str, least: int, fits: Callable[[Sizes], bool]) -> Sizes | None:
    """The sizes with one of them reduced only as far as it takes, or None if `least` is not enough."""
    low, high = least, getattr(sizes, size)
    if not fits(_resized(sizes, size, low)):
        return None
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(_resized(sizes, size, middle)) else (low, middle - 1)
    return _resized(sizes, size, low)


def _resized(sizes: Sizes, size: str, value: Any) -> Sizes:
    return replace(sizes, **{size: value})
