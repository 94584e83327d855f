"""Wiring and lifetimes: typed search, fetch and status, for every entrance alike."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Self

from searchweave.app.callers import Callers
from searchweave.app.installation import Installation
from searchweave.app.status import Status, StoreSnapshot, report
from searchweave.calls.cache import AnswerCache
from searchweave.calls.caller import Caller
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.runner import HookRunner
from searchweave.contract.models import Estimate, Filters, Hit, SearchRequest, SearchResponse
from searchweave.fetch.run import Fetch, Fetcher, FetchOutcome
from searchweave.net.proxies import Proxies
from searchweave.pages.cursors import Cursors
from searchweave.privacy.check import Privacy
from searchweave.privacy.own_secrets import own_secrets
from searchweave.search.query import Search
from searchweave.search.run import Searcher, SearchOutcome
from searchweave.store.backend import StoreError
from searchweave.store.ledger import Ledger
from searchweave.store.store import Store

if TYPE_CHECKING:
    from searchweave.reading.results import ResultReader
    from searchweave.reading.site import SiteFetcher


class App:
    """Used as an async context manager. `now` is the wall clock; waits and deadlines follow the event loop's."""

    def __init__(self, installation: Installation, now: Callable[[], float] = time.time) -> None:
        self.installation = installation
        self._now = now
        self.settings = settings = installation.settings
        bypassed = [*settings.no_proxy, *settings.private_hosts]
        self.proxies = Proxies.from_environment(settings.proxy, bypassed, installation.config.environ)
        self.store = Store(settings.store, now)
        self.callers = Callers(self.store, now)
        self.cursors = Cursors(self.store, settings, now)
        runner = HookRunner(settings, self.proxies, f"searchweave/{installation.version}", installation.redactor, now)
        cache = AnswerCache(self.store, settings.reuse_ms / 1000, now)
        ledger = Ledger(self.store, installation.budgets, now)
        self.dispatcher = Dispatcher(runner, cache, ledger, self.store, settings, now)
        self._privacy = Privacy(settings.private_hosts, own_secrets(installation.config, installation.redactor.secrets))
        self._searcher = Searcher(installation.registry, self.dispatcher, self._privacy)
        self._fetcher = Fetcher(installation.registry, self.dispatcher, self._privacy, self.cursors)

    async def __aenter__(self) -> Self:
        self._sweeper = asyncio.create_task(self.store.keep_swept())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._sweeper.cancel()
        await self.dispatcher.close()
        await self.store.close()
        self._fetcher.close()
        self._privacy.close()

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._now(), UTC)

    async def search(self, search: Search, caller: Caller) -> SearchOutcome:
        found = await self._searcher.run(search, caller, self.now())
        if search.read:
            await self._result_reader.run(found, caller)
        return found

    async def fetch(self, fetch: Fetch, caller: Caller) -> FetchOutcome:
        return await (self._site_fetcher if fetch.site else self._fetcher).run(fetch, caller)

    def masked(self, text: str) -> str:
        """The text without any credential that it holds."""
        return self._privacy.masked(text)

    def warm_up(self) -> None:
        """Do now what the first call would wait for: imports, TLS roots and validators. It sends nothing."""
        import_module("searchweave.store.sqlite")
        for provider in self.installation.registry.usable("search"):
            self.dispatcher.runner.client(provider)
        import_module("httpcore")
        for model in (SearchRequest, SearchResponse, Filters, Hit, Estimate):
            model.model_rebuild()

    async def status(self, caller: Caller) -> Status:
        await self.dispatcher.ledger.flush()
        snapshot = StoreSnapshot(self.dispatcher.known_states(), {}, self._now())
        if not self.store.is_absent:
            with suppress(StoreError):
                snapshot = await self.store.run(
                    lambda backend: StoreSnapshot.read(backend, self.installation, self._now(), caller.token)
                )
        return report(self.installation, snapshot, self.store.trouble)

    @cached_property
    def _result_reader(self) -> "ResultReader":
        from searchweave.reading.results import ResultReader

        return ResultReader(self.installation.registry, self.dispatcher, self._privacy, self._fetcher)

    @cached_property
    def _site_fetcher(self) -> "SiteFetcher":
        from searchweave.reading.site import SiteFetcher

        return SiteFetcher(self.installation.registry, self.dispatcher, self._privacy, self._fetcher)
