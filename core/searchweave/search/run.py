"""Asking the chosen providers, and making one checked list of their answers."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from searchweave.calls.call import Call, Outcome
from searchweave.calls.dispatcher import CallPolicy, Dispatcher
from searchweave.calls.strategies import Progress, all_at_once, one_by_one
from searchweave.config.settings import Settings
from searchweave.contract.models import SearchRequest, SearchResponse
from searchweave.search.filters import apply_filters
from searchweave.search.merge import Result, merge

DEADLINE_S = 25
SLOW_DEADLINE_S = 55


@dataclass(frozen=True)
class SearchOutcome:
    """`results` is the whole merged list, and `count` how much of it was asked for."""

    request: SearchRequest
    outcomes: list[Outcome[SearchResponse]]
    results: list[Result]
    count: int
    removed: dict[str, Counter[str]]  # By provider, then by filter.


async def fan_out(
    guard: Dispatcher,
    request: SearchRequest,
    calls: Sequence[Call[SearchResponse]],
    settings: Settings,
    *,
    cheapest: bool,
    progress: Progress,
) -> SearchOutcome:
    def has_results(response: SearchResponse) -> bool:
        return bool(apply_filters(response.hits, request.filters)[0])

    seconds = SLOW_DEADLINE_S if any(call.estimate.slow for call in calls) else DEADLINE_S
    terms = CallPolicy(asyncio.get_running_loop().time() + (settings.request_timeout_ms or seconds * 1000) / 1000)
    if cheapest:
        by_price = sorted(calls, key=lambda call: (call.estimate.cost_usd is None, call.estimate.cost_usd or 0))
        outcomes = await one_by_one(guard, by_price, terms, has_results)
    else:
        outcomes = await all_at_once(guard, calls, terms, settings.straggler_ms / 1000, has_results, progress)

    sifted = {each.provider: apply_filters(each.response.hits, request.filters) for each in outcomes if each.response}
    by_rank = settings.merge_dedupe and settings.merge_order == "rank"
    results = merge(
        {provider: hits for provider, (hits, _) in sifted.items()},
        {call.provider.name: call.provider.settings.weight for call in calls},
        dedupe=settings.merge_dedupe,
        by_rank=by_rank,
    )
    count = min(request.count, len(results)) if by_rank else len(results)
    return SearchOutcome(
        request, outcomes, results, count, {provider: removed for provider, (_, removed) in sifted.items()}
    )
