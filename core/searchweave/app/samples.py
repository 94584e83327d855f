"""A provider's ordinary call, for `doctor` to make and for others to price."""

from typing import Any

from searchweave.calls.call import Call
from searchweave.contract.models import FetchRequest, FetchResponse, SearchRequest, SearchResponse
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Capability


def sample_call(provider: UsableProvider, capability: Capability, fresh: bool = False) -> Call[Any]:
    if capability == "search":
        request = SearchRequest(query="tide tables", count=1, fresh=True)
        return Call(provider, request, SearchResponse, provider.plugin.default_options())
    return Call(provider, FetchRequest(url="https://example.com/", fresh=fresh), FetchResponse)


def sample_prices(provider: UsableProvider) -> dict[Capability, float | None]:
    """In dollars, or None where the plugin gives no price."""
    return {kind: sample_call(provider, kind).estimate.cost_usd for kind in provider.plugin.capabilities}
