"""Running a plugin's hook once, within a time limit, with nothing secret in what comes back."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from searchweave.calls.call import LARGE_CHARS, Call, Response
from searchweave.calls.cleaning import cleaned
from searchweave.calls.failures import Failure, classify
from searchweave.config.redaction import Redactor, keys_in
from searchweave.config.settings import Settings
from searchweave.contract.errors import ProviderError
from searchweave.contract.models import FetchResponse, SearchResponse
from searchweave.contract.text import duration
from searchweave.net.loops import mark_request
from searchweave.net.proxies import Proxies
from searchweave.providers.discovery import UsableProvider
from searchweave.throttle.gate import Gate, before_request
from searchweave.throttle.timer import clock

if TYPE_CHECKING:
    import ssl

    import httpx

CLOSE_TIMEOUT_S = 1


class HookRunner:
    """Owns one HTTP client for each provider, made on first use."""

    def __init__(
        self, settings: Settings, proxies: Proxies, user_agent: str, redactor: Redactor, now: Callable[[], float]
    ) -> None:
        self._settings = settings
        self._proxies = proxies
        self._user_agent = user_agent
        self._redactor = redactor
        self._now = now
        self._clients: dict[UsableProvider, httpx.AsyncClient] = {}

    def client(self, provider: UsableProvider) -> httpx.AsyncClient:
        if provider not in self._clients:
            from searchweave.net.client import client

            contact = provider.is_local and self._settings.contact  # It is for sites, and no service needs it.
            user_agent = f"{self._user_agent} ({contact})" if contact else self._user_agent
            self._clients[provider] = client(provider.settings.base_url, user_agent, self._tls, self._proxies)
            self._clients[provider].event_hooks["request"].append(before_request)
            # A base URL that the owner set could be this very server, which knows its own requests by their mark.
            if "base_url" in provider.settings.model_fields_set:
                self._clients[provider].event_hooks["request"].append(mark_request)
        return self._clients[provider]

    async def run(
        self, call: Call[Response], gate: Gate, reserve: Callable[[float], Awaitable[bool]]
    ) -> tuple[Response, str] | Failure:
        """The response and its JSON, or what went wrong."""
        provider = call.provider
        hook = getattr(provider.plugin.hooks, call.capability)
        started = clock()
        try:
            async with gate.open() as limit:
                http = self.client(provider)
                response = await hook(
                    request=call.request,
                    settings=provider.settings,
                    options=call.options,
                    http=http,
                    proxy_for=self._proxies.for_url,
                    ca_bundle=self._settings.ca_bundle,
                    reserve=reserve,
                )
            if not isinstance(response, call.response_type):
                wanted = call.response_type.__name__
                raise ProviderError("internal", f"its {call.capability} hook must return a {wanted}")
            keys = keys_in(provider.settings)
            return await asyncio.to_thread(cleaned, response, keys) if _is_large(response) else cleaned(response, keys)
        except (Exception, SystemExit) as error:
            if limit.expired():
                seconds = min(gate.attempt_s, clock() - started)
                return Failure("timeout", f"timed out after {duration(seconds)}", cost_usd=None)
            return self.redacted(self._explained(error, call))

    def redacted(self, failure: Failure) -> Failure:
        return replace(failure, message=self._redactor.line(failure.message, 500))

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()
        closing = [asyncio.ensure_future(hook) for provider in self._clients if (hook := provider.plugin.hooks.close())]
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*closing, return_exceptions=True), CLOSE_TIMEOUT_S)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        from searchweave.net.client import tls_context

        return tls_context(self._settings.ca_bundle)

    def _explained(self, error: BaseException, call: Call[Any]) -> Failure:
        provider = call.provider
        failure = classify(error, provider.origin("base_url"), self._now())
        key = provider.origin("api_key")
        if failure.kind == "auth" and hasattr(provider.settings, "api_key") and key not in failure.message:
            return replace(failure, message=f"{self._redactor.line(failure.message, 400)}; check {key}")
        return failure


def _is_large(response: SearchResponse | FetchResponse) -> bool:
    if isinstance(response, SearchResponse):
        return sum(len(hit.content or "") for hit in response.hits) > LARGE_CHARS
    return len(response.content) + len(response.full.text if response.full else "") > LARGE_CHARS
