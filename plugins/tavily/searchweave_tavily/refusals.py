"""Tavily's refusals in our own words, since its own urge the model to sign up or pay."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from searchweave import ProviderError

if TYPE_CHECKING:
    import httpx

# A longer reply is a page or results, and parsing it twice would hold up other calls.
MAX_REFUSAL_BYTES = 65_536
KEYLESS_CAP = "the allowance for use without a key is spent; set TAVILY_API_KEY to go on"
SPENT = {
    402: "the account has no credit left",
    432: "the credit limit of the key or its plan is reached",
    433: "the account's pay-as-you-go limit is reached",
}


def raise_for_refusal(reply: httpx.Response, keyless: bool) -> None:
    status, envelope = reply.status_code, _keyless_envelope(reply)
    if "cap_reached" in envelope.get("code", "") or (keyless and status in SPENT):
        raise ProviderError("quota", KEYLESS_CAP, envelope.get("retry_after_seconds") or _retry_after(reply))
    if status in SPENT:
        raise ProviderError("quota", f"HTTP {status}: {SPENT[status]}")
    if status == 434:
        raise ProviderError("server", "HTTP 434: it cannot load pages at the moment")
    if keyless and status == 429:
        message = "too many requests without a key; wait, or set TAVILY_API_KEY"
        raise ProviderError("rate_limit", message, envelope.get("retry_after_seconds") or _retry_after(reply))
    if (keyless and status in (401, 403)) or (envelope and reply.is_success):
        raise ProviderError("auth", "it refused the request" + (", which had no key" if keyless else ""))
    if (keyless or envelope) and not reply.is_success:
        import httpx

        # The core would quote the body in its message, so the error is raised from a copy without one.
        reply = httpx.Response(status, headers=reply.headers, request=reply.request)
    reply.raise_for_status()


def _keyless_envelope(reply: httpx.Response) -> dict[str, Any]:
    """The `error` object in which the keyless mode refuses, whatever the status."""
    if len(reply.content) > MAX_REFUSAL_BYTES:
        return {}
    with suppress(ValueError):
        match reply.json():
            case {"error": {"code": str()} as envelope}:
                return dict(envelope)
    return {}


def _retry_after(reply: httpx.Response) -> float | None:
    with suppress(KeyError, ValueError):
        return float(reply.headers["Retry-After"])
    return None
