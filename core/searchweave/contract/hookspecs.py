"""The hooks of a provider. An implementation takes only the arguments that it needs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import httpx
    from pydantic import BaseModel

    from searchweave.contract import models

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
    request: models.FetchRequest, settings: models.ProviderSettings, http: httpx.AsyncClient
) -> models.FetchResponse:
    """Make one attempt at reading the whole of one page."""
    raise NotImplementedError


@hookspec(firstresult=True)
def estimate(
    request: models.SearchRequest | models.FetchRequest, settings: models.ProviderSettings, options: BaseModel | None
) -> models.Estimate:
    """Say what the request will cost and how long one attempt may take."""
    raise NotImplementedError


@hookspec(firstresult=True)
def status(settings: models.ProviderSettings) -> Iterable[str]:
    """Give lines for the status report, without using the network."""
    raise NotImplementedError
