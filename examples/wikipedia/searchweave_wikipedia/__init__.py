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
    # A specialist: it is asked only by name, or when a search includes its domain.
    return Provider(name="wikipedia", settings=WikipediaSettings, domains=["wikipedia.org"])


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0)


@hookimpl
async def search(request: SearchRequest, settings: WikipediaSettings, http: httpx.AsyncClient) -> SearchResponse:
    site = settings.base_url.replace("//en.", f"//{request.language or 'en'}.")

    def to_hit(page: Any) -> Hit:
        url = f"{site}/wiki/{quote(page['key'], safe='/:(),')}"
        excerpt = re.sub(r"</?span[^>]*>", "", page.get("excerpt") or "")
        return Hit(url=url, title=page["title"], snippet=html.unescape(excerpt))

    reply = await http.get(f"{site}/w/rest.php/v1/search/page", params={"q": request.terms, "limit": request.count})
    reply.raise_for_status()
    has_language = f"//{request.language}." in site
    return SearchResponse.from_rows(reply.json()["pages"], to_hit, honoured=["language"] if has_language else [])
