"""One request to one provider, the policy that it runs under, and how it ended."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from searchweave.calls.failures import Failure
from searchweave.contract.errors import Obstacle
from searchweave.contract.models import Estimate, FetchRequest, FetchResponse, SearchRequest, SearchResponse
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Capability, describe
from searchweave.store.tokens import Token

Response = TypeVar("Response", SearchResponse, FetchResponse)

# A larger answer is turned into JSON and back on a thread, since that would hold up every other call.
LARGE_CHARS = 500_000
# An event loop may fire a timer this much too early.
TIMER_RESOLUTION_S = 0.016


@dataclass(frozen=True, eq=False)
class Call(Generic[Response]):
    provider: UsableProvider
    request: SearchRequest | FetchRequest
    response_type: type[Response]
    options: BaseModel | None = None

    @property
    def capability(self) -> Capability:
        return "search" if isinstance(self.request, SearchRequest) else "fetch"

    @property
    def estimate(self) -> Estimate:
        return self._estimated if isinstance(self._estimated, Estimate) else Estimate()

    @property
    def price_usd(self) -> float | None:
        """What a budget has to allow for, or None if that is unknown. A local provider that names no price is free."""
        return 0 if self.estimate.cost_usd is None and self.provider.is_local else self.estimate.cost_usd

    @property
    def defect(self) -> str | None:
        """What is wrong with the plugin's estimate hook, if anything."""
        return self._estimated if isinstance(self._estimated, str) else None

    @cached_property
    def _estimated(self) -> Estimate | str:
        hook, settings = self.provider.plugin.hooks.estimate, self.provider.settings
        try:
            estimate = hook(request=self.request, settings=settings, options=self.options)
        except (Exception, SystemExit) as error:
            return f"its estimate hook raised {describe(error)}"
        if estimate is None or isinstance(estimate, Estimate):
            return estimate or Estimate()
        return "its estimate hook must return an Estimate"


@dataclass(frozen=True)
class CallPolicy:
    """`deadline` is on the event loop's clock. A last resort is tried even while its provider is paused.
    `ignore_pauses` goes further: not even a Retry-After or another call's probe holds it back.

    `inspect` finds what is wrong with a response. One that has an obstacle is never kept for reuse.
    `payer` is the named caller whose budget and spend record a new request goes to.
    """

    deadline: float
    last_resort: bool = False
    retry_timeouts: bool = True
    inspect: Callable[[UsableProvider, Any], Obstacle | None] = lambda provider, response: None
    ignore_pauses: bool = False
    payer: Token | None = None


@dataclass(frozen=True, eq=False)
class Outcome(Generic[Response]):
    """Either a response or a failure. `age_s` is set when the response was paid for by an earlier call."""

    provider: str
    response: Response | None = None
    failure: Failure | None = None
    obstacle: Obstacle | None = None
    cost_usd: float = 0
    unpriced: bool = False
    age_s: float | None = None
    paused: bool = False
