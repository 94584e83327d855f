from datetime import UTC, date, datetime

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import searchweave_brave as brave
from searchweave import Filters, ProviderError, SearchRequest
from searchweave.calls.failures import classify
from searchweave.testing import check_plugin
from searchweave_brave.query import compose
from standins.brave import Brave, error

URL = "https://brave.test"
KEY = "brave-test-key"
ROW = {"url": "https://example.org/tides", "title": "Tides"}


async def search(url=URL, key=KEY, query="tides", **fields):
    async with httpx.AsyncClient(base_url=url) as http:
        return await brave.search(SearchRequest(query=query, **fields), brave.BraveSettings(BRAVE_API_KEY=key), http)


async def failure(call):
    with pytest.raises((ProviderError, httpx.HTTPStatusError)) as raised:
        await call
    return classify(raised.value, "BRAVE_BASE_URL", now=0)


@pytest.fixture(scope="module")
def service():
    with Brave(KEY) as standin:
        yield standin


@pytest.fixture
def route(respx_mock):
    return respx_mock.get(f"{URL}/res/v1/web/search")


def test_it_keeps_the_plugin_contract():
    row = ROW | {"description": "High water.", "page_age": "2026-12-22T23:15:00", "profile": {"name": "Harbour"}}
    first, second = check_plugin("searchweave_brave", {"web": {"results": [row, ROW | {"age": "3 days ago"}]}})
    assert (first.snippet, first.published, first.site) == ("High water.", date(2026, 12, 22), "Harbour")
    assert (second.snippet, second.published, second.site) == ("", None, None)


async def test_a_search_gives_as_many_clean_hits_as_were_asked_for(service):
    response = await search(service.url, query="東京 tides", count=3)
    assert (len(response.hits), response.notes) == (3, [])
    assert response.hits[0].snippet == '"Heights are given above chart datum."'
    assert service.requests[-1].params["q"] == "東京 tides"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Today&#x27;s <strong>tide</strong>s &amp; more", "Today's tides & more"),
        ("Use &lt;strong&gt; and &amp;lt;", "Use <strong> and &lt;"),
        ("Vec<T> and <div> if a < b or c > d", "Vec<T> and <div> if a < b or c > d"),
        ("/find?q=x&copy=1&reg=2", "/find?q=x&copy=1&reg=2"),
    ],
)
async def test_markup_goes_and_text_that_looks_like_it_stays(route, markup, text):
    route.respond(json={"web": {"results": [ROW | {"title": markup, "description": markup}]}})
    (hit,) = (await search()).hits
    assert (hit.title, hit.snippet) == (text, text)


@pytest.mark.parametrize("rest", [{}, {"web": None}, {"web": {}}, {"web": {"results": None}}])
async def test_no_web_section_means_no_results(route, rest):
    route.respond(json={"type": "search", **rest})
    assert (await search()).hits == []


async def test_some_other_json_is_not_taken_for_no_results(route):
    route.respond(json={"status": "ok"})
    assert (await failure(search())).kind == "bad_reply"


async def test_a_corrected_query_is_disclosed(route):
    route.respond(json={"query": {"original": "tieds", "altered": "tides"}, "web": {"results": [ROW]}})
    assert (await search()).notes == ["it corrected the query to: tides"]


@pytest.mark.parametrize(
    ("query", "sent"),
    [("a " * 60, "a " * 49 + "a"), ("shoreline " * 45, "shoreline " * 39 + "shoreline"), ("潮" * 500, "潮" * 400)],
    ids=["words", "characters", "no spaces"],
)
async def test_limits_hold_and_are_disclosed(service, query, sent):
    response = await search(service.url, query=query, count=100)
    assert (service.requests[-1].params["q"], len(response.hits)) == (sent, 20)
    assert response.notes[0].startswith("the query was shortened")
    assert response.notes[1] == "it gives at most 20 results a search"


@pytest.mark.parametrize(
    ("query", "included", "excluded", "sent", "count"),
    [
        ("tides", ["a.test", "gov"], ["c.test"], "tides site:a.test OR site:gov NOT site:c.test", "8"),
        ("tides", ["a.test/x", "a.test/y"], [], "tides site:a.test", "20"),
        ("tides", [], ["a.test/x"], "tides", "20"),
        ("logical NOT", ["a.test"], [], "logical not site:a.test", "8"),
        ('"spring tides', ["a.test"], [], '"spring tides" site:a.test', "8"),
    ],
)
async def test_domains_become_operators(service, query, included, excluded, sent, count):
    await search(service.url, query=query, filters=Filters(include_domains=included, exclude_domains=excluded))
    params = service.requests[-1].params
    assert (params["q"], params["count"]) == (sent, count)


