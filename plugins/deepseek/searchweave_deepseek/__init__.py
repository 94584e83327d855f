"""DeepSeek: `POST /v1/tools/search` and `POST /v1/tools/fetch`."""

from __future__ import annotations

import json
import re
from datetime import UTC, date, datetime, timedelta, timezone
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

from searchweave import (
    Estimate,
    FetchRequest,
    FetchResponse,
    Hit,
    Provider,
    ProviderError,
    ProviderSettings,
    SearchRequest,
    SearchResponse,
    hookimpl,
)
from searchweave_deepseek.query import MAX_CHARS, fit_query, language_operator, shorten

if TYPE_CHECKING:
    import httpx

CALL_USD = 0.00075
MAX_COUNT = 50
BEIJING = timezone(timedelta(hours=8))
ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# Few enough characters to unescape in about a millisecond.
UNESCAPE_STEP_CHARS = 32_768
# In a fetch, these statuses describe the page and not the service, so a retry would not help.
PAGE_FAULTS = {
    403: "its policy refuses this address",
    404: "it found no usable text there",
    500: "it could not reach the site",
    504: "the site was too slow for it",
}


class DeepSeekSettings(ProviderSettings):
    api_key: SecretStr
    base_url: str = "https://api.deepseek.com"

    @field_validator("base_url")
    @classmethod
    def _without_the_api_path(cls, url: str) -> str:
        return re.sub(r"/v1(/tools)?/*$", "", url)


class DeepSeekOptions(BaseModel):
    model_config = ConfigDict(defer_build=True)

    ori_question: str = Field("", alias="ori_question", description="DeepSeek: the user's question.")
    localization: str = Field("", alias="localization", description="DeepSeek: an IP to localise by.")


@hookimpl
def provider() -> Provider:
    return Provider(
        name="deepseek", settings=DeepSeekSettings, options=DeepSeekOptions, priority=30, search_rate=100, fetch_rate=25
    )


@hookimpl
def estimate(request: SearchRequest | FetchRequest) -> Estimate:
    if isinstance(request, FetchRequest):  # DeepSeek gives up on a slow site after about 30.5 s.
        return Estimate(cost_usd=CALL_USD, timeout_s=35, slow=True)
    return Estimate(cost_usd=CALL_USD, timeout_s=8)


@hookimpl
async def search(
    request: SearchRequest, settings: DeepSeekSettings, options: DeepSeekOptions, http: httpx.AsyncClient
) -> SearchResponse:
    query, notes = fit_query(request)
    body = {"query": query, "count": min(request.count, MAX_COUNT), "need_content": request.need_content}
    if question := options.ori_question.strip():
        body["ori_question"] = shorten(question, MAX_CHARS)
        if len(question) > MAX_CHARS:
            notes.append(f"ori_question was shortened to its limit of {MAX_CHARS} characters")
    if options.localization:
        try:
            body["localization"] = str(ip_address(options.localization))
        except ValueError:
            notes.append("localization was left out: it must be an IP address; for a language, use locale")
    rows = (await _post(http, "search", body, settings)).raise_for_status().json()["results"]
    has_language = language_operator(request) in query.split()
    return SearchResponse.from_rows(
        rows, _hit, notes=notes, cost_usd=CALL_USD if rows else 0, honoured=["language"] if has_language else []
    )


@hookimpl
async def fetch(request: FetchRequest, settings: DeepSeekSettings, http: httpx.AsyncClient) -> FetchResponse:
    reply = await _post(http, "fetch", {"url": request.url}, settings)
    is_wrong_base_url = reply.status_code == 404 and not reply.content
    if reply.status_code in PAGE_FAULTS and not is_wrong_base_url:
        raise ProviderError("unreadable", f"{PAGE_FAULTS[reply.status_code]} (HTTP {reply.status_code})")
    if is_wrong_base_url:
        raise ProviderError("unreadable", "HTTP 404 with no reason; if every page fails so, check DEEPSEEK_BASE_URL")
    # Each step is slow for a large page, and another call needs many turns of the event loop between them.
    rest_s = len(reply.raise_for_status().content) // 2**20 / 1000
    await _let_others_run(rest_s)
    body = reply.text
    await _let_others_run(rest_s)
    page = json.loads(body)
    await _let_others_run(rest_s)
    content = await _unescaped(page["content"] or "")
    await _let_others_run(rest_s)
    return FetchResponse(content=content, title=page.get("title"), cost_usd=CALL_USD if content else 0)


async def _unescaped(text: str) -> str:
    """Remove the backslash that DeepSeek puts before every ASCII punctuation mark.

    Other calls run between the steps. A thread would not let them, since a regular expression holds the GIL.
    """
    pieces, start = [], 0
    while start < len(text):
        await _let_others_run()
        piece = text[start : start + UNESCAPE_STEP_CHARS]
        if (len(piece) - len(piece.rstrip("\\"))) % 2:  # It ends in the middle of an escape.
            piece = text[start : start + UNESCAPE_STEP_CHARS + 1]
        pieces.append("".join(ESCAPE.split(piece)))
        start += len(piece)
    return "".join(pieces)


async def _let_others_run(seconds: float = 0) -> None:
    import asyncio

    await asyncio.sleep(seconds)


async def _post(http: httpx.AsyncClient, tool: str, body: dict[str, Any], settings: DeepSeekSettings) -> httpx.Response:
    headers = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"}
    reply = await http.post(f"/v1/tools/{tool}", json=body, headers=headers)
    if reply.status_code == 429 and "Retry-After" not in reply.headers:  # Its limits are by the second.
        raise ProviderError("rate_limit", "HTTP 429: too many requests", retry_after=1)
    return reply


def _hit(row: Any) -> Hit:
    extras = {name: row.get(name) for name in ("rerank_score", "authority", "site_icon")}
    if str(extras["site_icon"]).startswith("data:"):  # A whole image, which can outweigh all the results.
        del extras["site_icon"]
    return Hit(
        url=re.sub(r"#\d+$", "", row["url"]),  # DeepSeek often appends #1.
        title=_undoubled(str(row.get("title") or "")),
        snippet=row.get("snippet"),
        summary=row.get("summary") or None,
        content=row.get("content") or None,  # Unlike a fetched page, it is not escaped.
        published=_beijing_day(row.get("date")),
        site=row.get("site_name"),
        extras={name: value for name, value in extras.items() if value not in (None, -1, "")},
    )


def _undoubled(title: str) -> str:
    """`Tides` for `Tides - Tides`."""
    half = title[: len(title) // 2 - 1]
    return half if title in (f"{half} - {half}", f"{half} | {half}") else title


def _beijing_day(timestamp: Any) -> date | None:
    """DeepSeek sends a day as the UTC time of its midnight in Beijing, which falls on the day before."""
    try:
        moment = datetime.fromisoformat(timestamp)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(BEIJING).date()
    except (TypeError, ValueError, OverflowError):
        return None
