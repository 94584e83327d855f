"""The plugin API. Everything else in this package, apart from `searchweave.testing`, is private."""

from searchweave.errors import ProviderError
from searchweave.hookspecs import hookimpl
from searchweave.hosts import Host
from searchweave.models import (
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
