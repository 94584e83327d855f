"""One request to one provider, and how it ended."""

from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from pydantic import BaseModel

from searchweave.calls.failures import Failure
from searchweave.contract.models import Estimate, FetchRequest, FetchResponse, SearchRequest, SearchResponse
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Capability, describe

Response = TypeVar("Response", SearchResponse, FetchResponse)


@dataclass(frozen=True, eq=False)
class Call(Generic[Response]):
    provider: UsableProvider
    request: SearchRequest | FetchRequest
    options: BaseModel | None
    response_type: type[Response]
    estimate: Estimate
    defect: str | None = None  # What went wrong in the estimate hook.

    @classmethod
    def of(
        cls,
        provider: UsableProvider,
        request: SearchRequest | FetchRequest,
        response_type: type[Response],
        options: BaseModel | None = None,
    ) -> Self:
        options = options or provider.plugin.default_options()
        try:
            estimate = provider.plugin.hooks.estimate(request=request, settings=provider.settings, options=options)
        except (Exception, SystemExit) as error:
            return cls(provider, request, options, response_type, Estimate(), f"raised {describe(error)}")
        if estimate is None or isinstance(estimate, Estimate):
            return cls(provider, request, options, response_type, estimate or Estimate())
        return cls(provider, request, options, response_type, Estimate(), "must return an Estimate")

    @property
    def capability(self) -> Capability:
        return "search" if isinstance(self.request, SearchRequest) else "fetch"


@dataclass(frozen=True)
class Outcome(Generic[Response]):
    """Either a response or a failure. `age_s` is set when the response was paid for by an earlier call."""

    provider: str
    response: Response | None = None
    failure: Failure | None = None
    cost_usd: float = 0
    unpriced: bool = False
    age_s: float | None = None
    paused: bool = False
