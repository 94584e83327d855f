"""The plugin API. Everything else in this package, apart from `searchweave.client` and `.testing`, is private."""

from searchweave.contract.downloads import DownloadRequest, DownloadResponse
from searchweave.contract.errors import ProviderError
from searchweave.contract.hookspecs import hookimpl
from searchweave.contract.hosts import Host
from searchweave.contract.models import (
    Estimate,
    FetchRequest,
    FetchResponse,
    Filters,
    FullText,
    Hit,
    Image,
    Provider,
    ProviderSettings,
    SearchRequest,
    SearchResponse,
)
from searchweave.pages.threads import Post, join_posts

__all__ = [
    "DownloadRequest",
    "DownloadResponse",
    "Estimate",
    "FetchRequest",
    "FetchResponse",
    "Filters",
    "FullText",
    "Hit",
    "Host",
    "Image",
    "Post",
    "Provider",
    "ProviderError",
    "ProviderSettings",
    "SearchRequest",
    "SearchResponse",
    "hookimpl",
    "join_posts",
]
