"""Reading one page: each reader in turn, until one returns real text."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from searchweave.calls.call import Call, CallPolicy, Outcome
from searchweave.calls.caller import Caller
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.failures import Failure
from searchweave.calls.reuse import page_call
from searchweave.calls.strategies import one_by_one
from searchweave.contract.errors import Obstacle
from searchweave.contract.models import FetchResponse
from searchweave.fetch.hints import SHOW_AS_IMAGE, hint_for, who_draws
from searchweave.pages.walls import DESCRIPTIONS, detect_wall
from searchweave.privacy.check import Privacy
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.registry import Registry

PageCall = Call[FetchResponse]
Read = Outcome[FetchResponse]

# A sentence or two. From a remote service, that may be a wall in words that we do not know.
BRIEF_BYTES = 400


@dataclass(frozen=True)
class PageOutcome:
    """Every reader's outcome for one URL, of which at most one has a response. `hint` says what else to try."""

    url: str
    outcomes: list[Read]
    hint: str = ""

    @classmethod
    def rejected(cls, url: str, reason: str, obstacle: Obstacle | None = None) -> "PageOutcome":
        """For a URL that no reader is asked for."""
        return cls(url, [Outcome("", failure=Failure("rejected", reason, obstacle=obstacle))])

    @property
    def source(self) -> Read | None:
        return next((outcome for outcome in self.outcomes if outcome.response), None)


