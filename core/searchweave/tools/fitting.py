"""Fitting a reply to its size limit, and saving whatever it cannot hold."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from searchweave.fetch.paging import Page, Shelf
from searchweave.store.backend import StoreError
from searchweave.text import counted, dollars
from searchweave.tools.layout import SNIPPET_CHARS, Draft, Entry, Layout, label

NOTE_CHARS = 700
# If results must be left out anyway, those that stay keep this much.
USEFUL_SNIPPET_CHARS = 160
LEAST_LABEL_CHARS = 30


@dataclass(frozen=True)
class Reply:
    """`data` is set when JSON was asked for, and `text` is then that JSON."""

    text: str
    data: dict[str, Any] | None = None
    is_error: bool = False
    providers: tuple[str, ...] = ()
    cost_usd: float = 0
    unreachable: str | None = None  # Why, if the network kept a search from its provider.


async def finish(draft: Draft, shelf: Shelf, max_chars: int, limit: int | None, as_json: bool) -> Reply:
    """The fullest reply within `limit` bytes. Every cursor in it is readable by the time it is returned."""
    whole = Layout(draft.asked, max_chars, shelf.expiry(), shelf.store.trouble)
    fitting = _Fitting(draft, whole, limit, as_json)
    layout, reply = fitting.fit()
    if not whole.no_cursors and (unsaved := fitting.unsaved(layout)):
        try:
            await shelf.save(unsaved, whole.expires_at)
        except StoreError as error:
            _, reply = _Fitting(draft, replace(whole, no_cursors=str(error)), limit, as_json).fit()
    return replace(reply, is_error=draft.failed, cost_usd=draft.cost_usd)


def as_compact_json(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


class _Fitting:
    def __init__(self, draft: Draft, whole: Layout, limit: int | None, as_json: bool) -> None:
        self._draft = draft
        self._whole = whole
        self._limit = limit
        self._as_json = as_json
        self._rest = Page("", f"More {draft.noun}s", "", "", leftover=draft.leftover)
        trouble = [f"no cursors could be issued: {whole.no_cursors}"] if whole.no_cursors else []
        self._notes = [label(note, NOTE_CHARS) for note in (*trouble, *draft.notes)]

    def fit(self) -> tuple[Layout, Reply]:
        limit = self._limit
        layout = self._in_proportion(limit) if limit else self._whole
        reply = self._render(layout)
        if not limit or len(reply.text.encode()) <= limit:
            return layout, reply
        layout = self._shrunk(layout, limit)
        return layout, self._render(layout)

    def unsaved(self, layout: Layout) -> list[Page]:
        shown, left = self._draft.entries[: layout.entries], self._draft.entries[layout.entries :]
        pages = list(_cut_pages(shown, layout))
        if left:
            self._rest.text = "\n\n".join(entry.text(self._whole) for entry in left)
            for page in _cut_pages(left, self._whole):
                page.leftover = self._draft.leftover
                pages.append(page)
            pages.append(self._rest)
        return pages

    def _in_proportion(self, limit: int) -> Layout:
        """Notes, and the address of a page that has to be shown, must not crowd out what was asked for."""
        layout = replace(self._whole, page_chars=min(self._whole.page_chars, limit))
        notes = sum(size <= limit // 3 for size in accumulate(len(note.encode()) for note in self._notes))
        if self._draft.entries and notes < len(self._notes):
            layout = replace(layout, remarks=max(notes, 1))
        if self._draft.least_entries:
            layout = replace(layout, label_chars=min(layout.label_chars, limit // 8))
        return layout

    def _shrunk(self, layout: Layout, limit: int) -> Layout:
        """Give up one thing at a time, and only as much of it as needed."""

        def fits(candidate: Layout) -> bool:
            return len(self._render(candidate).text.encode()) <= limit

        least_page_chars = min(self._draft.least_page_chars, layout.page_chars)
        layout = replace(layout, snippet_chars=limit, remarks=min(layout.remarks, limit))
        # Each step: a field of the layout, its least value, and its value for the later steps if not that.
        for knob, least, afterwards in (
            ("snippet_chars", SNIPPET_CHARS, SNIPPET_CHARS),
            ("page_chars", least_page_chars, least_page_chars),
            ("snippet_chars", 0, USEFUL_SNIPPET_CHARS),
            ("entries", min(self._draft.least_entries, layout.entries), None),
            ("label_chars", LEAST_LABEL_CHARS, None),
            ("remarks", 0, None),
            ("page_chars", min(least_page_chars, 1), None),
        ):
            if fitted := _largest(layout, knob, least, fits):
                return fitted
            layout = _turned(layout, knob, least if afterwards is None else afterwards)
        return layout

    def _render(self, layout: Layout) -> Reply:
        draft = self._draft
        left = len(draft.entries) - layout.entries
        cursor = layout.cursor(self._rest, 0 if left else None)
        notes = self._notes[: layout.remarks]
        if len(notes) < len(self._notes):
            notes.append(f"{counted(len(self._notes) - len(notes), 'more note')} did not fit")
        if layout.snippet_chars < SNIPPET_CHARS and layout.entries and draft.has_snippets:
            notes.append("snippets were shortened to fit the reply; a lower count shows them whole")
        if left and not cursor:
            notes.append(f"{counted(left, f'more {draft.noun}')} could not be shown")
        if self._as_json:
            data = draft.data(layout) | {"notes": notes, "cost_usd": draft.cost_usd, "next_cursor": cursor}
            return Reply(as_compact_json(data), data)
        parts = [draft.heading(layout), *(entry.text(layout) for entry in draft.entries[: layout.entries])]
        if cursor:
            parts.append(f'{counted(left, f"more {draft.noun}")}: fetch(cursor="{cursor}")')
        if notes:
            parts.append("\n- ".join(["Notes:", *notes]))
        return Reply("\n\n".join([*parts, f"Cost: {dollars(draft.cost_usd)}"]))


def _cut_pages(entries: Iterable[Entry], layout: Layout) -> Iterator[Page]:
    for entry in entries:
        if entry.page and not entry.page.saved and entry.page.excerpt(layout.page_chars).resume is not None:
            yield entry.page


def _largest(layout: Layout, knob: str, least: int, fits: Callable[[Layout], bool]) -> Layout | None:
    """The layout with one knob turned down only as far as it takes, or None if `least` is not enough."""
    low, high = least, getattr(layout, knob)
    if not fits(_turned(layout, knob, low)):
        return None
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(_turned(layout, knob, middle)) else (low, middle - 1)
    return _turned(layout, knob, low)


def _turned(layout: Layout, knob: str, value: Any) -> Layout:
    return replace(layout, **{knob: value})
