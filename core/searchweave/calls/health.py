"""Telling a provider's throttle how its calls went, so that every process leaves a failing provider alone."""

from hashlib import sha256
from typing import Any

from searchweave.calls.blame import Blame, blame
from searchweave.calls.call import Call
from searchweave.calls.failures import Failure
from searchweave.config.redaction import keys_in
from searchweave.contract.hosts import Host
from searchweave.contract.models import FetchRequest, FetchResponse, SearchResponse
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Capability
from searchweave.throttle.throttle import Permit, Throttle


def throttle_key(provider: UsableProvider, capability: Capability) -> str:
    """Another key or address is another account, with limits of its own."""
    whose = provider.name, capability, provider.settings.base_url, keys_in(provider.settings)
    return sha256(repr(whose).encode()).hexdigest()[:32]


class Health:
    """For one call, which counts against its provider once at most, however many attempts it makes."""

    def __init__(self, call: Call[Any], throttle: Throttle) -> None:
        self._call = call
        self._throttle = throttle
        self._is_counted = False

    async def attempt_answered(self, response: SearchResponse | FetchResponse, permit: Permit, took_s: float) -> None:
        self._throttle.heard_from()
        await self._throttle.answered(lifts_retry_after=_counts_as_probe(permit), took_s=took_s)
        if isinstance(response, FetchResponse) and response.backoff_s:
            await self._throttle.told_to_wait(response.backoff_s, "it asked for a wait")

    async def attempt_failed(self, failure: Failure, permit: Permit, sent_at: float) -> None:
        """Other calls need to know of a Retry-After, a timeout or a failed probe before this one's retries end."""
        if failure.retry_after and not self._call.provider.visits_sites:
            await self._throttle.told_to_wait(failure.retry_after, failure.message)
        if failure.kind == "timeout" or permit.is_probe:
            await self.call_failed(failure, permit, sent_at)
        if failure.kind != "timeout":
            self._throttle.heard_from()

    async def call_failed(self, failure: Failure, permit: Permit, sent_at: float) -> None:
        verdict = Blame.NOBODY if self._is_counted else self._blame(failure)
        self._is_counted |= verdict is not Blame.NOBODY
        reason, was_probe = failure.message, permit.is_probe
        match verdict:
            case Blame.REQUEST:
                await self._throttle.answered(lifts_retry_after=_counts_as_probe(permit) and not failure.retry_after)
            case Blame.SITE_OR_PROVIDER:
                await self._throttle.timed_out_on(self._site(), reason, sent_at=sent_at, was_probe=was_probe)
            case Blame.PROVIDER:
                await self._throttle.failed(reason, was_probe=was_probe, is_lasting=failure.kind in ("auth", "quota"))

    async def another_answered(self, failure: Failure) -> None:
        """Another reader has read the page, so the site was not what made this one time out."""
        if self._blame(failure) is Blame.SITE_OR_PROVIDER:
            await self._throttle.site_was_quick(self._site(), failure.message)

    def _blame(self, failure: Failure) -> Blame:
        provider = self._call.provider
        reads_for_us = self._call.capability == "fetch" and not provider.is_site_reader
        return blame(failure, visits_sites=provider.visits_sites, reads_for_us=reads_for_us)

    def _site(self) -> str:
        """A digest, since the throttle's state is stored and must hold no URL."""
        assert isinstance(self._call.request, FetchRequest)
        return sha256(Host.of(self._call.request.url).name.encode()).hexdigest()[:8]


def _counts_as_probe(permit: Permit) -> bool:
    return permit.is_probe or permit.ticket.ignores_pauses
