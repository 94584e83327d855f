"""The requests of one site call: few, paced for their host, and reused."""

import asyncio
import re
import zlib
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256

from searchweave.calls.caller import Caller
from searchweave.calls.cleaning import cleaned
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.failures import Failure, classify, seconds_to_wait
from searchweave.contract.downloads import DownloadRequest, DownloadResponse
from searchweave.contract.hosts import Host
from searchweave.contract.text import duration
from searchweave.providers.discovery import UsableProvider
from searchweave.reading.scope import Address
from searchweave.throttle.gate import Gate
from searchweave.throttle.pacer import Pacer
from searchweave.throttle.state import MARGIN, Rate
from searchweave.throttle.throttle import Paused, Throttle, Ticket
from searchweave.throttle.timer import Timer, clock

MOST_REQUESTS = 30
MOST_REDIRECTS = 5
AT_ONCE = 4
REQUEST_S = 5
# No request begins after the first of these, and none goes on after the second.
LAST_START_S, LAST_END_S = 10, 12
DEFAULT_PAUSE_S = 60
REMEMBERED_HOSTS = 1024
PACKED_FROM_BYTES = 2**20

_OUT_OF_TIME = Failure("skipped", "the time for this call ran out", ran_out_of_time=True)
_GZIP = b"\x1f\x8b"
_SCRIPT_TAG = re.compile(rb"<script\b[^<>]*+>")


