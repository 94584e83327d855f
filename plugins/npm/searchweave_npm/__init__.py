"""Reads a package's page on npm's website from its entry in the registry."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from searchweave import Estimate, FetchRequest, FetchResponse, Provider, ProviderError, ProviderSettings, hookimpl

if TYPE_CHECKING:
    import httpx

_NAME = r"[A-Za-z0-9_~-][A-Za-z0-9_.~-]*"
# The name, perhaps in a scope, and perhaps a version.
PATH = rf"/package/((?:(?:@|%40){_NAME}(?:/|%2[Ff]))?{_NAME})(?:/v/([A-Za-z0-9_.+%-]+))?/?"
MAX_BYTES = 20 * 2**20


class NpmSettings(ProviderSettings):
    base_url: str = "https://registry.npmjs.org"


@hookimpl
def provider() -> Provider:
    return Provider(
        name="npm",
        settings=NpmSettings,
        local=True,
        url_patterns=[rf"npmjs\.(?:com|org){PATH}"],
        disabled_with=["direct"],
    )


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0, timeout_s=15)


@hookimpl
async def fetch(request: FetchRequest, http: httpx.AsyncClient) -> FetchResponse:
    from searchweave_npm.page import package_page

    url = urlsplit(request.url)
    ((name, version),) = re.findall(PATH, url.path)
    name, version = unquote(name), unquote(version)
    tab = parse_qs(url.query).get("activeTab", ["readme"])[0]
    return package_page(name, version or "latest", await _entry(http, name), tab)


async def _entry(http: httpx.AsyncClient, name: str) -> Any:
    import asyncio

    body = bytearray()
    async with http.stream("GET", f"/{quote(name, safe='@')}", headers={"Accept": "application/json"}) as reply:
        if reply.status_code == 404:
            raise ProviderError("unreadable", "there is no such public package")
        async for chunk in reply.raise_for_status().aiter_bytes():
            body += chunk
            if len(body) > MAX_BYTES:
                raise ProviderError("unreadable", f"its entry in the registry is over {MAX_BYTES >> 20} MiB")
    # The parser lets other threads run only while it is in a hook that is written in Python.
    return await asyncio.to_thread(json.loads, body, object_hook=lambda fields: fields)