async def test_included_sites_that_do_not_all_fit_are_left_to_the_core(service):
    response = await search(service.url, filters=Filters(include_domains=[f"s{n}.test" for n in range(200)]))
    assert service.requests[-1].params["q"] == "tides"
    assert "did not fit" in response.notes[0]


DOMAINS = st.lists(st.sampled_from([f"{'s' * size}.test{path}" for size in range(1, 30) for path in ("", "/x")]))


@given(st.text('ab 潮🙂"', min_size=1, max_size=20).filter(str.strip), st.integers(1, 100), DOMAINS, DOMAINS)
def test_no_query_is_empty_or_past_the_limits(text, repeats, included, excluded):
    query, _ = compose(text * repeats, Filters(include_domains=included, exclude_domains=excluded))
    assert 0 < len(query.split()) <= 50
    assert len(query.encode("utf-16-le")) <= 2 * 400


@pytest.mark.parametrize(
    ("start", "end", "freshness"),
    [
        ("2026-03-01", "2026-03-31", "2026-03-01to2026-03-31"),
        (None, "2026-03-31", "1970-01-01to2026-03-31"),
        (None, "1950-01-01", "1950-01-01to1950-01-01"),
        ("2020-01-01", None, "2020-01-01to{today}"),
        ("2999-01-01", None, "2999-01-01to2999-01-01"),
    ],
)
async def test_dates_become_a_closed_range(service, start, end, freshness):
    await search(service.url, filters=Filters(start=start, end=end))
    assert service.requests[-1].params["freshness"] == freshness.format(today=datetime.now(UTC).date())


async def test_a_bad_key_is_an_auth_failure_though_it_is_a_422(service):
    assert (await failure(search(service.url, key="wrong"))).kind == "auth"


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (error(422, "VALIDATION"), "rejected"),
        (error(400, "OPTION_NOT_IN_PLAN", component="authentication"), "rejected"),
        (error(402, "USAGE_LIMIT_EXCEEDED"), "quota"),
        (error(429, "QUOTA_LIMITED"), "quota"),
        (error(429, "RATE_LIMITED", quota_limit=2000, quota_current=2000), "quota"),
        (error(429, "RATE_LIMITED", quota_limit=0, quota_current=12), "rate_limit"),
    ],
)
async def test_errors_go_by_their_code(route, reply, kind):
    route.respond(reply.status, json=reply.body)
    assert (await failure(search())).kind == kind


async def test_a_rate_limit_waits_for_the_second_and_not_the_month(route):
    route.respond(429, json=error(429, "RATE_LIMITED", rate_limit=1).body, headers={"X-RateLimit-Reset": "2, 604800"})
    found = await failure(search())
    assert found.retry_after == 2
    assert "set BRAVE_RATE_LIMIT=1" in found.message


async def test_a_refused_value_is_named(route):
    route.respond(422, json=error(422, "VALIDATION", errors=[{"loc": ["query", "country"], "msg": "Use AR"}]).body)
    found = await failure(search())
    assert (found.kind, found.message) == ("rejected", "HTTP 422: it refused country: Use AR")


@pytest.mark.parametrize(
    ("locale", "sent", "honoured"),
    [
        (None, (None, None), []),
        ("de", ("de", "ALL"), ["language"]),
        ("ja-JP", ("jp", "JP"), ["language", "country"]),
        ("pt", ("pt-br", "ALL"), ["language"]),
        ("pt-PT", ("pt-pt", "PT"), ["language", "country"]),
        ("zh-TW", ("zh-hant", "TW"), ["language", "country"]),
        ("zh-SG", ("zh-hans", "ALL"), ["language"]),
        ("id-ID", (None, "ID"), ["country"]),
    ],
)
async def test_a_locale_is_sent_in_braves_own_codes(service, locale, sent, honoured):
    response = await search(service.url, locale=locale, topic="papers")
    params = service.requests[-1].params
    assert ((params.get("search_lang"), params.get("country")), response.honoured) == (sent, honoured)


async def test_news_has_its_own_route_and_limit(service):
    response = await search(service.url, topic="news", count=100)
    assert (service.requests[-1].path, len(response.hits), response.honoured) == ("/res/v1/news/search", 50, ["topic"])


@pytest.mark.parametrize(("fresh", "header"), [(True, "no-cache"), (False, None)])
async def test_fresh_skips_braves_cache(service, fresh, header):
    await search(service.url, fresh=fresh)
    assert service.requests[-1].headers.get("cache-control") == header
