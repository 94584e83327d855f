"""A search's found as text and as JSON."""

from collections.abc import Iterator
from functools import cached_property

from searchweave.contract.text import clip, counted
from searchweave.pages.cursors import Page
from searchweave.pages.walls import DESCRIPTIONS, detect_wall
from searchweave.replies.models import SearchReply, SearchResult
from searchweave.replies.notes import keyless_notes, outcome_notes
from searchweave.replies.parts import SNIPPET_CHARS, Entry, Renderer, Sizes, failure_data, label, page_data, page_text
from searchweave.replies.snippets import as_prose, says_more
from searchweave.search.merge import Result
from searchweave.search.run import SearchOutcome

TITLE_CHARS = 200
BYLINE_CHARS = 60
LEAST_ROOM_FOR_OTHERS = 240


class ResultEntry(Entry):
    def __init__(self, number: int, result: Result, need_content: bool, dates_filtered: bool) -> None:
        self._number = number
        self._result = result
        self._url = result.url
        self._title = result.fullest("title")
        self._published = result.first("published")
        self._unverified = dates_filtered and not self._published
        self.wall = None
        texts = [
            (hit.content, name) for name, hit in result.hits if need_content and hit.content and hit.content.strip()
        ]
        if texts:
            walls = {content: detect_wall(content) for content, _ in texts}
            content, provider = max(texts, key=lambda text: (not walls[text[0]], len(text[0])))
            self.page, self.wall = Page(self._url, self._title, provider, content), walls[content]

    def text(self, sizes: Sizes) -> str:
        result, room = self._result, min(sizes.snippet_chars, SNIPPET_CHARS)
        about = [", ".join(result.ranks)]
        if self._unverified or self._published:
            about.append(str(self._published or "date unverified"))
        for byline in (result.first("site"), result.first("author")):
            if byline and (byline := label(byline, BYLINE_CHARS)) not in ("", *about[1:]):
                about.append(byline)
        title = label(self._title, min(TITLE_CHARS, sizes.label_chars)) or "(untitled)"
        lines = [f"{self._number}. {title}", label(self._url, sizes.label_chars), " · ".join(about)]
        lead, others = self._wordings
        if lead := clip(lead, room):
            lines.append(lead)
        if room >= LEAST_ROOM_FOR_OTHERS:
            lines += [f"{provider}: {clip(snippet, room // 4)}" for provider, snippet in others.items()]
        return "\n".join(["\n   ".join(lines), *(page_text(self.page, sizes) if self.page else ())])

    def data(self, sizes: Sizes) -> SearchResult:
        result, room = self._result, sizes.snippet_chars
        snippets = {provider: result.fullest("snippet", provider) for provider in result.ranks}
        content, pagination = page_data(self.page, sizes) if self.page else (None, None)
        return SearchResult(
            url=self._url,
            title=clip(self._title, max(room, TITLE_CHARS)),
            snippet=clip(result.fullest("snippet"), room),
            summary=clip(result.fullest("summary"), room) or None,
            published=self._published,
            date_unverified=self._unverified,
            author=clip(result.first("author") or "", max(room, BYLINE_CHARS)) or None,
            site=clip(result.first("site") or "", max(room, BYLINE_CHARS)) or None,
            sources=list(result.ranks),
            ranks=result.ranks,
            snippets={provider: clip(snippet, room) for provider, snippet in snippets.items() if snippet},
            extras={name: extras for name in result.ranks if (extras := result.first("extras", name))},
            content=content,
            pagination=pagination,
        )

    @cached_property
    def _wordings(self) -> tuple[str, dict[str, str]]:
        """The fullest snippet or summary, and each other provider's snippet that says something else."""
        result = self._result
        leader, fullest = "", ""
        for provider, hit in result.hits:
            for text in (hit.snippet.strip(), (hit.summary or "").strip()):
                if len(text) > len(fullest):
                    leader, fullest = provider, text
        said = lead = as_prose(fullest or ("" if self.page else result.fullest("content")), self._title)
        others = {}
        for provider in result.ranks:
            if provider != leader:
                own = result.fullest("snippet", provider) or result.fullest("summary", provider)
                snippet = as_prose(own, self._title)
                if says_more(snippet, said):
                    others[provider] = snippet
                    said += snippet
        return lead, others


