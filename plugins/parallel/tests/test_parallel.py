from datetime import date

import httpx
import pytest

import searchweave_parallel as parallel
from searchweave import FetchRequest, Filters, ProviderError, SearchRequest
from searchweave.testing import check_plugin
from standins import Reply
from standins.corpus import page_text
from standins.parallel import KEY, Parallel

PAGE = "https://example.org/tides"
SETTINGS = parallel.ParallelSettings(api_key=KEY)


async def search(service, query="tides", **fields):
    async with httpx.AsyncClient(base_url=service.url) as http:
        return await parallel.search(SearchRequest(query=query, **fields), SETTINGS, http)


async def fetch(service, **fields):
    async with httpx.AsyncClient(base_url=service.url) as http:
        return await parallel.fetch(FetchRequest(url=PAGE, **fields), SETTINGS, http)


@pytest.fixture
def service():
    with Parallel() as standin:
        yield standin


def test_it_keeps_the_plugin_contract():
    row = {"url": PAGE, "title": "Ebb &amp; flow", "publish_date": "2026-03-05", "excerpts": ["It&#39;s", "?a&copy=1"]}
    full, bare = check_plugin("searchweave_parallel", {"results": [row, dict.fromkeys(row) | {"url": PAGE}]})
    assert (full.title, full.snippet, full.published) == ("Ebb & flow", "It's … ?a&copy=1", date(2026, 3, 5))
    assert (bare.title, bare.snippet, bare.published) == ("", "", None)


async def test_a_search_sends_the_terms_twice_in_the_cheapest_mode(service):
    response = await search(service, "tides lang:de", terms="tides", locale="de-AT", topic="news", count=3)
    assert service.requests[0].json == {
        "search_queries": ["tides"],
        "objective": "tides",
        "mode": "fast",
        "advanced_settings": {"max_results": 3, "location": "AT"},
    }
    assert (len(response.hits), response.honoured, response.notes) == (3, ["country"], [])


@pytest.mark.parametrize(
    ("filters", "policy", "count"),
    [
        ({"include_domains": ["a.test/x", "gov"]}, {"include_domains": ["a.test/x", ".gov"]}, 8),
        ({"exclude_domains": ["a.test/x"]}, {"exclude_domains": ["a.test/x"]}, 8),
        ({"include_domains": ["a.test"], "exclude_domains": ["b.a.test"]}, {"include_domains": ["a.test"]}, 10),
        ({"start": "2026-03-01", "end": "2026-03-31"}, {"after_date": "2026-03-01"}, 10),
    ],
)
async def test_filters_become_a_source_policy(service, filters, policy, count):
    await search(service, filters=Filters(**filters))
    assert service.requests[0].json["advanced_settings"] == {"max_results": count, "source_policy": policy}


async def test_limits_hold_and_are_disclosed(service):
    assert (await search(service, "tide " * 100)).notes == []
    assert (await search(service, "tide " * 1001, count=100)).notes == [
        "the query was shortened to its first 5,000 characters",
        "it gives at most 20 results a search",
    ]


async def test_warnings_become_notes(service):
    service.always = Reply({"results": [], "warnings": [{"type": "warning", "message": "No such location."}, None]})
    assert (await search(service)).notes == ["No such location."]


@pytest.mark.parametrize(
    ("mode", "fields", "cost", "slow"),
    [
        ("turbo", {}, 0.001, False),
        ("turbo", {"fresh": True}, 0.001, True),
        ("basic", {"count": 100}, 0.015, False),
        ("Advanced", {}, 0.005, True),
    ],
)
def test_estimates(mode, fields, cost, slow):
    settings = parallel.ParallelSettings(api_key=KEY, mode=mode)
    estimate = parallel.estimate(SearchRequest(query="tides", **fields), settings)
    assert (estimate.cost_usd, estimate.slow) == (pytest.approx(cost), slow)


async def test_fetch_reads_the_whole_page(service):
    page = await fetch(service)
    assert (page.title, page.content, page.url) == ("Tide notes", page_text(PAGE), PAGE)


@pytest.mark.parametrize("call", [search, fetch])
async def test_fresh_asks_for_the_youngest_copy(service, call):
    await call(service, fresh=True)
    assert service.requests[0].json["advanced_settings"]["fetch_policy"] == {"max_age_seconds": 600}


@pytest.mark.parametrize(("status", "obstacle"), [(404, "gone"), (403, None), (None, None)])
async def test_a_page_that_failed_inside_a_200_is_unreadable(service, status, obstacle):
    service.statuses[PAGE] = status
    with pytest.raises(ProviderError, match="http_error") as raised:
        await fetch(service)
    assert (raised.value.kind, raised.value.obstacle) == ("unreadable", obstacle)


@pytest.mark.parametrize("mode", ["turbo", "fast"])
async def test_an_excluded_path_does_not_hide_the_rest_of_its_site(service, mode):
    first = (await search(service)).hits[0].url
    request = SearchRequest(query="tides", filters=Filters(exclude_domains=[f"{httpx.URL(first).host}/elsewhere"]))
    async with httpx.AsyncClient(base_url=service.url) as http:
        found = await parallel.search(request, parallel.ParallelSettings(api_key=KEY, mode=mode), http)
    assert found.hits[0].url == first
