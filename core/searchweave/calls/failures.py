"""Turning whatever a plugin raised into a kind of failure and a message that names the remedy."""

from __future__ import annotations

import math
import re
import ssl
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from searchweave.contract.errors import CutShort, Kind, Obstacle, ProviderError
from searchweave.contract.models import PARSING_ERRORS
from searchweave.contract.text import duration
from searchweave.providers.plugin import describe
from searchweave.store.ledger import BudgetCause

if TYPE_CHECKING:
    import httpx

_KIND_BY_STATUS: dict[int, Kind] = {
    401: "auth", 402: "quota", 403: "auth", 408: "timeout", 425: "server", 429: "rate_limit",
}  # fmt: skip
_PROXY_REMEDY = "check SEARCHWEAVE_PROXY, HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY"
_TRUST_REMEDY = "if your network inspects TLS, set SEARCHWEAVE_CA_BUNDLE to its CA's PEM file"
_WRONG_DATE, _WRONG_NAME = "check this machine's clock", "check the host name in the address"
_REMEDY_BY_OPENSSL_CODE = {9: _WRONG_DATE, 10: _WRONG_DATE, 62: _WRONG_NAME, 64: _WRONG_NAME}


@dataclass(frozen=True)
class Failure:
    kind: Kind
    message: str
    retry_after: float | None = None
    cost_usd: float | None = 0  # None if the service may have done the work, so that the estimate stands.
    obstacle: Obstacle | None = None
    connected: bool = True
    ran_out_of_time: bool = False  # Our time, so it is no fault of the provider's.
    over_budget: BudgetCause | None = None
    withheld: bool = False  # The request was not sent, since a remote service must not see it.

    @classmethod
    def not_asked(cls, waited_s: float) -> Failure:
        waited = f" after {duration(waited_s)} in the queue for its rate limit" if waited_s >= 0.1 else ""
        return cls("skipped", f"not asked: too little time was left{waited}", ran_out_of_time=True)

    @classmethod
    def out_of_time(cls, waited_s: float) -> Failure:
        message = f"the deadline passed, after {duration(waited_s)} in the queue for its rate limit"
        return cls("skipped", message, ran_out_of_time=True)

    @property
    def retryable(self) -> bool:
        is_passing_fault = self.kind == "bad_reply" and self.retry_after is not None
        return is_passing_fault or self.ran_out_of_time or self.kind in ("timeout", "network", "server", "rate_limit")


def classify(error: BaseException, base_url_origin: str, now: float) -> Failure:
    """The message may still hold a key, so redact it before it is clipped or shown."""
    import httpx

    match error:
        case ProviderError():
            cost_usd = _amount(error.cost_usd)
            if cost_usd is None and error.kind != "bad_reply":
                cost_usd = 0
            return Failure(error.kind, str(error.message), _amount(error.retry_after), cost_usd, error.obstacle)
        case CutShort():
            return Failure("network", "the connection broke in the middle of the reply", cost_usd=None)
        case httpx.HTTPStatusError():
            return _from_status(error.response, base_url_origin, now)
        case httpx.ConnectTimeout() | httpx.PoolTimeout():
            return Failure("timeout", "timed out while connecting", connected=False)
        case httpx.TimeoutException() | TimeoutError():
            return Failure("timeout", "timed out", cost_usd=None)
        case httpx.UnsupportedProtocol() | httpx.InvalidURL():
            return Failure("rejected", f"the request could not be formed: {error}; check {base_url_origin}")
        case httpx.LocalProtocolError():
            return Failure("rejected", f"the request could not be formed: {error}")
        case httpx.TransportError() | OSError():
            return Failure("network", _network_message(error, through_proxy=isinstance(error, httpx.ProxyError)))
        case httpx.DecodingError():
            return Failure("bad_reply", str(error), cost_usd=None)
        case _ if isinstance(error, PARSING_ERRORS) or _is_bad_xml(error):
            return Failure("bad_reply", f"its reply could not be read ({describe(error)})", cost_usd=None)
        case _:
            return Failure("internal", f"the plugin raised {describe(error)}")


def _is_bad_xml(error: BaseException) -> bool:
    """By the exception's module, since the XML parsers have no base class in common."""
    return any(kind.__module__.startswith(("xml.", "lxml.", "defusedxml.")) for kind in type(error).__mro__)


def _from_status(response: httpx.Response, base_url_origin: str, now: float) -> Failure:
    status = response.status_code
    kind = _KIND_BY_STATUS.get(status, "server" if status >= 500 else "rejected")
    # A 401 may quote a part of the key, which redaction would not recognise.
    detail = "the key was refused" if status == 401 else _detail(response)
    if status < 400 or (status in (404, 405) and not detail):
        detail = f"no such API at this address; check {base_url_origin}"
    message = f"HTTP {status}: {detail}" if detail else f"HTTP {status}"
    if response.extensions.get("relayed") and status in (403, 502, 503, 504):
        message += f"; this may be the proxy's answer, so {_PROXY_REMEDY}"
    return Failure(kind, message, seconds_to_wait(response.headers.get("Retry-After", ""), now))


def _detail(response: httpx.Response) -> str:
    import httpx

    try:
        return next(_messages(response.json()), "")
    except httpx.ResponseNotRead:
        return ""
    except (ValueError, RecursionError):
        return "" if "<" in response.text else response.text.strip()


def _messages(body: object) -> Iterator[str]:
    if isinstance(body, str) and body:
        yield body
    elif isinstance(body, list):
        for item in body:
            yield from _messages(item)
    elif isinstance(body, dict):
        yield from _messages([body.get(key) for key in ("message", "detail", "error", "errors", "msg")])


def seconds_to_wait(header: str, now: float) -> float | None:
    """What a Retry-After header asks for."""
    with suppress(ValueError):
        return _amount(float(header))
    with suppress(ValueError):
        return _amount(parsedate_to_datetime(header).timestamp() - now)
    return None


def _amount(value: float | None) -> float | None:
    return max(value, 0) if isinstance(value, int | float) and math.isfinite(value) else None


def _network_message(error: BaseException, through_proxy: bool) -> str:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    if untrusted := next((cause for cause in causes if isinstance(cause, ssl.SSLCertVerificationError)), None):
        remedy = _REMEDY_BY_OPENSSL_CODE.get(getattr(untrusted, "verify_code", 0), _TRUST_REMEDY)
        return f"its TLS certificate is not trusted ({getattr(untrusted, 'verify_message', untrusted)}); {remedy}"
    reason = str(error) or "the connection was dropped"
    not_tls = any(
        isinstance(cause, ssl.SSLError) and re.search("WRONG_VERSION|RECORD_LAYER", str(cause)) for cause in causes
    )
    if through_proxy:
        if not_tls:
            reason = "the answer was not TLS; a proxy's own address mostly starts with http://"
        elif reason.startswith(("407", "Invalid username", "Requested ")):
            reason = "it wants a valid user:password@ in its address"
        return f"the proxy failed ({reason}); {_PROXY_REMEDY}"
    if not_tls:
        return "the answer was not TLS; check the port, and whether the address should start with http://"
    return f"network error ({reason})"
