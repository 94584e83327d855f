"""The plugin API. Everything else in this package, apart from `searchweave.testing`, is private."""

from searchweave.contract.errors import ProviderError
from searchweave.contract.hookspecs import hookimpl
from searchweave.contract.hosts import Host
from searchweave.contract.models import (
    Estimate,
    FetchRequest,
    FetchResponse,
    Filters,
    Hit,
    Provider,
    ProviderSettings,
    SearchRequest,
    SearchResponse,
)

__all__ = [
    "Estimate",
    "FetchRequest",
    "FetchResponse",
    "Filters",
    "Hit",
    "Host",
    "Provider",
    "ProviderError",
    "ProviderSettings",
    "SearchRequest",
    "SearchResponse",
    "hookimpl",
]
