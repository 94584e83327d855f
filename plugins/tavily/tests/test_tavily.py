import json
import subprocess
import sys
from datetime import date

import httpx
import pytest

import searchweave_tavily as tavily
from searchweave import FetchRequest, Filters, ProviderError, SearchRequest
from searchweave.calls.failures import classify
from searchweave.testing import check_plugin
from standins.corpus import page_text, pages_about
from standins.tavily import PROMPT, Tavily, cap_reached

URL = "https://tavily.test"
KEY = "tvly-test-key"
PAGE = "https://example.org/tides"
ROW = {"url": PAGE, "title": "Tides", "content": "High water.", "score": 0.8}
CAP = cap_reached().body


async def search(url=URL, key=KEY, query="tides", **fields):
    async with httpx.AsyncClient(base_url=url) as http:
        return await tavily.search(SearchRequest(query=query, **fields), tavily.TavilySettings(api_key=key), http)


async def fetch(url=URL, key=KEY):
    async with httpx.AsyncClient(base_url=url) as http:
        return await tavily.fetch(FetchRequest(url=PAGE), tavily.TavilySettings(api_key=key), http)


async def failure(call):
    with pytest.raises((ProviderError, httpx.HTTPStatusError)) as raised:
        await call
    return classify(raised.value, "TAVILY_BASE_URL", now=0)


@pytest.fixture(scope="module")
def service():
    with Tavily(KEY) as standin:
        yield standin


@pytest.fixture
def route(respx_mock):
    return respx_mock.post(url__startswith=URL)


def test_it_keeps_the_plugin_contract():
    row = ROW | {"published_date": "Tue, 22 Dec 2026 08:15:00 GMT", "raw_content": "# Tides"}
    first, second = check_plugin("searchweave_tavily", {"results": [row, {"url": PAGE, "title": None}]})
    assert (first.title, first.snippet, first.content) == ("Tides", "High water.", "# Tides")
    assert (first.published, first.extras) == (date(2026, 12, 22), {"score": 0.8})
    assert (second.title, second.published) == ("", None)


async def test_a_search_asks_for_dates_and_costs_what_was_billed(service):
    response = await search(service.url, count=3, query="tides site:a.test", terms="東京 tides")
    assert [hit.published for hit in response.hits] == [page.day for page in pages_about([1, 2, 3])]
    assert (response.cost_usd, response.notes, response.hits[0].content) == (0.008, [], None)
    assert service.requests[-1].json["query"] == "東京 tides"


async def test_page_text_comes_when_it_is_needed(service):
    response = await search(service.url, need_content=True, fresh=True)
    assert response.hits[0].content == page_text(response.hits[0].url)
    assert response.notes == ["its page text may come from its own cache"]


@pytest.mark.parametrize("need_content", [False, True])
def test_a_search_for_page_text_is_waited_for(need_content):
    request = SearchRequest(query="tides", need_content=need_content)
    assert tavily.estimate(request, tavily.TavilySettings()).slow is need_content


async def test_with_no_key_it_uses_the_keyless_mode_for_nothing(service):
    response, page = await search(service.url, key=None), await fetch(service.url, key=None)
    assert (len(response.hits), response.cost_usd) == (8, 0)
    assert PROMPT not in f"{response}{page}"


@pytest.mark.parametrize(("key", "costs"), [(KEY, [0.008, 0.0016]), (None, [0, 0])])
def test_estimates(key, costs):
    requests = SearchRequest(query="tides"), FetchRequest(url=PAGE)
    assert [tavily.estimate(request, tavily.TavilySettings(api_key=key)).cost_usd for request in requests] == costs


async def test_limits_hold_and_are_disclosed(service):
    response = await search(service.url, query="tide " * 400, count=100)
    assert len(response.hits) == 20
    assert response.notes == [
        "the query was shortened to its first 1,500 characters",
        "it gives at most 20 results a search",
    ]


MANY = [f"site{number}.test" for number in range(200)]


@pytest.mark.parametrize(
    ("filters", "sent"),
    [
        ({}, {"max_results": 8}),
        ({"include_domains": ["a.test"]}, {"include_domains": ["a.test"], "max_results": 8}),
        ({"include_domains": ["a.test/x", "gov"]}, {"include_domains": ["a.test/x", "*.gov"], "max_results": 8}),
        ({"exclude_domains": ["a.test/x", "cn"]}, {"exclude_domains": ["a.test/x", "*.cn"], "max_results": 8}),
        ({"exclude_domains": MANY}, {"exclude_domains": MANY[:150], "max_results": 20}),
        ({"start": "2026-03-01"}, {"start_date": "2026-03-01", "max_results": 8}),
        ({"end": "2026-03-31"}, {"end_date": "2026-03-31", "max_results": 8}),
        (
            {"start": "2026-03-05", "end": "2026-03-05"},
            {"start_date": "2026-03-04", "end_date": "2026-03-06", "max_results": 8},
        ),
    ],
)
async def test_filters_are_sent_without_hiding_a_page_that_they_admit(service, filters, sent):
    await search(service.url, filters=Filters(**filters))
    names = ("include_domains", "exclude_domains", "start_date", "end_date", "max_results")
    assert {name: value for name, value in service.requests[-1].json.items() if name in names} == sent


