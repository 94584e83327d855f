"""Telling Brave's refusals apart."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from searchweave import ProviderError

if TYPE_CHECKING:
    import httpx


def raise_for_refusal(reply: httpx.Response) -> None:
    """Brave's error code says more than the HTTP status. A bad key, for example, is a 422."""
    code, meta = "", {}
    if not reply.is_success:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            error = reply.json()["error"]
            code, meta = str(error.get("code")), dict(error.get("meta") or {})
    if code == "SUBSCRIPTION_TOKEN_INVALID":
        raise ProviderError("auth", "the key was refused")
    if code == "USAGE_LIMIT_EXCEEDED":
        raise ProviderError("quota", "the account's monthly spending limit is reached")
    if "QUOTA" in code or (reply.status_code == 429 and _month_is_spent(meta)):
        raise ProviderError("quota", "the plan's requests for this month are spent")
    if reply.status_code == 429 and "Retry-After" not in reply.headers:
        rate = meta.get("rate_limit")
        remedy = f"; the plan allows {rate} a second, so set BRAVE_RATE_LIMIT={rate}" if isinstance(rate, int) else ""
        # The header has two values: the seconds until the per-second limit resets, and until the monthly one does.
        reset = reply.headers.get("X-RateLimit-Reset", "").partition(",")[0].strip()
        raise ProviderError(
            "rate_limit", f"HTTP 429: too many requests{remedy}", int(reset) if reset.isdecimal() else 1
        )
    match meta:
        case {"errors": [{"loc": [*_, field], "msg": str(reason)}, *_]}:  # Its summary names no field.
            raise ProviderError("rejected", f"HTTP {reply.status_code}: it refused {field}: {reason}")
    reply.raise_for_status()


def _month_is_spent(meta: dict[str, Any]) -> bool:
    match meta:
        case {"quota_current": int(used), "quota_limit": int(limit)}:
            return used >= limit > 0
    return False
