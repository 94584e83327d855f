"""The checks. Each yields the problems that it finds, as sentences that say what to change."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, get_args

import httpx
from pydantic import JsonValue, SecretStr, ValidationError

from searchweave.calls.failures import Failure, classify
from searchweave.contract.errors import Kind
from searchweave.contract.models import (
    Estimate,
    FetchRequest,
    FetchResponse,
    Hit,
    ProviderSettings,
    SearchRequest,
    SearchResponse,
)
from searchweave.contract.text import one_line
from searchweave.providers.plugin import BrokenPlugin, Capability, Plugin, describe, register
from searchweave.testing._samples import Path, lists_in, replaced
from searchweave.testing._sandbox import Seen, imported_afresh, sandbox

KEY = "kit0secret0key0a1b2c3d4"
HOOK_TIMEOUT_S = 5
REQUESTS: dict[Capability, SearchRequest | FetchRequest] = {
    "search": SearchRequest(query="tide tables", count=20),
    "fetch": FetchRequest(url="https://example.org/tides"),
}
RESPONSES = {"search": SearchResponse, "fetch": FetchResponse}
KINDS_BY_STATUS: dict[int, tuple[Kind, ...]] = {
    401: ("auth",), 429: ("rate_limit", "quota"), 500: ("server",), 503: ("server",),
}  # fmt: skip
MALFORMED_ROWS: list[JsonValue] = [None, {}]
USE_FROM_ROWS = "pass the rows to SearchResponse.from_rows, and read a field that a row must have as row[...]"


def check_plugin(plugin: str | ModuleType, reply: Any, *, settings: Mapping[str, object] | None = None) -> list[Hit]:
    """Check a plugin against a pretend service and return its hits, or raise an `AssertionError` on what to change.

    `plugin` is the value of its entry point, such as "searchweave_acme". `reply` is the JSON of a successful search
    (of a fetch, if it cannot search). `settings` are values for required settings other than keys and `base_url`.
    """
    __tracebackhide__ = True
    name = plugin if isinstance(plugin, str) else plugin.__name__
    problems, trials = [], []
    with ExitStack() as stack:
        # Making a loop takes a connection on Windows, and only a selector loop there connects through `socket`.
        runner = stack.enter_context(asyncio.Runner(loop_factory=asyncio.SelectorEventLoop))
        seen = stack.enter_context(sandbox())
        try:
            loaded = register(stack.enter_context(imported_afresh(name)))
            trials = [_Trial(loaded, variant, runner, seen) for variant in _settings_to_try(loaded, settings or {})]
        except BrokenPlugin as error:
            problems.append(one_line(str(error)))
        except (Exception, SystemExit) as error:
            problems.append(f"loading it raised {one_line(describe(error))}")
        problems += _network_use(seen, "loading it", "move that into the search or fetch hook")
        for trial, mode in zip(trials, ("", "without a key: "), strict=False):
            problems += [mode + problem for problem in dict.fromkeys(trial.problems(reply)) if problem not in problems]
    if KEY in seen.written.getvalue():
        problems.append("it prints or logs its key; remove that")
    if problems:
        raise AssertionError("\n- ".join([f"{name} needs changes:", *problems]).replace(KEY, "<key>"))
    return trials[0].hits


def _settings_to_try(plugin: Plugin, given: Mapping[str, object]) -> list[ProviderSettings]:
    """With a key in every secret field and, for a keyless provider, again without `api_key`."""
    model = plugin.declaration.settings
    fields = model.model_fields
    secrets = [name for name, info in fields.items() if SecretStr in (info.annotation, *get_args(info.annotation))]
    if "api_key" in fields and "api_key" not in secrets:
        raise BrokenPlugin("its api_key would show wherever its settings are printed; declare it as a SecretStr")
    address = {"base_url": "https://service.test"} if fields["base_url"].is_required() else {}
    keyed = {**address, **given, **dict.fromkeys(secrets, KEY)}
    variants = [keyed, keyed | {"api_key": None}] if plugin.declaration.keyless else [keyed]
    try:
        return [model.model_validate(values, by_name=True) for values in variants]
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise BrokenPlugin(f"its settings were refused ({faults}); give check_plugin settings={{...}}") from error


def _network_use(seen: Seen, doer: str, remedy: str) -> Iterator[str]:
    if seen.reached:
        yield f"{doer} tried to reach {seen.reached[0]}; {remedy}"
        seen.reached.clear()


@dataclass
class _Trial:
    """A plugin with one set of settings."""

    plugin: Plugin
    settings: ProviderSettings
    runner: asyncio.Runner
    seen: Seen
    sent: list[httpx.Request] = field(default_factory=list)  # by the latest call
    leaks: list[str] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)  # from the sample

    def problems(self, reply: JsonValue) -> Iterator[str]:
        yield from self._status()
        for capability in self.plugin.capabilities:
            yield from self._estimate(capability)
        # A local provider's fetch talks to the page's own site, so there is no service to pretend to be.
        served = [hook for hook in self.plugin.capabilities if hook == "search" or not self.plugin.declaration.local]
        if served:
            yield from self._service(served, reply)
        for place in self.leaks:
            yield f"its key appears in {place}; leave the key, and any URL that holds it, out of what people read"

    def _status(self) -> Iterator[str]:
        try:
            returned = self.plugin.hooks.status(settings=self.settings)
            lines = list(returned or [])
        except Exception as error:
            yield f"status raised {one_line(describe(error))}; it must return a list of lines"
        else:
            if isinstance(returned, str) or not all(isinstance(line, str) for line in lines):
                yield "status must return a list of strings"
            self._look_for_key(lines, "what status returns")
        yield from _network_use(self.seen, "status", "report only what the settings say")

    def _estimate(self, capability: Capability) -> Iterator[str]:
        request = REQUESTS[capability]
        options = self.plugin.default_options()
        try:
            estimate = self.plugin.hooks.estimate(request=request, settings=self.settings, options=options)
        except Exception as error:
            yield f"estimate raised {one_line(describe(error))}; it must take a {type(request).__name__}"
        else:
            if not isinstance(estimate, Estimate | None):
                yield "estimate must return an Estimate"
        yield from _network_use(self.seen, "estimate", "work it out from the request and the settings")

    def _service(self, hooks: list[Capability], reply: JsonValue) -> Iterator[str]:
        hook = hooks[0]
        sample = self._call(hook, json=reply)
        if self.seen.reached or not (self.sent or isinstance(sample, Failure)):
            self.seen.reached.clear()
            yield f"{hook} must send its requests through its http argument, which has the user's proxy and base URL"
            return
        if any("*" * 10 in f"{sent.url.params.values()}{sent.headers.raw}{sent.content!r}" for sent in self.sent):
            yield f"{hook} sends asterisks in place of the key; call get_secret_value() on it"
        if isinstance(sample, Failure) or not (sample.hits if isinstance(sample, SearchResponse) else sample.content):
            yield f"on the sample reply, {hook} {_told(sample)}; make the plugin read the sample, which needs a result"
            return
        if isinstance(sample, SearchResponse):
            self.hits = sample.hits
            yield from self._bad_bodies(reply, sample)
        for hook in hooks:
            yield from self._error_statuses(hook)
            yield from _network_use(self.seen, hook, "send every request through the http argument")

    def _error_statuses(self, hook: Capability) -> Iterator[str]:
        misread: dict[str, list[str]] = {}
        for status, kinds in KINDS_BY_STATUS.items():
            outcome = self._call(hook, status, json={"message": "Not now."})
            # A service that reads pages may pass on the page's own status.
            if not _failed_as(outcome, *kinds) and not (hook == "fetch" and _failed_as(outcome, "unreadable")):
                misread.setdefault(_told(outcome), []).append(f"HTTP {status} should fail as {kinds[0]}")
            if len(self.sent) > len({(sent.url, sent.content) for sent in self.sent}):
                yield f"{hook} repeats a request that failed; make one attempt, since the core retries"
        for told, expectations in misread.items():
            yield f"{', '.join(expectations)}, but {hook} {told}; call reply.raise_for_status() and let it raise"

    def _bad_bodies(self, reply: JsonValue, sample: SearchResponse) -> Iterator[str]:
        outcome = self._call("search", content=b'{"results": [', headers={"Content-Type": "application/json"})
        if not _failed_as(outcome, "bad_reply"):
            yield f"invalid JSON should fail as bad_reply, but search {_told(outcome)}; let reply.json() raise"
        found = self._rows_in(reply, sample)
        if not found:
            yield "no list in the sample reply holds the results; give a sample whose results are one JSON list"
            return
        path, rows = found
        outcome = self._call("search", json=replaced(reply, path, []))
        if not isinstance(outcome, SearchResponse):
            yield f"an empty list is not a failure, but search {_told(outcome)}; return a SearchResponse with no hits"
        outcome = self._call("search", json=replaced(reply, path, [*MALFORMED_ROWS, *rows]))
        if not isinstance(outcome, SearchResponse) or _urls(outcome)[:1] != _urls(sample)[:1]:
            yield f"a malformed row should only be dropped, but search {_told(outcome)}; {USE_FROM_ROWS}"
        outcome = self._call("search", json=replaced(reply, path, MALFORMED_ROWS))
        if not _failed_as(outcome, "bad_reply"):
            yield f"nothing but malformed rows should fail as bad_reply, but search {_told(outcome)}; {USE_FROM_ROWS}"

    def _rows_in(self, reply: JsonValue, sample: SearchResponse) -> tuple[Path, list[Any]] | None:
        """The innermost list that is long enough to hold the hits, and without whose items there are none."""
        found = None
        for path, rows in lists_in(reply):
            if len(rows) >= len(sample.hits) and (not found or isinstance(rows[0], dict)):
                outcome = self._call("search", json=replaced(reply, path, []))
                if not _urls(outcome):
                    found = path, rows
        return found

    def _call(self, hook: Capability, status: int = 200, **body: Any) -> SearchResponse | FetchResponse | Failure:
        """What the core makes of the hook when the service gives this reply to every request."""
        self.sent = []

        def respond(request: httpx.Request) -> httpx.Response:
            self.sent.append(request)
            return httpx.Response(status, **body)

        async def attempt() -> Any:
            http = httpx.AsyncClient(base_url=self.settings.base_url, transport=httpx.MockTransport(respond))
            call, options = getattr(self.plugin.hooks, hook), self.plugin.default_options()
            async with http, asyncio.timeout(HOOK_TIMEOUT_S):
                return await call(
                    request=REQUESTS[hook],
                    settings=self.settings,
                    options=options,
                    http=http,
                    proxy_for=lambda url: None,
                )

        outcome: SearchResponse | FetchResponse | Failure
        try:
            outcome = self.runner.run(attempt())
        except Exception as error:
            outcome = classify(error, "its base URL", time.time())
        else:
            if not isinstance(outcome, RESPONSES[hook]):
                outcome = Failure("internal", f"it must return a {RESPONSES[hook].__name__}")
        self._look_for_key(outcome, f"an error from {hook}" if isinstance(outcome, Failure) else f"what {hook} returns")
        return outcome

    def _look_for_key(self, value: object, place: str) -> None:
        if KEY in repr(value):
            self.leaks.append(place)


def _failed_as(outcome: object, *kinds: Kind) -> bool:
    return isinstance(outcome, Failure) and outcome.kind in kinds


def _urls(outcome: object) -> list[str]:
    return [hit.url for hit in outcome.hits] if isinstance(outcome, SearchResponse) else []


def _told(outcome: SearchResponse | FetchResponse | Failure) -> str:
    if isinstance(outcome, Failure):
        return f"failed as {outcome.kind} ({one_line(outcome.message.replace(KEY, '<key>'), 200)})"
    if isinstance(outcome, FetchResponse):
        return "returned a page" if outcome.content else "returned no text"
    return f"returned {outcome.hits[0].url} first" if outcome.hits else "returned no hits"
