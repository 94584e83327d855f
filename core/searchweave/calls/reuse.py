"""The call that reads a page. A search files the page text that it gets under that call, for fetch to reuse."""

from searchweave.calls.cache import AnswerCache
from searchweave.calls.call import Call
from searchweave.contract.hosts import Host
from searchweave.contract.models import FetchRequest, FetchResponse, Hit
from searchweave.net.urls import split_fragment
from searchweave.providers.discovery import UsableProvider


def page_call(provider: UsableProvider, url: str, private_hosts: list[str], fresh: bool = False) -> Call[FetchResponse]:
    """Listed hosts are open only to a fetch that names one, so no public page can lead a reader to them."""
    admitted = private_hosts if provider.is_local and Host.of(url).is_among(private_hosts) else []
    return Call(provider, FetchRequest(url=split_fragment(url)[0], fresh=fresh, private_hosts=admitted), FetchResponse)


def keep_for_fetch(cache: AnswerCache, provider: UsableProvider, url: str, hit: Hit, private_hosts: list[str]) -> None:
    page = FetchResponse(content=hit.content, title=hit.title)
    cache.remember(page_call(provider, url, private_hosts), page.model_dump_json())
