"""Running a plugin's hook once, within a time limit, with nothing secret in what comes back."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from searchweave.calls.call import LARGE_CHARS, Call, Response, clock
from searchweave.calls.failures import Failure, classify
from searchweave.calls.gate import Gate, before_request
from searchweave.config.redaction import Redactor
from searchweave.config.settings import Settings
from searchweave.contract.errors import ProviderError
from searchweave.contract.models import FetchResponse, SearchResponse
from searchweave.contract.text import duration, well_formed
from searchweave.net.loops import mark_request
from searchweave.net.proxies import Proxies
from searchweave.providers.discovery import UsableProvider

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

            self._clients[provider] = client(provider.settings.base_url, self._user_agent, self._tls, self._proxies)
            self._clients[provider].event_hooks["request"].append(before_request)
            if "base_url" in provider.settings.model_fields_set:  # Only the owner's own address can lead back to us.
                self._clients[provider].event_hooks["request"].append(mark_request)
        return self._clients[provider]

    async def run(self, call: Call[Response], seconds: float, gate: Gate) -> tuple[Response, str] | Failure:
        """The response and its JSON, or what went wrong."""
        provider = call.provider
        hook = getattr(provider.plugin.hooks, call.capability)
        started = clock()
        try:
            async with gate.open_for(seconds) as limit:
                http = self.client(provider)
                response = await hook(
                    request=call.request,
                    settings=provider.settings,
                    options=call.options,
                    http=http,
                    proxy_for=self._proxies.for_url,
                    ca_bundle=self._settings.ca_bundle,
                )
            if not isinstance(response, call.response_type):
                wanted = call.response_type.__name__
                raise ProviderError("internal", f"its {call.capability} hook must return a {wanted}")
            return await asyncio.to_thread(self._cleaned, response) if _is_large(response) else self._cleaned(response)
        except (Exception, SystemExit) as error:
            if limit.expired():
                return Failure(
                    "timeout", f"timed out after {duration(min(seconds, clock() - started))}", maybe_billed=True
                )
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

    def _cleaned(self, response: Response) -> tuple[Response, str]:
        """The response with every key masked, and its JSON."""
        try:
            original = response.model_dump_json(warnings="error")
        except ValueError:  # Most likely half of a surrogate pair, from a text that was cut in UTF-16.
            response = response.model_validate(well_formed(response.model_dump(warnings=False)))
            original = response.model_dump_json()
        clean = self._redactor.page(original)
        return response if clean == original else response.model_validate_json(clean), clean

    def _explained(self, error: BaseException, call: Call[Any]) -> Failure:
        provider = call.provider
        failure = classify(error, provider.origin("base_url"), self._now())
        key = provider.origin("api_key")
        if failure.kind == "auth" and hasattr(provider.settings, "api_key") and key not in failure.message:
            return replace(failure, message=f"{self._redactor.line(failure.message, 400)}; check {key}")
        return failure


def _is_large(response: SearchResponse | FetchResponse) -> bool:
    parts = response.hits if isinstance(response, SearchResponse) else [response]
    return sum(len(part.content or "") for part in parts) > LARGE_CHARS
