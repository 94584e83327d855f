"""A search's results as text and as JSON."""

from functools import cached_property

from searchweave.calls.failures import Failure
from searchweave.contract.text import clip, counted
from searchweave.replies.models import SearchReply, SearchResult
from searchweave.replies.notes import search_notes
from searchweave.replies.parts import Entry, Renderer, Sizes, failure_data, label, page_data, page_text
from searchweave.replies.snippets import as_prose, wordings
from searchweave.search.merge import Result
from searchweave.search.query import Query
from searchweave.search.run import SearchOutcome

TITLE_CHARS = 200
BYLINE_CHARS = 60
# The characters of snippet for each rank, and the last for any later one. More pages beat more words of one page.
ROOM_BY_RANK = (400, 400, 300, 300, 200, 200, 150)


class ResultEntry(Entry):
    def __init__(self, number: int, result: Result, queries: list[Query], snippet_chars: int | None) -> None:
        self.number = number
        self.result = result
        self.room = snippet_chars or ROOM_BY_RANK[min(result.position, len(ROOM_BY_RANK) - 1)]
        self._queries = queries
        self._request = queries[result.query].request
        self._title = result.fullest("title")
        self._published = result.first("published")
        self.is_unverified = bool(self._request.filters.start or self._request.filters.end) and not self._published
        self.page = result.page
        self.urls = [result.url, *filter(None, [result.page.final_url if result.page else None])]

    def text(self, sizes: Sizes) -> str:
        result, room = self.result, min(sizes.snippet_chars, self.room)
        about = [", ".join(result.ranks)]
        if self.is_unverified or self._published:
            about.append(str(self._published or "date unverified"))
        title = label(self._title, min(TITLE_CHARS, sizes.label_chars)) or "(untitled)"
        for byline in filter(None, (result.first("site"), result.first("author"))):
            name, said = ("".join(text).lower().replace(" ", "") for text in (byline, [result.url, title, *about[1:]]))
            if name and (len(name) < 3 or name not in said):
                about.append(label(byline, BYLINE_CHARS))
        if others := [str(index + 1) for index in result.queries if index != result.query]:
            about.append(f"also query {', '.join(others)}")
        lines = [f"{self.number}. {title}", label(result.url, sizes.label_chars), " · ".join(about)]
        lines += wordings(self._excerpts, self._request.terms, room)
        return "\n".join(["\n   ".join(lines), *(page_text(self.page, sizes) if self.page else ())])

    def data(self, sizes: Sizes) -> SearchResult:
        result, room = self.result, sizes.snippet_chars
        snippets = {provider: result.fullest("snippet", provider) for provider in result.ranks}
        content, pagination = page_data(self.page, sizes) if self.page else (None, None)
        extras = {provider: result.first("extras", provider) or {} for provider in result.ranks}
        return SearchResult(
            url=result.url,
            title=clip(self._title, max(room, TITLE_CHARS)),
            snippet=clip(result.fullest("snippet"), room),
            summary=clip(result.fullest("summary"), room) or None,
            published=self._published,
            date_unverified=self.is_unverified,
            author=clip(result.first("author") or "", max(room, BYLINE_CHARS)) or None,
            site=clip(result.first("site") or "", max(room, BYLINE_CHARS)) or None,
            sources=list(result.ranks),
            ranks=result.ranks,
            snippets={provider: clip(snippet, room) for provider, snippet in snippets.items() if snippet},
            extras={provider: kept for provider in extras if (kept := sizes.small_extras(extras[provider]))},
            content=content,
            pagination=pagination,
            queries=[clip(self._queries[index].text, sizes.label_chars) for index in result.queries],
            obstacle=self.page.obstacle if self.page else None,
        )

    @cached_property
    def _excerpts(self) -> list[tuple[str, str]]:
        """Each provider's snippet and summary, or failing those the start of the page."""
        hits = self.result.hits
        texts = [
            (name, text) for name, hit in hits for text in (hit.snippet, hit.summary) if text and not text.isspace()
        ]
        texts = texts or [(name, hit.content) for name, hit in hits if hit.content and not self.page]
        return [(name, as_prose(text, self._title, self.room)) for name, text in dict.fromkeys(texts)]


