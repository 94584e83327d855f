"""The call that reads a page. A search files the page text that it gets under that call, for fetch to reuse."""

from searchweave.calls.cache import AnswerCache
from searchweave.calls.call import Call
from searchweave.contract.models import FetchRequest, FetchResponse, Hit
from searchweave.net.urls import split_fragment
from searchweave.privacy.reach import Reach
from searchweave.providers.discovery import UsableProvider


def page_call(
    provider: UsableProvider, url: str, reach: Reach, fresh: bool = False, image_page: int | None = None
) -> Call[FetchResponse]:
    """The caller's reach is part of the request, so a copy is reused only by those who could have read it."""
    request = FetchRequest(
        url=split_fragment(url)[0],
        fresh=fresh,
        private_hosts=reach.private_hosts_for(url) if provider.is_local else [],
        domain_lists=reach.domain_lists,
        image_page=image_page,
    )
    return Call(provider, request, FetchResponse)


def keep_for_fetch(cache: AnswerCache, provider: UsableProvider, url: str, hit: Hit, reach: Reach) -> None:
    page = FetchResponse(content=hit.content, title=hit.title)
    cache.remember(page_call(provider, url, reach), page.model_dump_json())
