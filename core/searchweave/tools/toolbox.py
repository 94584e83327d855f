"""A tool call from arguments to reply, the same for the server and the command line."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from searchweave.app.application import App
from searchweave.app.status import report
from searchweave.arguments.models import FetchArguments, SearchArguments
from searchweave.arguments.reader import ArgumentReader
from searchweave.calls.strategies import Progress
from searchweave.config.settings import names_in
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Filters, SearchRequest
from searchweave.contract.text import clip, one_line
from searchweave.fetch.chain import FetchOutcome
from searchweave.net.urls import parse_url, why_private_within
from searchweave.pages.cursors import Page
from searchweave.pages.passages import Passages
from searchweave.providers.plugin import CHEAPEST
from searchweave.replies.fetch import FetchRenderer
from searchweave.replies.fit import Reply, as_compact_json, finish
from searchweave.replies.notes import keyless_notes
from searchweave.replies.parts import Renderer
from searchweave.replies.search import SearchRenderer
from searchweave.replies.status import status_text
from searchweave.search.filters import combine
from searchweave.tools.definitions import definitions


async def _unreported(message: str) -> None:
    pass


@dataclass(frozen=True)
class Caller:
    """What a caller can take. `limit` is in UTF-8 bytes."""

    as_json: bool = False
    limit: int | None = None
    progress: Progress = _unreported


class Toolbox:
    """A tool raises `ExpectedError` when the caller or the owner has to change something."""

    def __init__(self, app: App) -> None:
        self.app = app
        self._registry = app.installation.registry
        self._search = ArgumentReader(SearchArguments, self._registry.installed)
        self._fetch = ArgumentReader(FetchArguments)

    def definitions(self) -> list[dict[str, Any]]:
        return definitions(self._search.schema(), self._fetch.schema(), self._registry)

    async def search(self, sent: Mapping[str, Any], caller: Caller) -> Reply:
        arguments = self._search.read(sent)
        given = Filters(
            include_domains=arguments.include_domains,
            exclude_domains=arguments.exclude_domains,
            start=arguments.start_published_date,
            end=arguments.end_published_date,
        )
        terms, filters = combine(arguments.query, given)
        shaping = arguments.model_dump(include={"query", "count", "need_content", "fresh"})
        request = SearchRequest(terms=terms, filters=filters, **shaping)
        names = names_in(arguments.provider)
        providers = {
            provider: self._search.read_options(sent, provider) for provider in self._registry.for_search(names)
        }
        cheapest = CHEAPEST in (names or self.app.settings.default_search_provider)
        for name, text in (("query", request.query), *self._search.option_texts(sent, providers)):
            if why := why_private_within(text, self.app.settings.private_hosts):
                raise UsageError(f"{name}: a URL in it must not be sent to a remote service, as {why}; leave it out")

        findings = await self.app.search(request, providers, cheapest=cheapest, progress=caller.progress)

        asked = tuple(outcome.provider for outcome in findings.outcomes)
        notes = [*self._search.ignored(sent, asked), *keyless_notes(providers, findings.outcomes)]
        renderer = SearchRenderer(findings, notes)
        reply = await self._finish(renderer, arguments.max_chars, caller)
        failures = (outcome.failure for outcome in findings.outcomes if outcome.failure)
        unreachable = next((failure.message for failure in failures if failure.kind in ("network", "timeout")), None)
        return replace(reply, providers=asked, unreachable=unreachable)

    async def fetch(self, sent: Mapping[str, Any], caller: Caller) -> Reply:
        arguments = self._fetch.read(sent)
        notes, readings = self._fetch.ignored(sent), []
        if arguments.cursor:
            max_chars = min(arguments.max_chars, caller.limit or arguments.max_chars)
            pages = [await self.app.cursors.read(arguments.cursor.strip("\"'`"), max_chars)]
            notes += ["query was ignored: it goes with a URL, and a cursor reads straight on"] * bool(arguments.query)
        else:
            urls, chain = _distinct(arguments.urls), self._registry.for_fetch(names_in(arguments.provider))
            readings = await self.app.fetch(urls, chain, fresh=arguments.fresh, progress=caller.progress)
            pages = [await _page(reading, arguments.query) for reading in readings if reading.source]
            notes += keyless_notes(chain, (outcome for reading in readings for outcome in reading.outcomes))
        renderer = FetchRenderer(pages, readings, notes)
        reply = await self._finish(renderer, arguments.max_chars, caller)
        asked = (outcome.provider for reading in readings for outcome in reading.outcomes if outcome.provider)
        return replace(reply, providers=tuple(dict.fromkeys(asked)))

    async def status(self, sent: Mapping[str, Any], caller: Caller) -> Reply:
        data = report(self.app.installation, self.app.guard.why_paused)
        data["notes"] += filter(None, [self.app.store.trouble])
        render = as_compact_json if caller.as_json else status_text
        room = 1000
        while caller.limit and len(render(data).encode()) > caller.limit and data["providers"]:
            room //= 2
            data["notes"] = [clip(note, room) for note in data["notes"][: room // 30]]
            data["providers"] = [
                each | {"reason": each["reason"] and clip(each["reason"], room), "details": []}
                for each in (data["providers"] if room else data["providers"][:-1])
            ]
        return Reply(render(data), data if caller.as_json else None)

    async def _finish(self, renderer: Renderer, max_chars: int, caller: Caller) -> Reply:
        """By the time a caller has its reply, any process can read its cursors and reuse its answers."""
        writing = asyncio.create_task(self.app.reuse.write())
        reply = await finish(renderer, self.app.cursors, max_chars, caller.limit, caller.as_json)
        await asyncio.shield(writing)
        return reply


def _distinct(typed: list[str]) -> list[str]:
    """Each URL once. One that is no URL fails on its own later, unless there is no other."""
    urls, valid = [], 0
    for text in typed:
        try:
            urls.append(parse_url(text))
            valid += 1
        except ValueError:
            urls.append(text)
    if not valid:
        raise UsageError(f"url: '{one_line(typed[0], 80)}' is not an http or https URL")
    return list(dict.fromkeys(urls))


async def _page(reading: FetchOutcome, query: str) -> Page:
    assert reading.source and reading.source.response
    response = reading.source.response
    page = Page(reading.url, response.title, reading.source.provider, response.content)
    if query:
        page.passages = await asyncio.to_thread(Passages, page.text, query)
    return page