async def test_relative_links_are_dropped(route):
    route.respond(json={"results": [ROW | {"url": "/goto?url=abc"}, ROW]})
    response = await search()
    assert [hit.url for hit in response.hits] == [PAGE]
    assert response.notes == ["dropped 1 of its results for /goto?url= links that name no page"]


async def test_a_reply_of_only_relative_links_says_so_and_asks_for_another_try(route):
    route.respond(json={"results": [ROW | {"url": "/goto?url=abc"}]})
    found = await failure(search())
    assert (found.kind, found.retry_after) == ("bad_reply", 0)
    assert "only /goto?url= links" in found.message


@pytest.mark.parametrize(
    ("locale", "topic", "sent"),
    [
        ("ko-KR", None, {"language": "ko", "country": "south korea"}),
        ("zh-CN", "papers", {"language": "zh-cn", "country": "china"}),
        ("de-DE", "news", {"language": "de", "topic": "news"}),
        ("en-HK", "code", {"language": "en"}),
        ("xx", None, {}),
    ],
)
async def test_only_preferences_that_tavily_takes_are_sent(service, locale, topic, sent):
    response = await search(service.url, locale=locale, topic=topic)
    body = service.requests[-1].json
    assert {name: body[name] for name in ("language", "country", "topic") if name in body} == sent
    assert response.honoured == list(sent)


async def test_a_reply_with_no_list_is_empty_only_if_it_answers_a_search(route):
    route.respond(json={"query": "tides"})
    assert (await search()).hits == []
    route.respond(json={"detail": {"error": PROMPT}})
    assert (await failure(search())).kind == "bad_reply"


async def test_fetch_reads_the_whole_page(service):
    page = await fetch(service.url)
    assert (page.title, page.content, page.url) == ("Tide notes", page_text(PAGE), PAGE)
    assert "query" not in service.requests[-1].json


@pytest.mark.parametrize(
    ("key", "failed", "message"),
    [
        (KEY, [{"url": PAGE, "error": "Timed out"}], "it could not read the page: Timed out"),
        (KEY, [], "it could not read the page"),
        (None, [{"url": PAGE, "error": PROMPT}], "it could not read the page"),
    ],
)
async def test_a_page_that_failed_inside_a_200_is_unreadable(route, key, failed, message):
    route.respond(json={"results": [], "failed_results": failed})
    found = await failure(fetch(key=key))
    assert (found.kind, found.message) == ("unreadable", message)


@pytest.mark.parametrize("call", [search, fetch])
@pytest.mark.parametrize("status", [200, 402, 403, 429])
async def test_the_keyless_cap_names_the_remedy_and_the_wait(route, call, status):
    route.respond(status, json=CAP)
    found = await failure(call(key=None))
    assert (found.kind, found.retry_after) == ("quota", 3600)
    assert "set TAVILY_API_KEY" in found.message


@pytest.mark.parametrize("status", [200, 302, 400, 401, 402, 403, 422, 429, 432, 433, 434, 500])
@pytest.mark.parametrize(
    "body",
    [CAP, {"error": {"code": "other", "message": PROMPT}}, {"detail": {"error": PROMPT}}, {"message": PROMPT}],
)
async def test_no_prompt_to_pay_gets_through_without_a_key(route, status, body):
    route.respond(status, text=json.dumps(body))
    assert "tavily.example" not in (await failure(search(key=None))).message


@pytest.mark.parametrize(("status", "kind"), [(402, "quota"), (432, "quota"), (433, "quota"), (434, "server")])
async def test_spent_credit_is_told_in_our_words(route, status, kind):
    route.respond(status, json={"detail": {"error": PROMPT}})
    found = await failure(search())
    assert found.kind == kind
    assert "tavily.example" not in found.message


async def test_with_a_key_a_bad_request_keeps_its_explanation(route):
    route.respond(400, json={"detail": {"error": "Query is too short."}})
    assert (await failure(search())).message == "HTTP 400: Query is too short."


@pytest.mark.parametrize("key", [KEY, None])
async def test_a_rate_limit_keeps_its_wait(route, key):
    route.respond(429, headers={"Retry-After": "7"})
    found = await failure(search(key=key))
    assert (found.kind, found.retry_after) == ("rate_limit", 7)


def test_the_first_command_searches_with_no_key_until_the_cap(monkeypatch):
    def run(query):
        command = [sys.executable, "-m", "searchweave", "search", query]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    with Tavily(keyless_allowance=1) as service:
        monkeypatch.setenv("TAVILY_BASE_URL", service.url)
        first, capped = run("tides"), run("currents")

    assert (first.returncode, capped.returncode, len(service.requests)) == (0, 1, 2)
    assert "How tides are predicted" in first.stdout
    for output in (first.stdout, capped.stdout):
        assert "TAVILY_API_KEY" in output
        assert "tavily.example" not in output
