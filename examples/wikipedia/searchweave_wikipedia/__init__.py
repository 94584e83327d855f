"""Wikipedia search, which needs no key."""

from __future__ import annotations

import html
import re
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from searchweave import Estimate, Hit, Provider, ProviderSettings, SearchRequest, SearchResponse, hookimpl

if TYPE_CHECKING:
    import httpx


class WikipediaSettings(ProviderSettings):
    base_url: str = "https://en.wikipedia.org"


@hookimpl
def provider() -> Provider:
    return Provider(name="wikipedia", settings=WikipediaSettings)


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0)


@hookimpl
async def search(request: SearchRequest, settings: WikipediaSettings, http: httpx.AsyncClient) -> SearchResponse:
    def to_hit(page: Any) -> Hit:
        url = f"{settings.base_url}/wiki/{quote(page['key'], safe='/:(),')}"
        excerpt = re.sub(r"</?span[^>]*>", "", page.get("excerpt") or "")
        return Hit(url=url, title=page["title"], snippet=html.unescape(excerpt))

    reply = await http.get("/w/rest.php/v1/search/page", params={"q": request.terms, "limit": request.count})
    reply.raise_for_status()
    return SearchResponse.from_rows(reply.json()["pages"], to_hit)