class SearchRenderer(Renderer):
    """Entries stand best first across the queries, so the last to be dropped are every query's best."""

    noun = "result"
    leftover = True
    least_entries = 0
    least_page_chars = 0

    def __init__(self, found: SearchOutcome, snippet_chars: int | None, notes: list[str]) -> None:
        self._found = found
        results = found.results
        shown_order = sorted(range(len(results)), key=lambda index: (index >= found.count, results[index].query))
        numbers = {index: number for number, index in enumerate(shown_order, 1)}
        self._entries = [
            ResultEntry(numbers[index], result, found.queries, snippet_chars) for index, result in enumerate(results)
        ]
        outcomes = [outcome for query in found.queries for outcome in query.outcomes]
        self._answered = list(dict.fromkeys(outcome.provider for outcome in outcomes if outcome.response))
        asked = [(entry.number, entry.result, entry.is_unverified) for entry in self._entries[: found.count]]
        super().__init__(self._entries, found.count, search_notes(found, asked, notes), outcomes)

    @property
    def failed(self) -> bool:
        return not self._answered

    def text(self, sizes: Sizes) -> list[str]:
        queries, shown, today = self._found.queries, self._shown(sizes), f"Today is {self._found.today}."
        if len(queries) == 1:
            return [f"{self._summary(0, shown, sizes)} {today}", *(entry.text(sizes) for entry in shown)]
        sources = f"from {' + '.join(self._answered)}" if self._answered else "failed"
        parts = [f"{len(queries)} searches {sources}. {today}"]
        for index in range(len(queries)):
            own = [entry for entry in shown if entry.result.query == index]
            parts += [f"Query {index + 1}: {self._summary(index, own, sizes)}", *(entry.text(sizes) for entry in own)]
        return parts

    def data(self, sizes: Sizes, notes: list[str], next_cursor: str | None) -> SearchReply:
        queries = self._found.queries
        failures = [
            failure_data(provider, failure, sizes, query=query.text if len(queries) > 1 else None)
            for query in queries
            for provider, failure in ([("", Failure("rejected", query.refusal))] if query.refusal else [])
            + [(each.provider, each.failure) for each in query.outcomes if each.failure]
        ]
        return SearchReply(
            query=clip(queries[0].text, sizes.label_chars),
            providers=list(dict.fromkeys(outcome.provider for outcome in self.outcomes)),
            results=[entry.data(sizes) for entry in self._shown(sizes)],
            failures=failures[: sizes.remarks],
            notes=notes,
            cost_usd=self.cost_usd,
            next_cursor=next_cursor,
            queries=[clip(query.text, sizes.label_chars) for query in queries],
        )

    def losses(self, sizes: Sizes, as_json: bool) -> list[str]:
        shown = self._entries[: sizes.entries]
        losses = []
        has_less_room = [each for each in shown if as_json or sizes.snippet_chars < each.room]
        if any(
            sizes.snippet_chars < len(each.result.fullest("snippet") or each.result.fullest("summary"))
            for each in has_less_room
        ):
            losses.append("snippets were shortened to fit the reply; a lower count shows them whole")
        if as_json and any(
            sizes.small_extras(hit.extras) != hit.extras for each in shown for _, hit in each.result.hits
        ):
            losses.append("long values in extras were left out to fit the reply")
        return losses

    def _shown(self, sizes: Sizes) -> list[ResultEntry]:
        return sorted(self._entries[: sizes.entries], key=lambda entry: entry.number)

    def _summary(self, index: int, shown: list[ResultEntry], sizes: Sizes) -> str:
        query = self._found.queries[index]
        quoted = f'"{label(query.text, min(TITLE_CHARS, sizes.label_chars))}"'
        answered = [outcome.provider for outcome in query.outcomes if outcome.response]
        sources = " + ".join(answered)
        if not answered:
            return (
                f"The search for {quoted} failed: {label(query.refusal, sizes.label_chars) or 'no provider answered'}."
            )
        if any(index in result.queries for result in self._found.results):
            agreed = sum(len(entry.result.ranks) > 1 for entry in shown)
            agreement = f" ({agreed} found by {'both' if len(answered) == 2 else 'several'})" if agreed else ""
            elsewhere = sum(index in each.result.queries for each in self._entries[: sizes.entries]) - len(shown)
            others = f", and {elsewhere} listed under other queries" if elsewhere else ""
            if not shown:
                where = f"{elsewhere} listed under other queries" if elsewhere else "none fitted in this reply"
                return f"Results for {quoted} from {sources}: {where}."
            return f"{counted(len(shown), 'result')} for {quoted} from {sources}{agreement}{others}."
        if silent := " + ".join(outcome.provider for outcome in query.outcomes if outcome.failure):
            return f"Incomplete search for {quoted}: {sources} gave nothing to show, and {silent} did not answer."
        if any(removed.total() for removed in query.removed.values()):
            return f"The filters removed every result for {quoted} from {sources}."
        return f"No results for {quoted} from {sources}."