class Unread(Exception):
    """An address gave no answer that can be used."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class HostThrottle(Throttle):
    _delay_s = 0.0

    async def keep_delay(self, delay_s: float, *, was_just_asked: bool) -> None:
        """The delay is learnt from a request, so that one has to count as the first."""
        if delay_s != self._delay_s:
            self._delay_s = delay_s
            self.pacer = Pacer(Rate(1, MARGIN * delay_s), self.state) if delay_s else None
            if self.pacer and was_just_asked:
                await self.state.update(lambda state, now: state.moved(now, now))


def host_throttles(dispatcher: Dispatcher) -> Callable[[Host], HostThrottle]:
    """One for each host, which all site calls share."""
    return lru_cache(REMEMBERED_HOSTS)(
        lambda host: HostThrottle(_digest(host), dispatcher.store, dispatcher.now, most_in_flight=AT_ONCE)
    )


class Visit:
    """A reused answer counts as a request, so that a repeat takes the same way and needs no new one.

    `ended` says why the site is asked no more, if that was not our own limit on requests.
    """

    def __init__(
        self,
        reader: UsableProvider,
        dispatcher: Dispatcher,
        throttle_of: Callable[[Host], HostThrottle],
        caller: Caller,
        fresh: bool,
    ) -> None:
        self.reader = reader
        self.requests_left = MOST_REQUESTS
        self.ended = ""
        self.oldest_reused_s: float | None = None
        self._dispatcher, self._throttle_of, self._fresh = dispatcher, throttle_of, fresh
        self.reach = caller.reach(dispatcher.settings)
        self._deadline = min(caller.deadline(LAST_END_S, dispatcher.settings), clock() + LAST_END_S)
        self._last_start = min(self._deadline, clock() + LAST_START_S)
        self._has_sent = False

    @property
    def can_go_on(self) -> bool:
        return self.requests_left > 0 and not self.ended

    @property
    def seconds_left(self) -> float:
        return self._deadline - clock()

    async def keep_delay(self, origin: str, delay_s: float) -> None:
        await self._throttle_of(Host.of(origin)).keep_delay(delay_s, was_just_asked=self._has_sent)

    async def get(
        self, url: str, may_follow: Callable[[Address], bool], *, parse: bool = False, is_named: bool = False
    ) -> tuple[str, DownloadResponse]:
        """Where the redirects end and the answer there, or the redirect that may not be followed. Raises `Unread`.

        The page that the caller named may take all the time there is.
        """
        private_hosts, domain_lists = self.reach.private_hosts_for(url), self.reach.domain_lists
        first = DownloadRequest(url=url, private_hosts=private_hosts, domain_lists=domain_lists, parse=parse)
        for hop in range(MOST_REDIRECTS + 1):
            request = first.model_copy(update={"url": url, "from_page": hop > 0 or not is_named})
            reply = await self._answer(request, is_named)
            if not ((target := Address.of(reply.location)) and may_follow(target)):
                return url, reply
            url = target.url
        raise Unread(Failure("unreadable", f"it redirects more than {MOST_REDIRECTS} times"))

    async def _answer(self, request: DownloadRequest, is_named: bool) -> DownloadResponse:
        if refusal := self.reach.refusal(request.url):
            raise Unread(Failure("rejected", refusal, obstacle="barred"))
        if not self.requests_left:
            raise Unread(Failure("skipped", f"not asked: a call makes at most {MOST_REQUESTS} requests"))
        self.requests_left -= 1
        cache, key = self._dispatcher.cache, _digest(request.model_dump_json(exclude={"from_page"}))
        if not self._fresh and (kept := await cache.load({key: DownloadResponse})):
            self.oldest_reused_s = max(self.oldest_reused_s or 0, kept.age_s)
            return kept.answer
        reply = await self._send(request, LAST_END_S if is_named else REQUEST_S)
        reply, as_json = await asyncio.to_thread(_as_kept, reply)
        # A caller who tries its own page again has probably mended something.
        is_lasting = reply.status < 500 and reply.status != 408 and not (is_named and reply.error)
        cache.keep(key, as_json if is_lasting and not reply.no_store else "")
        return reply

    async def _send(self, request: DownloadRequest, seconds: float) -> DownloadResponse:
        throttle = self._throttle_of(Host.of(request.url))
        try:
            async with asyncio.timeout_at(self._last_start):
                permit = await throttle.admit(Ticket(Timer(self._deadline), seconds))
        except Paused as pause:
            raise self._end(Failure("rate_limit", f"requests to this site are {pause}")) from None
        except TimeoutError:
            raise self._end(_OUT_OF_TIME) from None
        if self.ended or clock() >= self._last_start:
            throttle.release(permit, was_used=False)
            raise self._end(_OUT_OF_TIME)
        try:
            reply = await self._download(request, Gate(throttle, permit))
            if reply.status not in (429, 503):
                return reply
            asked_s = seconds_to_wait(reply.retry_after, self._dispatcher.now())
            pause_s = DEFAULT_PAUSE_S if asked_s is None else asked_s
            ending = self._end(
                Failure("rate_limit", f"{reply.error}, so the site is left alone for {duration(pause_s)}")
            )
            await throttle.told_to_wait(pause_s, reply.error)
            raise ending
        finally:
            throttle.release(permit, was_used=True)

    async def _download(self, request: DownloadRequest, gate: Gate) -> DownloadResponse:
        runner, reader, started = self._dispatcher.runner, self.reader, clock()
        self._has_sent = True
        try:
            async with gate.open():
                hook, http = reader.plugin.hooks.download, runner.client(reader)
                return DownloadResponse.model_validate(await hook(request=request, settings=reader.settings, http=http))
        except TimeoutError:
            raise Unread(Failure("timeout", f"timed out after {duration(clock() - started)}")) from None
        except Exception as error:
            raise Unread(runner.redacted(classify(error, reader.origin("base_url"), self._dispatcher.now()))) from None

    def _end(self, failure: Failure) -> Unread:
        self.ended = self.ended or failure.message
        return Unread(failure)


def _as_kept(reply: DownloadResponse) -> tuple[DownloadResponse, str]:
    """Of a page's HTML, only the script tags are needed. They tell which search index the site has.

    A large index is packed, since every other call would wait while megabytes are written to the store.
    """
    if reply.page:
        scripts = b"".join(_SCRIPT_TAG.findall(reply.body))
        reply = reply.model_copy(update={"page": cleaned(reply.page, [])[0], "body": scripts})
    elif len(reply.body) > PACKED_FROM_BYTES and not reply.body.startswith(_GZIP):
        reply = reply.model_copy(update={"body": zlib.compress(reply.body, level=1, wbits=31)})
    return reply, reply.model_dump_json()


def text_of(reply: DownloadResponse, most_bytes: int) -> str:
    """The start of a body, which we or the site may have packed. Raises `zlib.error` if that is damaged."""
    is_packed = reply.body.startswith(_GZIP)
    body = zlib.decompressobj(wbits=31).decompress(reply.body, most_bytes) if is_packed else reply.body[:most_bytes]
    return body.decode("utf-8-sig", "replace")


def _digest(subject: object) -> str:
    """The store must hold no address in a key."""
    return sha256(repr(("site", subject)).encode()).hexdigest()[:32]
