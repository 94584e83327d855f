"""Reads a question and its answers through the Stack Exchange API."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from searchweave import Estimate, FetchRequest, FetchResponse, Host, Provider, ProviderError, ProviderSettings, hookimpl

if TYPE_CHECKING:
    import httpx

SITES = (
    r"(?:[a-z0-9-]+\.)*stackoverflow\.com",
    r"(?:[a-z0-9-]+\.)+stackexchange\.com",
    r"(?:superuser|serverfault|askubuntu)\.com",
    r"mathoverflow\.net",
)
PATH = r"/(?:questions|q)/([0-9]+)(?:/.*)?"
MAX_ANSWERS = 30
DEFAULT_WAIT_S = 60


class StackExchangeSettings(ProviderSettings):
    api_key: SecretStr | None = None
    base_url: str = "https://api.stackexchange.com"


@hookimpl
def provider() -> Provider:
    return Provider(
        name="stackexchange",
        settings=StackExchangeSettings,
        fetch_rate=15,  # It bans an address that sends over 30 requests a second.
        local=True,
        url_patterns=[site + PATH for site in SITES],
        disabled_with=["direct"],
    )


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0, timeout_s=15)


@hookimpl
async def fetch(request: FetchRequest, settings: StackExchangeSettings, http: httpx.AsyncClient) -> FetchResponse:
    from searchweave_stackexchange.page import question_page

    site = Host.of(request.url).name.removeprefix("www.")
    (number,) = re.findall(PATH, urlsplit(request.url).path)
    key = {"key": settings.api_key.get_secret_value()} if settings.api_key else {}

    async def get(path: str, **params: str | int) -> Any:
        reply = await http.get(f"/2.3/{path}", params={"site": site, "filter": "withbody", **params, **key})
        if reply.status_code == 400 and "error_id" in reply.text:
            raise _error(reply.json(), has_key=bool(key))
        return reply.raise_for_status().json()

    found = await get(f"questions/{number}")
    if not found.get("items"):
        raise ProviderError("unreadable", "there is no such question", found.get("backoff"), obstacle="gone")
    question, answers = found["items"][0], dict[str, Any](items=[])
    if question["answer_count"]:
        answers = await get(f"questions/{number}/answers", sort="votes", order="desc", pagesize=MAX_ANSWERS)
    page = await question_page(request.url, site, question, answers["items"])
    backoff = max(found.get("backoff", 0), answers.get("backoff", 0))
    return page.model_copy(update={"backoff_s": backoff or None})


def _error(body: Any, has_key: bool) -> ProviderError:
    """Every error comes as HTTP 400, with a number of its own."""
    message, backoff = f"{body.get('error_name')}: {body.get('error_message')}", body.get("backoff")
    match body["error_id"]:
        case 502:
            seconds = re.search(r"(\d+) seconds", message)
            remedy = "" if has_key else "; set STACKEXCHANGE_API_KEY for 10,000 requests a day in place of 300"
            return ProviderError("quota", message + remedy, int(seconds[1]) if seconds else backoff or DEFAULT_WAIT_S)
        case 500 | 503:
            return ProviderError("server", message, backoff)
        case 400 if has_key and re.search(r"\bkey\b", message):
            return ProviderError("auth", message, backoff)
        case _:
            return ProviderError("rejected", message, backoff)
