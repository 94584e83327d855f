"""Wiring and lifetimes: search and fetch, for the server and the command line alike."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Self
from urllib.request import getproxies

from pydantic import BaseModel

from searchweave.app.installation import Installation
from searchweave.calls.cache import AnswerCache
from searchweave.calls.call import Call
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.runner import HookRunner
from searchweave.calls.strategies import Progress
from searchweave.contract.models import Filters, SearchRequest, SearchResponse
from searchweave.fetch.chain import DEADLINE_S, FetchOutcome, read_page
from searchweave.net.proxies import Proxies
from searchweave.pages.cursors import Cursors
from searchweave.providers.discovery import UsableProvider
from searchweave.search.run import SearchOutcome, fan_out
from searchweave.store.ledger import Ledger
from searchweave.store.store import Store


class App:
    """Used as an async context manager. `now` is the wall clock; waits and deadlines follow the event loop's."""

    def __init__(self, installation: Installation, now: Callable[[], float] = time.time) -> None:
        self.installation = installation
        self.settings = settings = installation.settings
        self.proxies = Proxies.choose(settings.proxy, [*settings.no_proxy, *settings.private_hosts], getproxies())
        self.store = Store(settings.store, now)
        self.cursors = Cursors(self.store, settings, now)
        self.ledger = Ledger(self.store, settings.daily_budget_usd, now)
        sender = HookRunner(settings, self.proxies, f"searchweave/{installation.version}", installation.redactor, now)
        attempt_s = settings.search_http_timeout_ms / 1000 if settings.search_http_timeout_ms else None
        self.reuse = AnswerCache(self.store, settings.reuse_ms / 1000, now)
        self.guard = Dispatcher(sender, self.reuse, self.ledger, attempt_s)

    async def __aenter__(self) -> Self:
        self._sweeper = asyncio.create_task(self.store.keep_swept())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._sweeper.cancel()
        await self.guard.close()
        await self.reuse.write()
        await self.ledger.close()
        await self.store.close()

    async def search(
        self,
        request: SearchRequest,
        providers: Mapping[UsableProvider, BaseModel | None],
        *,
        cheapest: bool,
        progress: Progress,
    ) -> SearchOutcome:
        """`providers` has each provider to ask, with its options."""
        calls = [
            Call.of(provider, _own_copy(request), SearchResponse, options) for provider, options in providers.items()
        ]
        findings = await fan_out(self.guard, request, calls, self.settings, cheapest=cheapest, progress=progress)
        only_found = Counter(next(iter(result.ranks)) for result in findings.results if len(result.ranks) == 1)
        for outcome in findings.outcomes:
            if outcome.response and outcome.age_s is None:
                self.ledger.count_only_found(outcome.provider, only_found[outcome.provider])
        return findings

    async def fetch(
        self, urls: Sequence[str], chain: Sequence[UsableProvider], *, fresh: bool, progress: Progress
    ) -> list[FetchOutcome]:
        deadline = asyncio.get_running_loop().time() + (self.settings.request_timeout_ms or DEADLINE_S * 1000) / 1000

        async def read(url: str) -> FetchOutcome:
            reading = await read_page(
                self.guard, chain, url, self.settings.private_hosts, fresh=fresh, deadline=deadline
            )
            await progress("a page was read" if reading.source else "a page could not be read")
            return reading

        return await asyncio.gather(*map(read, urls))


def _own_copy(request: SearchRequest) -> SearchRequest:
    """A plugin that edits its lists of domains must not edit the ones that its hits are checked against."""
    return request.model_copy(update={"filters": Filters(**dict(request.filters))})
