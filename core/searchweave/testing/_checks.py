"""The checks. Each yields the problems that it finds, as sentences that say what to change."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from searchweave.calls.failures import Failure
from searchweave.contract.errors import Kind, ProviderError
from searchweave.contract.models import Estimate, FetchResponse, Hit, SearchResponse
from searchweave.contract.text import one_line
from searchweave.providers.plugin import Capability, describe
from searchweave.testing._samples import Rows, Sample
from searchweave.testing._sandbox import Seen, dropped_dates
from searchweave.testing._service import KEY, Result, Service

CLOSE_TIMEOUT_S = 1
KINDS_BY_STATUS: dict[int, tuple[Kind, ...]] = {
    401: ("auth",), 429: ("rate_limit", "quota"), 500: ("server",), 503: ("server",),
}  # fmt: skip
USE_FROM_ROWS = "pass the rows to SearchResponse.from_rows, and read a field that a row must have as row[...]"


@dataclass
class Trial:
    """The checks of a plugin with one set of settings."""

    service: Service
    seen: Seen
    # What came of the author's own reply:
    hits: list[Hit] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    dropped_dates: list[object] = field(default_factory=list)

    def problems(self) -> Iterator[str]:
        plugin = self.service.plugin
        yield from self._status()
        for capability in plugin.capabilities:
            yield from self._estimate(capability)
        if plugin.declaration.url_patterns:
            yield from self._claims()
        # A local reader of any page has no one service that the kit could pretend to be.
        reads_any_site = plugin.declaration.local and not plugin.declaration.url_patterns
        if served := [hook for hook in plugin.capabilities if hook == "search" or not reads_any_site]:
            yield from self._calls(served)
        yield from self._close()
        for place in self.service.leaks:
            yield f"its key appears in {place}; leave the key, and any URL that holds it, out of what people read"

    def _claims(self) -> Iterator[str]:
        declared, url = self.service.plugin.declaration, urlsplit(self.service.url)
        if "fetch" not in self.service.plugin.capabilities:
            yield "url_patterns has no effect without a fetch hook; add one, or use domains for a searcher"
        for other in (f"https://{url.hostname}.other.test{url.path}", f"https://other.test/{url.hostname}{url.path}"):
            if declared.reads(other):
                yield f"its url_patterns also claim {other}; spell out the host, with no wildcard that can leave it"
        if declared.local and "direct" not in declared.disabled_with:
            yield 'it shows a site the address of a user who has turned direct off; declare disabled_with=["direct"]'

    def _status(self) -> Iterator[str]:
        try:
            returned = self.service.plugin.hooks.status(settings=self.service.settings)
            lines = list(returned or [])
        except ProviderError as lack:  # It says that this machine lacks something, which is no fault of the plugin's.
            self.service.look_for_key(lack.message, "an error from status")
        except Exception as error:
            yield f"status raised {one_line(describe(error))}; it must return a list of lines"
        else:
            if isinstance(returned, str) or not all(isinstance(line, str) for line in lines):
                yield "status must return a list of strings"
            self.service.look_for_key(lines, "what status returns")
        yield from network_use(self.seen, "status", "report only what the settings say")

    def _estimate(self, capability: Capability) -> Iterator[str]:
        plugin, request = self.service.plugin, self.service.request(capability)
        try:
            estimate = plugin.hooks.estimate(
                request=request, settings=self.service.settings, options=plugin.default_options()
            )
        except Exception as error:
            yield f"estimate raised {one_line(describe(error))}; it must take a {type(request).__name__}"
        else:
            if not isinstance(estimate, Estimate | None):
                yield "estimate must return an Estimate"
        yield from network_use(self.seen, "estimate", "work it out from the request and the settings")

    def _close(self) -> Iterator[str]:
        try:
            if closing := self.service.plugin.hooks.close():
                self.service.runner.run(asyncio.wait_for(closing, CLOSE_TIMEOUT_S))
        except TimeoutError:
            yield f"close must finish within {CLOSE_TIMEOUT_S} s"
        except Exception as error:
            yield f"close raised {one_line(describe(error))}; it must work at any time, and more than once"
        yield from network_use(self.seen, "close", "release only what the plugin holds")

    def _calls(self, hooks: list[Capability]) -> Iterator[str]:
        service, hook = self.service, hooks[0]
        with dropped_dates() as self.dropped_dates:
            result = service.call(hook)
        self.samples = service.samples
        if self.seen.reached or not (service.sent or isinstance(result, Failure)):
            self.seen.reached.clear()
            yield f"{hook} must send its requests through its http argument, which has the user's proxy and base URL"
            return
        if any("*" * 10 in f"{sent.url.params.values()}{sent.headers.raw}{sent.content!r}" for sent in service.sent):
            yield f"{hook} sends asterisks in place of the key; call get_secret_value() on it"
        if not _has_results(result):
            remedy = "make the plugin read the sample, which needs a result"
            if isinstance(service.reply, str):
                remedy = "text is sent as a JSON string, so give XML or any other body as bytes"
            yield f"on the sample reply, {hook} {_told(result)}; {remedy}"
            return
        if isinstance(result, SearchResponse):
            self.hits = result.hits
            yield from self._unparsable_bodies()
            yield from self._result_lists()
        for each in hooks:
            yield from self._error_statuses(each, self._later_steps() if each == hook else [])
            yield from network_use(self.seen, each, "send every request through the http argument")
        if service.plugin.hooks.close.get_hookimpls():
            yield from self._close()
            if not _has_results(result := service.call(hook)):
                yield f"after close, {hook} {_told(result)}; another client may still use the plugin, so reopen"

    def _later_steps(self) -> list[int]:
        """The requests after the first, if each has its own reply. The plugin may do without one that fails."""
        return list(range(1, len(self.samples))) if callable(self.service.reply) else []

    def _error_statuses(self, hook: Capability, later_steps: list[int]) -> Iterator[str]:
        misread: dict[str, list[str]] = {}
        for step in (None, *later_steps):
            for status, kinds in KINDS_BY_STATUS.items():
                result = self.service.call(hook, Sample({"message": "Not now."}, status).response, step)
                # A service that reads pages may pass on the page's own status.
                allowed: tuple[Kind, ...] = (*kinds, "unreadable") if hook == "fetch" else kinds
                if not (_failed_as(result, *allowed) or (step and _has_results(result))):
                    misread.setdefault(_told(result), []).append(f"HTTP {status}{_at(step)} should fail as {kinds[0]}")
                if len(self.service.sent) > len({(sent.url, sent.content) for sent in self.service.sent}):
                    yield f"{hook} repeats a request that failed; make one attempt, since the core retries"
        for told, expectations in misread.items():
            yield f"{', '.join(expectations)}, but {hook} {told}; call reply.raise_for_status() and let it raise"

    def _unparsable_bodies(self) -> Iterator[str]:
        for step in (None, *self._later_steps()):
            sample = self.samples[step or 0]
            if not sample.format:
                continue
            result = self.service.call("search", sample.unparsable, step)
            if not (_failed_as(result, "bad_reply") or (step and _has_results(result))):
                expectation = f"invalid {sample.format}{_at(step)} should fail as bad_reply"
                yield f"{expectation}, but search {_told(result)}; let the parser's error through"

    def _result_lists(self) -> Iterator[str]:
        """In a search of several steps, the first reply often lists ids and the last one describes them."""
        last = max(self._later_steps(), default=0)
        found = {step: rows for step in sorted({0, last}) if (rows := self._results_at(step))}
        is_one_json_reply = self.samples[0].format == "JSON" and not callable(self.service.reply)
        if not found:
            if is_one_json_reply:
                yield "no list in the sample reply holds the results; give a sample whose results are one JSON list"
            return
        first = min(found)
        result = self._search_with(first, found[first], [])
        if not isinstance(result, SearchResponse):
            yield f"an empty list is not a failure, but search {_told(result)}; return a SearchResponse with no hits"
        if last in found and (found[last].are_records or is_one_json_reply):
            yield from self._malformed_rows(last, found[last])

    def _malformed_rows(self, step: int, rows: Rows) -> Iterator[str]:
        result = self._search_with(step, rows, rows.malformed + rows.items)
        if not (isinstance(result, SearchResponse) and result.hits and result.hits[0].url == self.hits[0].url):
            yield f"a malformed row should only be dropped, but search {_told(result)}; {USE_FROM_ROWS}"
        result = self._search_with(step, rows, rows.malformed)
        if not _failed_as(result, "bad_reply"):
            yield f"nothing but malformed rows should fail as bad_reply, but search {_told(result)}; {USE_FROM_ROWS}"

    def _results_at(self, step: int) -> Rows | None:
        """The list that holds the results: the innermost one that is long enough, and without which there are no hits.

        Emptying a list inside a row, such as its authors, may fail the search. So a list whose loss is a failure counts
        only if there is no other, and only in the first reply.
        """
        clean: Rows | None = None
        failing: Rows | None = None
        for rows in self.samples[step].lists():
            if len(rows.items) >= len(self.hits) and (rows.are_records or not (clean or failing)):
                result = self._search_with(step, rows, [])
                if isinstance(result, Failure):
                    failing = rows
                elif not _has_results(result):
                    clean = rows
        return clean or (failing if step == 0 else None)

    def _search_with(self, step: int, rows: Rows, items: list[Any]) -> Result:
        """Search, with these items in place of the rows."""
        changed = partial(self.samples[step].response, rows.rewrite(items))
        return self.service.call("search", changed, step if callable(self.service.reply) else None)


def network_use(seen: Seen, doer: str, remedy: str) -> Iterator[str]:
    if seen.reached:
        yield f"{doer} tried to reach {seen.reached[0]}; {remedy}"
        seen.reached.clear()


def _failed_as(result: Result, *kinds: Kind) -> bool:
    return isinstance(result, Failure) and result.kind in kinds


def _has_results(result: Result) -> bool:
    return not isinstance(result, Failure) and bool(
        result.hits if isinstance(result, SearchResponse) else result.content
    )


def _at(step: int | None) -> str:
    return f" for request {step + 1}" if step else ""


def _told(result: Result) -> str:
    """What a hook did, to follow its name in a sentence."""
    if isinstance(result, Failure):
        return f"failed as {result.kind} ({one_line(result.message.replace(KEY, '<key>'), 200)})"
    if isinstance(result, FetchResponse):
        return "returned a page" if result.content else "returned no text"
    return f"returned {result.hits[0].url} first" if result.hits else "returned no hits"
