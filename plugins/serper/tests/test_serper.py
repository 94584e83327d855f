from datetime import UTC, date, datetime, timedelta

import httpx
import pytest

import searchweave_serper as serper
from searchweave import Filters, ProviderError, SearchRequest
from searchweave.testing import check_plugin
from standins import Reply
from standins.serper import KEY, Serper

ROW = {"link": "https://example.org/tides", "title": "Tides"}


async def search(service, query="tides", **fields):
    async with httpx.AsyncClient(base_url=service.url) as http:
        return await serper.search(SearchRequest(query=query, **fields), serper.SerperSettings(api_key=KEY), http)


async def failure(call):
    with pytest.raises(ProviderError) as raised:
        await call
    return raised.value


@pytest.fixture
def service():
    with Serper() as standin:
        yield standin


def test_it_keeps_the_plugin_contract():
    rows = [ROW | {"snippet": "High water.", "date": "Mar 5, 2026"}, ROW]
    full, bare = check_plugin("searchweave_serper", {"organic": rows})
    assert (full.snippet, full.published, bare.snippet, bare.published) == ("High water.", date(2026, 3, 5), "", None)


async def test_it_takes_one_page_at_the_price_that_was_set(service):
    response = await search(service, "tides lang:en", terms="tides", count=20)
    assert (service.requests[0].json, len(response.hits)) == ({"q": "tides"}, 10)
    assert response.notes == ["it gives at most 10 results a search"]
    assert serper.estimate(serper.SerperSettings(api_key=KEY, credit_usd=0.0003)).cost_usd == 0.0003


@pytest.mark.parametrize(
    ("query", "included", "excluded", "sent"),
    [
        ("tides", ["a.test/x"], [], "tides site:a.test/x"),
        ("tides", ["a.test", "gov"], ["c.test"], "tides (site:a.test OR site:gov) -site:c.test"),
        ("tides", list("abcdefg"), [], "tides"),
        ("tides", [], list("abcdefg"), "tides -site:a -site:b -site:c -site:d -site:e -site:f"),
        ('"spring tides', ["a.test"], [], '"spring tides" site:a.test'),
    ],
)
async def test_a_few_domains_become_operators(service, query, included, excluded, sent):
    await search(service, query, filters=Filters(include_domains=included, exclude_domains=excluded))
    assert service.requests[0].json["q"] == sent


@pytest.mark.parametrize(("days", "period"), [(0, "qdr:d"), (1, "qdr:w"), (7, "qdr:m"), (28, "qdr:y"), (365, None)])
async def test_a_start_becomes_the_shortest_period_that_covers_it(service, days, period):
    await search(service, filters=Filters(start=datetime.now(UTC).date() - timedelta(days=days)))
    assert service.requests[0].json.get("tbs") == period


@pytest.mark.parametrize(
    ("locale", "topic", "path", "sent", "honoured"),
    [
        ("de", "code", "/search", {"hl": "de"}, ["language"]),
        ("zh-SG", "news", "/news", {"hl": "zh-cn", "gl": "sg"}, ["language", "country", "topic"]),
        ("zh-TW", None, "/search", {"hl": "zh-tw", "gl": "tw"}, ["language", "country"]),
        (None, "papers", "/scholar", {}, ["topic"]),
    ],
)
async def test_the_locale_and_topic_are_passed_on(service, locale, topic, path, sent, honoured):
    response = await search(service, locale=locale, topic=topic)
    assert (service.requests[0].path, service.requests[0].json) == (path, {"q": "tides", **sent})
    assert (len(response.hits), response.honoured) == (10, honoured)


async def test_a_paper_keeps_its_year_and_citations(service):
    hit = (await search(service, topic="papers")).hits[0]
    assert (hit.published, hit.extras) == (None, {"year": 2026, "cited_by": 12})


async def test_a_reply_with_no_list_is_empty_only_if_it_answers_a_search(service):
    service.script += [Reply({"searchParameters": {"q": "tides"}}), Reply({"status": "ok"})]
    assert (await search(service)).hits == []
    assert (await failure(search(service))).kind == "bad_reply"


async def test_spent_credit_is_a_quota_failure_though_it_is_a_400(service):
    service.credits = 0
    assert (await failure(search(service))).kind == "quota"


async def test_a_query_that_the_free_plan_refuses_names_the_plan(service):
    service.free = True
    found = await failure(search(service, filters=Filters(include_domains=["a.test"])))
    assert found.kind == "rejected"
    assert "free plan" in found.message
