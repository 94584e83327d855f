"""The notes at the end of a reply: whatever failed, was left out, or had no effect."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from searchweave.calls.call import Outcome
from searchweave.calls.notes import call_notes, provider_notes
from searchweave.config.sources import variable
from searchweave.contract.text import counted
from searchweave.fetch.run import FetchOutcome
from searchweave.pages.walls import DESCRIPTIONS
from searchweave.providers.discovery import UsableProvider
from searchweave.search.merge import Result
from searchweave.search.query import Query
from searchweave.search.run import SearchOutcome


def search_notes(found: SearchOutcome, asked: Sequence[tuple[int, Result, bool]], on_arguments: list[str]) -> list[str]:
    """`asked` has each result's number in the reply, and whether its date could not be checked."""
    outcomes = [outcome for query in found.queries for outcome in query.outcomes]
    called = dict.fromkeys(outcome.provider for outcome in outcomes)
    notes = _numbered([list(_query_notes(query)) for query in found.queries], "query", "queries", mark_shared=False)
    notes += [f"{each.name} skipped: {each.reason}" for each in found.misconfigured]
    for provider, options in found.search.options.items():
        if provider not in called:
            reason = f"it is for {provider}, which this call did not ask"
            notes += [f"{name} was ignored: {reason}" for name in options.given]
    notes += [*on_arguments, *_keyless_notes(found.providers, outcomes)]
    for name in ("domain", "date"):
        if removed := sum((query.removed[name] for query in found.queries), Counter[str]()):
            sources = ", ".join(f"{provider} {removed[provider]}" for provider in called if provider in removed)
            notes.append(f"the {name} filter removed {counted(removed.total(), 'result')} ({sources})")
    if undated := sum(is_unverified for _, _, is_unverified in asked):
        notes.append(f"{counted(undated, 'undated result')} could not be checked against the dates: marked unverified")
    for number, result, _ in asked:
        if wall := result.page and result.page.obstacle and DESCRIPTIONS[result.page.obstacle]:
            notes.append(f"warning: the page text of result {number} looks like {wall}; fetch may do better")
    in_order = [result.notes for _, result, _ in sorted(asked, key=lambda each: each[0])]
    notes += _numbered(in_order, "result", "results", mark_shared=True)
    if found.search.need_content and (bare := sum(not result.page for _, result, _ in asked)):
        notes.append(f"{counted(bare, 'result')} came without page text; fetch reads any URL")
    return notes


def fetch_notes(fetched: FetchOutcome, on_arguments: list[str]) -> list[str]:
    """A page's own notes come first, since they say how far to trust its text. Its first names any wall."""
    read = [each.outcomes for each in fetched.reads if each.source] or [[] for _ in fetched.pages]
    by_page = [
        [*page.notes, *(note for outcome in outcomes for note in call_notes(outcome)), *on_view]
        for (page, on_view), outcomes in zip(fetched.pages, read, strict=True)
    ]
    warnings = {page.notes[0] for page, _ in fetched.pages if page.obstacle}
    notes = _numbered(by_page, "page", "pages", mark_shared=len(fetched.reads) > 1, first=warnings)
    outcomes = [outcome for each in fetched.reads for outcome in each.outcomes]
    return [*fetched.notes, *notes, *on_arguments, *_keyless_notes(fetched.providers, outcomes)]


def _numbered(
    lists: list[list[str]], noun: str, plural: str, mark_shared: bool, first: Container[str] = ()
) -> list[str]:
    """Each note once, after the numbers of the lists that have it. One that all have may go without."""
    numbers: dict[str, list[str]] = {}
    for number, notes in enumerate(lists, 1):
        for note in dict.fromkeys(notes):
            numbers.setdefault(note, []).append(str(number))
    return [
        f"{plural if len(own) > 1 else noun} {', '.join(own)}: {note}" if mark_shared or len(own) < len(lists) else note
        for note, own in sorted(numbers.items(), key=lambda item: item[0] not in first)
    ]


def _query_notes(query: Query) -> Iterator[str]:
    for outcome in sorted(query.outcomes, key=lambda outcome: not outcome.failure):
        yield from call_notes(outcome)
        yield from provider_notes(outcome)
    request = query.request
    answered = {outcome.provider: outcome.response for outcome in query.outcomes if outcome.response}
    preferences = {"language": request.language, "country": request.country, "topic": request.topic}
    for preference, value in preferences.items():
        specialists = [call.provider.name for call in query.calls if value in call.provider.plugin.declaration.topics]
        unable = [name for name in answered if preference not in answered[name].honoured and name not in specialists]
        if value and unable:
            what = f"topic {value}" if preference == "topic" else f"the {preference} of locale {request.locale}"
            yield f"{', '.join(unable)} could not honour {what}"


def _keyless_notes(providers: Iterable[UsableProvider], outcomes: Iterable[Outcome[Any]]) -> list[str]:
    answered = {outcome.provider for outcome in outcomes if outcome.response}
    return [
        f"{provider.name} was used in its keyless mode, which is limited; to use your own key, set "
        f"{variable('api_key', provider.name)} or run `searchweave keys set {provider.name}`"
        for provider in providers
        if provider.keyless and provider.name in answered
    ]