class SearchRenderer(Renderer):
    noun = "result"
    leftover = True
    has_snippets = True
    least_entries = 0
    least_page_chars = 0

    def __init__(self, found: SearchOutcome, notes: list[str]) -> None:
        self._found = found
        request = found.request
        dated = bool(request.filters.start or request.filters.end)
        self._results = [
            ResultEntry(number, result, request.need_content, dated) for number, result in enumerate(found.results, 1)
        ]
        self._answered = [outcome.provider for outcome in found.outcomes if outcome.response]
        notes = [*notes, *keyless_notes(found.providers, found.outcomes)]
        super().__init__(
            self._results, found.count, [*self._provider_notes(), *notes, *self._list_notes()], found.outcomes
        )

    @property
    def failed(self) -> bool:
        return not self._answered

    def heading(self, sizes: Sizes) -> str:
        found = self._found
        query = f'"{label(found.request.query, min(TITLE_CHARS, sizes.label_chars))}"'
        sources = " + ".join(self._answered)
        if self.failed:
            return f"The search for {query} failed: no provider answered."
        if found.results:
            shared = sum(len(result.ranks) > 1 for result in found.results[: sizes.entries])
            agreement = f" ({shared} found by {'both' if len(self._answered) == 2 else 'several'})" if shared else ""
            return f"{counted(sizes.entries, 'result')} for {query} from {sources}{agreement}"
        if silent := " + ".join(outcome.provider for outcome in found.outcomes if outcome.failure):
            return f"Incomplete search for {query}: {sources} gave nothing to show, and {silent} did not answer."
        if any(found.removed.values()):
            return f"The filters removed every result for {query} from {sources}."
        return f"No results for {query} from {sources}."

    def data(self, sizes: Sizes, notes: list[str], next_cursor: str | None) -> SearchReply:
        outcomes = self._found.outcomes
        failures = [failure_data(each.provider, each.failure, sizes) for each in outcomes if each.failure]
        return SearchReply(
            query=clip(self._found.request.query, sizes.label_chars),
            providers=[outcome.provider for outcome in outcomes],
            results=[entry.data(sizes) for entry in self._results[: sizes.entries]],
            failures=failures[: sizes.remarks],
            notes=notes,
            cost_usd=self.cost_usd,
            next_cursor=next_cursor,
        )

    def _provider_notes(self) -> Iterator[str]:
        for outcome in sorted(self._found.outcomes, key=lambda outcome: not outcome.failure):
            yield from outcome_notes(outcome)

    def _list_notes(self) -> Iterator[str]:
        found = self._found
        for name in ("domain", "date"):
            if removed := {provider: counts[name] for provider, counts in found.removed.items() if counts[name]}:
                sources = ", ".join(f"{provider} {number}" for provider, number in removed.items())
                yield f"the {name} filter removed {counted(sum(removed.values()), 'result')} ({sources})"
        filters, asked = found.request.filters, found.results[: found.count]
        if (filters.start or filters.end) and (undated := sum(not result.first("published") for result in asked)):
            yield f"{counted(undated, 'undated result')} could not be checked against the dates: marked unverified"
        for number, entry in enumerate(self._results[: found.count], 1):
            if wall := entry.wall and DESCRIPTIONS[entry.wall]:
                yield f"warning: the page text of result {number} looks like {wall}; fetch may do better"
        if found.request.need_content and (bare := sum(not each.page for each in self._results[: found.count])):
            yield f"{counted(bare, 'result')} came without page text; fetch reads any URL"
