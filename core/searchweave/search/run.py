"""A whole search: choose the providers, check privacy, ask, filter and merge."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from searchweave.calls.call import Call, CallPolicy, Outcome, deadline_after
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.strategies import Progress, all_at_once, one_by_one
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Filters, Hit, SearchRequest, SearchResponse
from searchweave.net.urls import why_private_within
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import CHEAPEST, Options
from searchweave.providers.registry import Registry
from searchweave.search.filters import apply_filters, combine
from searchweave.search.merge import Result, merge

DEADLINE_S = 25
SLOW_DEADLINE_S = 55


@dataclass(frozen=True)
class Search:
    """What a caller asks for. No `providers` means the default, and `options` go by provider."""

    query: str
    providers: Sequence[str] = ()
    filters: Filters = field(default_factory=Filters)
    count: int = 8
    need_content: bool = False
    fresh: bool = False
    options: Mapping[str, Options] = field(default_factory=dict)
    timeout_s: float | None = None


@dataclass(frozen=True)
class SearchOutcome:
    """`results` is the whole merged list, and `count` how much of it was asked for."""

    request: SearchRequest
    providers: list[UsableProvider]
    outcomes: list[Outcome[SearchResponse]]
    results: list[Result]
    count: int
    removed: dict[str, Counter[str]]  # By provider, then by filter.


async def run_search(search: Search, registry: Registry, dispatcher: Dispatcher, progress: Progress) -> SearchOutcome:
    settings = registry.settings
    terms, filters = combine(search.query, search.filters)
    request = SearchRequest(
        query=search.query, terms=terms, count=search.count, need_content=search.need_content, fresh=search.fresh
    ).model_copy(update={"filters": filters})
    providers = registry.for_search(search.providers)
    _refuse_secret("query", search.query, settings.private_hosts)
    calls = list(_calls(request, providers, search.options, settings.private_hosts))

    @cache
    def filtered(outcome: Outcome[SearchResponse]) -> tuple[list[Hit], Counter[str]]:
        return apply_filters(outcome.response.hits if outcome.response else [], filters)

    def has_results(outcome: Outcome[SearchResponse]) -> bool:
        return bool(filtered(outcome)[0])

    seconds = SLOW_DEADLINE_S if any(call.estimate.slow for call in calls) else DEADLINE_S
    policy = CallPolicy(deadline_after(seconds, settings, search.timeout_s))
    if CHEAPEST in (search.providers or settings.default_search_provider):
        calls.sort(key=lambda call: (call.estimate.cost_usd is None, call.estimate.cost_usd or 0))
        outcomes = await one_by_one(dispatcher, calls, policy, has_results)
    else:
        outcomes = await all_at_once(dispatcher, calls, policy, settings.straggler_ms / 1000, has_results, progress)

    by_rank = settings.merge_dedupe and settings.merge_order == "rank"
    results = merge(
        {outcome.provider: filtered(outcome)[0] for outcome in outcomes},
        {provider.name: provider.settings.weight for provider in providers},
        dedupe=settings.merge_dedupe,
        by_rank=by_rank,
    )
    only_found = Counter(next(iter(result.ranks)) for result in results if len(result.ranks) == 1)
    for outcome in outcomes:
        if outcome.response and outcome.age_s is None:
            dispatcher.ledger.count_only_found(outcome.provider, only_found[outcome.provider])
    count = min(search.count, len(results)) if by_rank else len(results)
    removed = {outcome.provider: filtered(outcome)[1] for outcome in outcomes}
    return SearchOutcome(request, providers, outcomes, results, count, removed)


def _calls(
    request: SearchRequest, providers: list[UsableProvider], options: Mapping[str, Options], private_hosts: list[str]
) -> Iterator[Call[SearchResponse]]:
    for provider in providers:
        given, model, complaint = options.get(provider.name) or Options({}, provider.plugin.default_options())
        if complaint:
            raise UsageError(complaint)
        for name, value in given.items():
            for item in value if isinstance(value, list) else [value]:
                _refuse_secret(name, str(item), private_hosts)
        # Each gets its own copy, so that a plugin cannot edit the filters that its hits are checked against.
        yield Call(
            provider, request.model_copy(update={"filters": Filters(**dict(request.filters))}), SearchResponse, model
        )


def _refuse_secret(argument: str, text: str, private_hosts: list[str]) -> None:
    if why := why_private_within(text, private_hosts):
        raise UsageError(f"{argument}: a URL in it must not be sent to a remote service, as {why}; leave it out")
