"""Calling a plugin's hooks against a pretend service."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import httpx

from searchweave.calls.failures import Failure, classify
from searchweave.contract.models import FetchRequest, FetchResponse, ProviderSettings, SearchRequest, SearchResponse
from searchweave.providers.plugin import Capability, Plugin
from searchweave.testing._samples import Sample

KEY = "kit0secret0key0a1b2c3d4"
HOOK_TIMEOUT_S = 5
ANY_URL = "https://example.org/tides"
RESPONSES = {"search": SearchResponse, "fetch": FetchResponse}

Result = SearchResponse | FetchResponse | Failure


@dataclass
class Service:
    """Answers with the author's `reply`. A step is the position of a request among those of one call."""

    plugin: Plugin
    settings: ProviderSettings
    reply: Any
    url: str
    runner: asyncio.Runner
    sent: list[httpx.Request] = field(default_factory=list)  # in the latest call
    samples: list[Sample] = field(default_factory=list)  # given in the latest call
    leaks: list[str] = field(default_factory=list)  # the places where the key has appeared

    def request(self, hook: Capability) -> SearchRequest | FetchRequest:
        return SearchRequest(query="tide tables", count=20) if hook == "search" else FetchRequest(url=self.url)

    def call(
        self, hook: Capability, instead: Callable[[], httpx.Response] | None = None, step: int | None = None
    ) -> Result:
        """What the core would make of the hook. `instead` answers the request at `step`, or else every request."""
        self.sent, self.samples = [], []

        def respond(request: httpx.Request) -> httpx.Response:
            self.sent.append(request)
            if instead and step in (None, len(self.sent) - 1):
                return instead()
            self.samples.append(Sample(self.reply(request) if callable(self.reply) else self.reply))
            return self.samples[-1].response()

        result: Result
        try:
            result = self.runner.run(self._attempt(hook, httpx.MockTransport(respond)))
        except Exception as error:
            result = classify(error, "its base URL", time.time())
        else:
            if not isinstance(result, RESPONSES[hook]):
                result = Failure("internal", f"it must return a {RESPONSES[hook].__name__}")
        self.look_for_key(result, f"an error from {hook}" if isinstance(result, Failure) else f"what {hook} returns")
        return result

    def look_for_key(self, value: object, place: str) -> None:
        if KEY in repr(value):
            self.leaks.append(place)

    async def _attempt(self, hook: Capability, transport: httpx.MockTransport) -> Any:
        http = httpx.AsyncClient(base_url=self.settings.base_url, transport=transport)
        async with http, asyncio.timeout(HOOK_TIMEOUT_S):
            return await getattr(self.plugin.hooks, hook)(
                request=self.request(hook),
                settings=self.settings,
                options=self.plugin.default_options(),
                http=http,
                proxy_for=lambda url: None,
                ca_bundle=None,
                reserve=_always_room,
            )


async def _always_room(usd: float) -> bool:
    return True
