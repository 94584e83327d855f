"""Wiring and lifetimes: search and fetch, for the server and the command line alike."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Self
from urllib.request import getproxies

from pydantic import BaseModel

from searchweave.fetch.chain import DEADLINE_S, Reading, read_page
from searchweave.fetch.paging import Shelf
from searchweave.installation import Installation
from searchweave.models import Filters, SearchRequest, SearchResponse
from searchweave.providers.attempt import Sender
from searchweave.providers.calls import Call
from searchweave.providers.discovery import Engine
from searchweave.providers.guard import Guard
from searchweave.providers.proxies import Proxies
from searchweave.providers.reuse import Reuse
from searchweave.providers.rounds import Progress
from searchweave.search.fanout import Findings, fan_out
from searchweave.store.ledger import Ledger
from searchweave.store.store import Store


class App:
    """Used as an async context manager. `now` is the wall clock; waits and deadlines follow the event loop's."""

    def __init__(self, installation: Installation, now: Callable[[], float] = time.time) -> None:
        self.installation = installation
        self.settings = settings = installation.settings
        self.proxies = Proxies.choose(settings.proxy, [*settings.no_proxy, *settings.private_hosts], getproxies())
        self.store = Store(settings.store, now)
        self.shelf = Shelf(self.store, settings, now)
        self.ledger = Ledger(self.store, settings.daily_budget_usd, now)
        sender = Sender(settings, self.proxies, f"searchweave/{installation.version}", installation.redactor, now)
        attempt_s = settings.search_http_timeout_ms / 1000 if settings.search_http_timeout_ms else None
        self.reuse = Reuse(self.store, settings.reuse_ms / 1000, now)
        self.guard = Guard(sender, self.reuse, self.ledger, attempt_s)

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
        self, request: SearchRequest, engines: Mapping[Engine, BaseModel | None], *, cheapest: bool, progress: Progress
    ) -> Findings:
        """`engines` has each provider to ask, with its options."""
        calls = [Call.of(engine, _own_copy(request), SearchResponse, options) for engine, options in engines.items()]
        findings = await fan_out(self.guard, request, calls, self.settings, cheapest=cheapest, progress=progress)
        only_found = Counter(next(iter(result.ranks)) for result in findings.results if len(result.ranks) == 1)
        for outcome in findings.outcomes:
            if outcome.response and outcome.age_s is None:
                self.ledger.count_only_found(outcome.provider, only_found[outcome.provider])
        return findings

    async def fetch(
        self, urls: Sequence[str], chain: Sequence[Engine], *, fresh: bool, progress: Progress
    ) -> list[Reading]:
        deadline = asyncio.get_running_loop().time() + (self.settings.request_timeout_ms or DEADLINE_S * 1000) / 1000

        async def read(url: str) -> Reading:
            reading = await read_page(
                self.guard, chain, url, self.settings.private_hosts, fresh=fresh, deadline=deadline
            )
            await progress("a page was read" if reading.source else "a page could not be read")
            return reading

        return await asyncio.gather(*map(read, urls))


def _own_copy(request: SearchRequest) -> SearchRequest:
    """A plugin that edits its lists of domains must not edit the ones that its hits are checked against."""
    return request.model_copy(update={"filters": Filters(**dict(request.filters))})
