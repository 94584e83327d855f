"""A whole search: plan each query, ask the providers, and make one checked list of their answers."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

from searchweave.calls.call import CallPolicy, Outcome
from searchweave.calls.caller import Caller
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.reuse import keep_for_fetch
from searchweave.calls.strategies import all_at_once, one_by_one
from searchweave.config.settings import Settings
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Hit, SearchResponse
from searchweave.pages.page import Page
from searchweave.pages.walls import DESCRIPTIONS, detect_wall
from searchweave.privacy.check import Privacy
from searchweave.providers.discovery import InstalledProvider, UsableProvider
from searchweave.providers.plugin import CHEAPEST
from searchweave.providers.registry import Registry
from searchweave.search.filters import dates_by_page, may_fit_dates, within_dates
from searchweave.search.merge import Result, combine, merge
from searchweave.search.query import Query, Search, plan_query, refuse_private

DEADLINE_S = 25
SLOW_DEADLINE_S = 55


@dataclass(frozen=True)
class SearchOutcome:
    """`results` has every page once, best first across the queries. Its first `count` are those asked for.

    `misconfigured` providers would have been asked, but for a bad setting.
    """

    search: Search
    today: date
    queries: list[Query]
    results: list[Result]
    count: int
    providers: list[UsableProvider]
    misconfigured: list[InstalledProvider]
    deadline: float


@dataclass(frozen=True)
class Searcher:
    registry: Registry
    dispatcher: Dispatcher
    privacy: Privacy

    async def run(self, search: Search, caller: Caller, now: datetime) -> SearchOutcome:
        settings = self.registry.settings
        queries = await self._planned(search, caller, now)
        calls = [call for query in queries for call in query.calls]
        seconds = SLOW_DEADLINE_S if any(call.estimate.slow for call in calls) else DEADLINE_S
        policy = CallPolicy(caller.deadline(seconds, settings), payer=caller.token)
        asking = [self._ask(query, self.registry.strategy(search.providers), policy, caller) for query in queries]
        await (asyncio.gather(*asking) if len(asking) > 1 else asking[0])

        providers = {call.provider.name: call.provider for call in calls}
        results = combine(list(_merged(queries, settings, self.dispatcher)), settings.merge_dedupe)
        is_cut = settings.merge_dedupe and settings.merge_order == "rank"
        count = sum(result.position < search.count for result in results) if is_cut else len(results)
        if search.need_content or search.read:
            paid_now = {each.provider for query in queries for each in query.outcomes if each.age_s is None}
            for result in results:
                if best := _best_text(result):
                    page, hit = best
                    result.page = page
                    if not (page.obstacle or hit.truncated) and page.provider in paid_now:
                        provider = providers[page.provider]
                        keep_for_fetch(self.dispatcher.cache, provider, result.url, hit, caller.reach(settings))
        broken = [each for each in self.registry.installed if each.state == "broken" and "search" in each.capabilities]
        misconfigured = [] if providers.keys() <= set(search.providers) else broken
        return SearchOutcome(
            search, now.date(), queries, results, count, list(providers.values()), misconfigured, policy.deadline
        )

    async def _planned(self, search: Search, caller: Caller, now: datetime) -> list[Query]:
        """A faulty query fails alone, unless there is no other."""
        for name in ("include_domains", "exclude_domains"):
            await refuse_private(name, " ".join(getattr(search.filters, name)), self.privacy)
        queries = [await plan_query(text, search, caller, self.registry, self.privacy, now) for text in search.queries]
        if all(query.refusal for query in queries):
            raise UsageError(queries[0].refusal)
        return queries

    async def _ask(self, query: Query, strategy: str | None, policy: CallPolicy, caller: Caller) -> None:
        def suffices(outcome: Outcome[SearchResponse]) -> bool:
            has_results = any(may_fit_dates(hit, query.request.filters) for hit in query.hits(outcome))
            return bool(outcome.response) if query.is_keyless else has_results

        if strategy == CHEAPEST:
            query.calls.sort(key=lambda call: (call.estimate.cost_usd is None, call.estimate.cost_usd or 0))
        if not (strategy or query.is_keyless):
            straggler_s = self.registry.settings.straggler_ms / 1000
            query.outcomes = await all_at_once(
                self.dispatcher, query.calls, policy, straggler_s, suffices, caller.progress
            )
        elif (kept := await self.dispatcher.cache.recall(query.calls)) and suffices(kept):
            query.outcomes = [kept]  # An answer that is already paid for goes before any request.
        else:
            query.outcomes = await one_by_one(self.dispatcher, query.calls, policy, suffices)


def _merged(queries: list[Query], settings: Settings, dispatcher: Dispatcher) -> Iterator[list[Result]]:
    """Each query's ranked list. A page is judged by every date that any provider gave it."""
    is_dated = any(query.request.filters.start or query.request.filters.end for query in queries)
    dates = (
        dates_by_page(hit for query in queries for each in query.outcomes for hit in query.hits(each))
        if is_dated
        else {}
    )
    for query in queries:
        lists = {each.provider: within_dates(query.hits(each), query.request.filters, dates) for each in query.outcomes}
        weights = {call.provider.name: call.provider.settings.weight for call in query.calls}
        results = merge(lists, weights, dedupe=settings.merge_dedupe, by_rank=settings.merge_order == "rank")
        only_found = Counter(next(iter(result.ranks)) for result in results if len(result.ranks) == 1)
        for outcome in query.outcomes:
            query.removed["date"][outcome.provider] = len(query.hits(outcome)) - len(lists[outcome.provider])
            if outcome.response and outcome.age_s is None:
                dispatcher.ledger.count_only_found(outcome.provider, only_found[outcome.provider])
        yield results


def _best_text(result: Result) -> tuple[Page, Hit] | None:
    """The longest text that a provider gave and that is no wall, and the hit that had it."""
    texts = [(_page_of(result, name, hit), hit) for name, hit in result.hits if hit.content and hit.content.strip()]
    return max(texts, key=lambda each: (not each[0].obstacle, len(each[0].text)), default=None)


def _page_of(result: Result, provider: str, hit: Hit) -> Page:
    wall = detect_wall(text := hit.content or "", hit.title)
    notes = [f"warning: the text looks like {DESCRIPTIONS[wall]}, not the page itself"] if wall else []
    notes += ["this may be only a part of the page; fetch its URL for all of it"] * hit.truncated
    return Page(result.url, result.fullest("title"), provider, text, notes, obstacle=wall)
