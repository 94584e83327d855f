"""The hooks of a provider. An implementation takes only the arguments that it needs."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import httpx
    from pydantic import BaseModel

    from searchweave.contract import models
    from searchweave.contract.downloads import DownloadRequest, DownloadResponse

hookspec = pluggy.HookspecMarker("searchweave")
hookimpl = pluggy.HookimplMarker("searchweave")


@hookspec(firstresult=True)
def provider() -> models.Provider:
    """Declare the provider. This is the only required hook."""
    raise NotImplementedError


@hookspec(firstresult=True)
async def search(
    request: models.SearchRequest, settings: models.ProviderSettings, options: BaseModel | None, http: httpx.AsyncClient
) -> models.SearchResponse:
    """Make one attempt at a search."""
    raise NotImplementedError


@hookspec(firstresult=True)
async def fetch(
    request: models.FetchRequest,
    settings: models.ProviderSettings,
    http: httpx.AsyncClient,
    proxy_for: Callable[[str], str | None],
    ca_bundle: Path | None,
    reserve: Callable[[float], Awaitable[bool]],
) -> models.FetchResponse:
    """Make one attempt at reading the whole of one page.

    `proxy_for` gives the user's proxy for a URL, if any, and `ca_bundle` the certificates that they trust besides
    the system's. Both are for connections that do not go through `http`.

    `await reserve(usd)` adds to the estimate before a request that would pass it, and is false if a budget has no room.
    """
    raise NotImplementedError


@hookspec(firstresult=True)
async def download(
    request: DownloadRequest, settings: models.ProviderSettings, http: httpx.AsyncClient
) -> DownloadResponse:
    """For a local reader: send one guarded request, with no cookie, and follow no redirect.

    Raise only if the URL must not be read, no answer came, or the body is too large.
    """
    raise NotImplementedError


@hookspec(firstresult=True)
def estimate(
    request: models.SearchRequest | models.FetchRequest, settings: models.ProviderSettings, options: BaseModel | None
) -> models.Estimate:
    """Say what the request will cost and how long one attempt may take."""
    raise NotImplementedError


@hookspec(firstresult=True)
def status(settings: models.ProviderSettings) -> Iterable[str]:
    """Give lines for the status report, quickly and without using the network.

    Raise a `ProviderError` if the machine lacks something. The provider is then unconfigured, for that reason.
    """
    raise NotImplementedError


@hookspec(firstresult=True)
async def close() -> None:
    """Release what the plugin holds, within a second. Another client in the process may still use the plugin."""
    raise NotImplementedError
