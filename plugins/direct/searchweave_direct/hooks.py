"""The provider's declaration and hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from searchweave import DownloadRequest, DownloadResponse, Estimate, FetchRequest, FetchResponse, Provider, hookimpl

if TYPE_CHECKING:
    import httpx


@hookimpl
def provider() -> Provider:
    return Provider(name="direct", local=True, priority=20, draws=True)


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0, timeout_s=20)


@hookimpl
async def fetch(request: FetchRequest, http: httpx.AsyncClient) -> FetchResponse:
    from searchweave_direct.reading import read

    return await read(request, http)


@hookimpl
async def download(request: DownloadRequest, http: httpx.AsyncClient) -> DownloadResponse:
    from searchweave_direct import reading

    return await reading.download(request, http)