class Chain:
    """The readers of one fetch. `names` are those that its caller chose, if any.

    A reason that is set on `give_up` ends the reads that are still going on.
    """

    def __init__(
        self,
        registry: Registry,
        dispatcher: Dispatcher,
        privacy: Privacy,
        caller: Caller,
        names: Sequence[str],
        fresh: bool,
        deadline: float,
    ) -> None:
        self.providers = registry.for_fetch(names)
        self.give_up: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._registry, self._dispatcher, self._privacy = registry, dispatcher, privacy
        self._names, self._fresh = names, fresh
        self._is_pinned = any(provider.name in names for provider in self.providers)
        self._reach = caller.reach(registry.settings)
        self._policy = CallPolicy(deadline, inspect=self._obstacle_in, payer=caller.token)

    async def read(self, url: str, fragments: Sequence[str] = (), needs_structure: bool = False) -> PageOutcome:
        """`needs_structure` asks for what only a local reader gives, such as the links or the whole page."""
        if refusal := self._reach.refusal(url):
            return PageOutcome.rejected(url, refusal, "barred")
        as_typed = "#".join([url, *fragments])
        is_private = bool(self._privacy.check_url_as_written(as_typed))
        needs_structure |= any(re.search(r"(?i)(^|&)page=", fragment) for fragment in fragments)
        readers = [*([] if self._is_pinned else self._registry.site_readers(url)), *self.providers]
        local = {each.name for each in readers if each.is_local}
        kept = await self._kept_copy(url, readers, only_local=is_private or needs_structure)
        if kept and (_suffices(local, kept) or not local):
            return PageOutcome(url, [kept])

        remote = [each for each in readers if not each.is_local]
        if remote and not is_private:
            self._privacy.start_look_up(url)
        calls = [self._call(each, url) for each in readers if each.is_local or not is_private]
        suffices, ask = partial(_suffices, local), partial(self._ask, as_typed)
        outcomes = await one_by_one(self._dispatcher, calls, self._policy, suffices, self._prepare, ask)
        if is_private:
            outcomes += [await self._ask(as_typed, self._call(each, url), self._policy) for each in remote]

        with_text = [each for each in outcomes if each.response and each.response.content.strip()]
        best = max(with_text, key=_merit, default=None)
        is_withheld = any(each.failure and each.failure.withheld for each in outcomes)
        if best:
            outcomes = [each for each in outcomes if not (each.failure and each.failure.withheld)]
        obstacles = set() if best and _is_real(best) else {each.obstacle for each in outcomes if each.obstacle}
        hint = hint_for(obstacles, self._registry, self.providers, only_local=is_private or is_withheld)
        # A reader that draws fails in this way only on a scan or a picture.
        textless = {each.provider for each in outcomes if each.failure and each.obstacle == "no_text"}
        can_be_shown = any(each.name in textless and each.plugin.declaration.draws for each in readers)
        if obstacles and can_be_shown and self._registry.settings.images:
            hint = SHOW_AS_IMAGE
        return PageOutcome(url, [each if each is best else _passed_over(each) for each in outcomes], hint)

    async def draw(self, url: str, page: int) -> PageOutcome:
        """A picture of one page, from the first reader that draws it."""
        if refusal := self._reach.refusal(url):
            return PageOutcome.rejected(url, refusal, "barred")
        readers = [each for each in self.providers if each.plugin.declaration.draws]
        if not readers:
            return PageOutcome.rejected(url, who_draws(self._registry, self.providers))
        calls = [page_call(each, url, self._reach, self._fresh, page) for each in readers]
        outcomes = await one_by_one(self._dispatcher, calls, self._policy, _has_image, ask=partial(self._ask, url))
        textual = Failure("unreadable", "it returned no picture")
        return PageOutcome(
            url,
            [
                each if each.failure or _has_image(each) else replace(each, response=None, failure=textual)
                for each in outcomes
            ],
        )

    def _call(self, provider: UsableProvider, url: str) -> PageCall:
        return page_call(provider, url, self._reach, self._fresh)

    async def _kept_copy(self, url: str, readers: list[UsableProvider], only_local: bool) -> Read | None:
        """The newest copy that a reader or a search left. Beside a site's own reader, the others' are poorer."""
        sources = [each for each in readers if each.is_site_reader]
        if not sources:
            sources = readers if self._is_pinned else [*readers, *self._registry.usable("search")]
        calls = [self._call(each, url) for each in sources if each.is_local or not only_local]
        return await self._dispatcher.cache.recall(calls)

    def _prepare(self, call: PageCall, earlier: list[Read]) -> PageCall | None:
        """Leave out a reader that has nothing to add, and tell the others what went wrong before."""
        declared, met = call.provider.plugin.declaration, {each.obstacle for each in earlier if each.obstacle}
        is_named = declared.name in self._names or (
            declared.name in self._registry.settings.fetch_provider_order and (declared.opt_in or not met)
        )
        if "barred" in met or (declared.overcomes and not is_named and met.isdisjoint(declared.overcomes)):
            return None
        if not earlier:
            return call
        # After a brief text, only a free reader is asked for a second opinion.
        is_free = call.provider.is_local and not call.estimate.cost_usd
        if self.give_up.done() or (any(map(_is_real, earlier)) and not is_free):
            return None
        failures = {each.provider: each.obstacle or (each.failure.kind if each.failure else "") for each in earlier}
        failures = {provider: reason for provider, reason in failures.items() if reason}
        return replace(call, request=call.request.model_copy(update={"earlier_failures": failures}))

    async def _ask(self, as_typed: str, call: PageCall, policy: CallPolicy) -> Read:
        """Every request of a fetch starts here, so no order of readers gets round the check on what may leave."""
        provider = call.provider
        if not provider.is_local and (private := await self._privacy.check_url(as_typed)):
            message = f"not sent to a remote service: the URL holds {private}; only a local reader may read it"
            return Outcome(provider.name, failure=Failure("skipped", message, withheld=True))
        if provider.is_site_reader and not provider.plugin.declaration.reads(as_typed):
            return Outcome(provider.name, failure=Failure("rejected", "it does not read this URL; leave provider out"))
        task = asyncio.create_task(self._dispatcher.call(call, policy))
        try:
            await asyncio.wait([task, self.give_up], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
            if task.done():
                return self._unless_barred(task.result())
            return self._dispatcher.abandoned(call, policy, self.give_up.result(), retryable=True)
        finally:
            task.cancel()

    def _obstacle_in(self, provider: UsableProvider, page: FetchResponse) -> Obstacle | None:
        if self._redirect_refusal(page):
            return "barred"
        if page.image:
            return None
        # A site's own reader uses its API, which has no walls, though a post there may be titled "Access denied".
        return page.obstacle or (None if provider.is_site_reader else detect_wall(page.content, page.title))

    def _unless_barred(self, read: Read) -> Read:
        """A remote reader follows redirects by itself, so we learn only afterwards where they led."""
        if not (refusal := read.response and self._redirect_refusal(read.response)):
            return read
        failure = Failure("unreadable", f"its redirect was {refusal}", obstacle="barred")
        return replace(read, response=None, failure=failure)

    def _redirect_refusal(self, page: FetchResponse) -> str | None:
        with suppress(ValueError):  # A reader may report an address that is no URL.
            return self._reach.domain_lists.refusal(page.url or "")
        return None


def _is_real(read: Read) -> bool:
    return bool(read.response) and not read.obstacle


def _has_image(read: Read) -> bool:
    return bool(read.response and read.response.image)


def _suffices(local: set[str], read: Read) -> bool:
    is_brief = bool(read.response and len(read.response.content[:BRIEF_BYTES].encode()) < BRIEF_BYTES)
    return _is_real(read) and (read.provider in local or not is_brief)


def _merit(read: Read) -> tuple[bool, bool, int]:
    assert read.response
    return not read.obstacle, read.obstacle != "garbled", len(read.response.content)


def _passed_over(read: Read) -> Read:
    """The outcome of a reader whose text, if it gave any, is not the one shown."""
    if not read.response:
        return read
    what = DESCRIPTIONS[read.obstacle] if read.obstacle else "only a sentence or two"
    return replace(read, response=None, failure=Failure("unreadable", f"it returned {what}", obstacle=read.obstacle))
