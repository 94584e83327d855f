"""Wiring and lifetimes: typed search, fetch and status, for every entrance alike."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Self
from urllib.request import getproxies

from searchweave.app.installation import Installation
from searchweave.app.status import Status, report
from searchweave.calls.attempts import Attempts
from searchweave.calls.cache import AnswerCache
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.runner import HookRunner
from searchweave.calls.strategies import Progress, no_progress
from searchweave.fetch.run import Fetch, FetchOutcome, run_fetch
from searchweave.net.proxies import Proxies
from searchweave.pages.cursors import Cursors
from searchweave.search.query import Search
from searchweave.search.run import SearchOutcome, run_search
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
        runner = HookRunner(settings, self.proxies, f"searchweave/{installation.version}", installation.redactor, now)
        attempt_s = settings.search_http_timeout_ms / 1000 if settings.search_http_timeout_ms else None
        attempts = Attempts(runner, Ledger(self.store, settings.daily_budget_usd, now), attempt_s)
        self.dispatcher = Dispatcher(attempts, AnswerCache(self.store, settings.reuse_ms / 1000, now))

    async def __aenter__(self) -> Self:
        self._sweeper = asyncio.create_task(self.store.keep_swept())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._sweeper.cancel()
        await self.dispatcher.close()
        await self.store.close()

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.cursors.now(), UTC)

    async def search(self, search: Search, progress: Progress = no_progress) -> SearchOutcome:
        return await run_search(search, self.installation.registry, self.dispatcher, self.now(), progress)

    async def fetch(self, fetch: Fetch, progress: Progress = no_progress) -> FetchOutcome:
        return await run_fetch(fetch, self.installation.registry, self.dispatcher, self.cursors, progress)

    async def status(self) -> Status:
        status = report(self.installation, lambda *each: self.dispatcher.throttle(*each).why_paused())
        status.notes += filter(None, [self.store.trouble])
        return status
