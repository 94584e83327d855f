"""Reading one page: each provider in turn, until one returns real text."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from searchweave.calls.call import Call, CallPolicy, Outcome
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.failures import Failure
from searchweave.calls.reuse import page_call
from searchweave.calls.strategies import one_by_one
from searchweave.contract.models import FetchResponse
from searchweave.net.urls import why_private
from searchweave.pages.walls import DESCRIPTIONS, detect_wall
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.registry import Registry

PageCall = Call[FetchResponse]
Outcomes = list[Outcome[FetchResponse]]


@dataclass(frozen=True)
class PageOutcome:
    """Every provider's outcome for one URL, of which at most one has a response. `hint` names another to try."""

    url: str
    outcomes: Outcomes
    hint: str = ""

    @property
    def source(self) -> Outcome[FetchResponse] | None:
        return next((outcome for outcome in self.outcomes if outcome.response), None)


class Chain:
    """The readers of one fetch. `names` are those that its caller chose, if any."""

    def __init__(
        self, registry: Registry, dispatcher: Dispatcher, names: Sequence[str], fresh: bool, deadline: float
    ) -> None:
        self.providers = registry.for_fetch(names)
        self.give_up: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._registry, self._dispatcher, self._names, self._fresh = registry, dispatcher, names, fresh
        self._is_pinned = any(provider.name in names for provider in self.providers)
        self._policy = CallPolicy(deadline, inspect=lambda page: page.obstacle or detect_wall(page.content, page.title))

    async def read(self, url: str, fragments: Sequence[str], needs_links: bool) -> PageOutcome:
        """Remote readers give no navigation links or PDF pages, so where those are needed the local ones go first."""
        needs_structure = needs_links or any(re.search(r"(?i)(^|&)page=", fragment) for fragment in fragments)
        private = why_private("#".join([url, *fragments]), self._registry.settings.private_hosts)
        allowed = [provider for provider in self.providers if provider.is_local or not private]
        rounds = [allowed]
        if needs_structure and not (self._is_pinned or self._registry.settings.fetch_provider_order):
            rounds = [[each for each in allowed if each.is_local == is_local] for is_local in (True, False)]
        elif not (private or self._is_pinned) and (kept := await self._left_by_a_search(url)):
            return PageOutcome(url, [kept])
        outcomes: Outcomes = []
        for providers in rounds:
            if not (self.give_up.done() or any(map(_is_real, outcomes))):
                calls = [self._call(provider, url) for provider in providers]
                outcomes += await one_by_one(
                    self._dispatcher, calls, self._policy, _is_real, self._prepare, self.give_up
                )
        with_text = [each for each in outcomes if each.response and each.response.content.strip()]
        best = max(with_text, key=_merit, default=None)
        outcomes = [each if each is best else _as_failure(each) for each in outcomes]
        if private and not best:
            withheld = Failure("skipped", f"not sent to a remote service: {private}", withheld=True)
            outcomes[:0] = [Outcome(each.name, failure=withheld) for each in self.providers if each not in allowed]
        return PageOutcome(url, outcomes, "" if private or (best and _is_real(best)) else self._hint(outcomes))

    def _call(self, provider: UsableProvider, url: str) -> PageCall:
        return page_call(provider, url, self._registry.settings.private_hosts, self._fresh)

    async def _left_by_a_search(self, url: str) -> Outcome[FetchResponse] | None:
        """The page text from a searcher that is not in the chain. The chain recalls its own members' text."""
        for provider in self._registry.usable("search"):
            if provider in self.providers:
                continue
            if kept := await self._dispatcher.cache.recall(self._call(provider, url)):
                return kept
        return None

    def _prepare(self, call: PageCall, earlier: Outcomes) -> PageCall | None:
        """Leave out a reader that is only for obstacles that nobody met, and tell the others what went wrong."""
        declared, met = call.provider.plugin.declaration, {each.obstacle for each in earlier if each.obstacle}
        is_named = declared.name in self._names or (
            declared.name in self._registry.settings.fetch_provider_order and (declared.opt_in or not met)
        )
        if declared.overcomes and not is_named and met.isdisjoint(declared.overcomes):
            return None
        if not earlier:
            return call
        failures = {each.provider: each.obstacle or (each.failure.kind if each.failure else "") for each in earlier}
        return replace(call, request=call.request.model_copy(update={"earlier_failures": failures}))

    def _hint(self, outcomes: Outcomes) -> str:
        met = {outcome.obstacle for outcome in outcomes}
        for provider in self._registry.usable("fetch"):
            if provider not in self.providers and met.intersection(provider.plugin.declaration.overcomes):
                return f'provider="{provider.name}" may be able to read it'
        return ""


def _is_real(outcome: Outcome[FetchResponse]) -> bool:
    return bool(outcome.response) and not outcome.obstacle


def _merit(outcome: Outcome[FetchResponse]) -> tuple[bool, bool, int]:
    assert outcome.response
    return not outcome.obstacle, outcome.obstacle != "garbled", len(outcome.response.content)


def _as_failure(outcome: Outcome[FetchResponse]) -> Outcome[FetchResponse]:
    if not (outcome.response and outcome.obstacle):
        return outcome
    failure = Failure("unreadable", f"it returned {DESCRIPTIONS[outcome.obstacle]}")
    return replace(outcome, response=None, failure=failure)
