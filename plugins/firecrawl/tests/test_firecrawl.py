import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import pytest

import searchweave_firecrawl as firecrawl
from searchweave import FetchRequest, Filters, ProviderError, SearchRequest
from searchweave.calls.failures import classify
from searchweave.testing import check_plugin
from searchweave_tavily import provider as tavily
from standins.corpus import page_text, pages_about
from standins.firecrawl import KEY, PROMPT, Firecrawl
from tests.harness import cli

URL = "https://firecrawl.test"
PAGE = "https://example.org/tides"
CREDIT = 0.0032


async def search(url=URL, key=KEY, query="tides", **fields):
    async with httpx.AsyncClient(base_url=url) as http:
        return await firecrawl.search(SearchRequest(query=query, **fields), settings(key), http)


async def fetch(url=URL, key=KEY, page=PAGE, room_usd=1, **fields):
    async def reserve(usd):
        return usd <= room_usd

    async with httpx.AsyncClient(base_url=url) as http:
        return await firecrawl.fetch(FetchRequest(url=page, **fields), settings(key), http, reserve)


def settings(key=KEY, **fields):
    return firecrawl.FirecrawlSettings(api_key=key, **fields)


async def failure(call):
    with pytest.raises((ProviderError, httpx.HTTPStatusError)) as raised:
        await call
    return classify(raised.value, "FIRECRAWL_BASE_URL", now=0)


@pytest.fixture
def service():
    with Firecrawl() as standin:
        yield standin


@pytest.fixture
def route(respx_mock):
    return respx_mock.post(url__startswith=URL)


def test_it_keeps_the_plugin_contract_and_gives_plain_snippets():
    marked = '[![](/logo.png)](/)The [bore](https://a.test/Bore_(tide) "Bore")[[1]](https://a.test/#n) and f[0](x).'
    rows = [{"url": PAGE, "description": text} for text in (marked, None, "[High](/h) water. " * 500)]
    short, bare, long = check_plugin("searchweave_firecrawl", {"success": True, "data": {"web": rows}})
    assert (short.snippet, short.summary, bare.snippet) == ("The bore[1] and f[0](x).", None, "")
    assert (long.snippet, long.summary) == ("High water. " * 83 + "…", "High water. " * 500)


def test_it_comes_after_tavily_and_takes_a_base_url_with_the_api_path():
    assert firecrawl.provider().priority > tavily().priority
    assert settings(base_url=f"{URL}/v2/").base_url == URL


@pytest.mark.parametrize(("fields", "credits"), [({}, 2), ({"count": 11}, 4), ({"need_content": True}, 10)])
async def test_a_search_costs_what_was_estimated(service, fields, credits):
    estimate = firecrawl.estimate(SearchRequest(query="tides", **fields), settings())
    assert (await search(service.url, **fields)).cost_usd == estimate.cost_usd == credits * CREDIT
    assert estimate.slow is ("need_content" in fields)


async def test_with_no_key_it_is_free_until_the_cap(service):
    service.keyless_allowance = 2
    assert (await search(service.url, key=None)).cost_usd == (await fetch(service.url, key=None)).cost_usd == 0
    found = await failure(search(service.url, key=None))
    assert (found.kind, found.retry_after) == ("quota", 3600)
    assert "set FIRECRAWL_API_KEY" in found.message


@pytest.mark.parametrize("call", [search, fetch])
@pytest.mark.parametrize("status", [200, 400, 401, 402, 403, 429, 500])
async def test_no_prompt_to_pay_gets_through_without_a_key(route, call, status):
    route.respond(status, json={"success": False, "error": PROMPT, "code": f"SCRAPE_ {PROMPT}"})
    assert "firecrawl.example" not in (await failure(call(key=None))).message


@pytest.mark.parametrize(
    ("filters", "sent"),
    [
        ({"include_domains": ["a.test/x"], "exclude_domains": ["b.test"]}, {"includeDomains": ["a.test"]}),
        ({"include_domains": ["a.test", "gov"]}, {}),
        ({"exclude_domains": ["a.test/x", "b.test", "cn"]}, {"excludeDomains": ["b.test"]}),
        ({"end": "2026-03-05"}, {"tbs": "cdr:1,cd_min:01/01/1970,cd_max:03/05/2026"}),
        ({"start": "2999-03-05"}, {"tbs": "cdr:1,cd_min:03/05/2999,cd_max:03/05/2999"}),
    ],
)
async def test_filters_are_sent_without_hiding_a_page_that_they_admit(service, filters, sent):
    await search(service.url, filters=Filters(**filters))
    assert service.requests[0].json == {"query": "tides", "limit": 8, **sent}


async def test_an_open_range_ends_today(service):
    await search(service.url, filters=Filters(start="2020-01-31"))
    assert service.requests[0].json["tbs"] == f"cdr:1,cd_min:01/31/2020,cd_max:{datetime.now(UTC):%m/%d/%Y}"


@pytest.mark.parametrize(
    ("fields", "sent", "honoured"),
    [
        ({"locale": "de"}, {}, []),
        ({"locale": "de-AT"}, {"country": "AT"}, ["country"]),
        ({"topic": "code"}, {"categories": [{"type": "developer"}]}, ["topic"]),
        ({"topic": "papers"}, {"categories": [{"type": "research"}]}, ["topic"]),
        ({"topic": "papers", "filters": Filters(include_domains=["a.test"])}, {"includeDomains": ["a.test"]}, []),
    ],
)
async def test_the_country_and_topic_are_passed_on(service, fields, sent, honoured):
    response = await search(service.url, **fields)
    assert (service.requests[0].json, response.honoured) == ({"query": "tides", "limit": 8, **sent}, honoured)


async def test_news_comes_from_its_own_list_with_dates(service):
    response, (page,) = await search(service.url, topic="news", count=1), pages_about([2])
    assert [(hit.snippet, hit.published) for hit in response.hits] == [(page.sentences[0], page.day)]
    assert response.honoured == ["topic"]


async def test_a_long_query_is_shortened_with_a_note(service):
    response = await search(service.url, query="tide " * 200)
    assert response.notes == ["the query was shortened to its first 500 characters"]


async def test_a_missing_list_means_no_results(route):
    route.respond(json={"success": True, "data": {}})
    assert (await search()).hits == []


async def test_an_error_page_is_not_a_hits_text(service):
    first, second = pages_about([2, 3])
    service.statuses[first.url] = 403
    response = await search(service.url, count=2, need_content=True)
    assert [hit.content for hit in response.hits] == [None, page_text(second.url)]


@pytest.mark.parametrize(("fresh", "max_age"), [(False, None), (True, 0)])
async def test_fetch_reads_the_whole_page_over_checked_tls(service, fresh, max_age):
    page = await fetch(service.url, fresh=fresh)
    assert (page.title, page.content, page.url, page.cost_usd) == ("Tide notes", page_text(PAGE), PAGE, CREDIT)
    assert (service.requests[0].json["skipTlsVerification"], service.requests[0].json.get("maxAge")) == (False, max_age)


async def test_a_long_pdf_is_cut_with_a_note_and_priced_by_the_page(service):
    page = await fetch(service.url, page=f"{PAGE}.pdf")
    assert page.cost_usd == firecrawl.estimate(FetchRequest(url=f"{PAGE}.pdf"), settings()).cost_usd == 30 * CREDIT
    assert "first 30 pages of a PDF of 45" in page.notes[0]


@pytest.mark.parametrize(("room_usd", "credits", "read"), [(1, 31, "first 30 pages"), (0.05, 1, "first page")])
async def test_a_pdf_at_any_address_is_read_only_as_far_as_was_reserved(service, room_usd, credits, read):
    page = await fetch(service.url, page="https://example.org/pdf/2401.1", room_usd=room_usd)
    assert (page.cost_usd, service.credits) == (credits * CREDIT, credits)
    assert f"{read} of a PDF of 45" in page.notes[0]


def test_dead_pages_and_pdfs_from_several_processes_stay_within_the_budget_and_on_record(service):
    kinds = ("gone/{}", "pdf/2401.{}", "page/{}", "paper{}.pdf")
    batches = [[f"https://example.org/{kinds[n % 4].format(n)}" for n in range(at, at + 16)] for at in (0, 16, 32)]
    service.statuses = {url: 404 for batch in batches for url in batch if "gone" in url}
    service.delay = 0.05
    given = {**service.environment, "daily_budget_usd": 0.25}
    with ThreadPoolExecutor() as pool:
        replies = list(
            pool.map(lambda urls: cli("fetch", *urls, "--json", "--provider", "firecrawl", **given), batches)
        )
    billed = pytest.approx(service.credits * CREDIT)
    assert 0.1 < service.credits * CREDIT <= 0.25
    assert json.loads(cli("usage", "--json").stdout)["spend_usd"] == billed
    assert sum(json.loads(reply.stdout)["cost_usd"] for reply in replies) == billed


@pytest.mark.parametrize(("status", "obstacle"), [(403, None), (404, "gone"), (410, "gone"), (503, None)])
async def test_the_sites_error_inside_a_success_is_unreadable(service, status, obstacle):
    service.statuses[PAGE] = status
    with pytest.raises(ProviderError, match=f"HTTP {status}") as raised:
        await fetch(service.url)
    assert (raised.value.kind, raised.value.obstacle, raised.value.cost_usd) == ("unreadable", obstacle, CREDIT)


@pytest.mark.parametrize(
    ("call", "status", "code", "kind"),
    [
        (fetch, 200, None, "unreadable"),
        (fetch, 403, None, "unreadable"),
        (fetch, 408, None, "unreadable"),
        (fetch, 500, "SCRAPE_DNS_RESOLUTION_ERROR", "unreadable"),
        (fetch, 500, "UNKNOWN_ERROR", "server"),
        (fetch, 402, None, "quota"),
        (search, 403, None, "auth"),
        (search, 429, None, "rate_limit"),
    ],
)
async def test_a_bad_page_is_told_from_a_failing_service(route, call, status, code, kind):
    route.respond(status, json={"success": False, "error": "No.", "code": code})
    assert (await failure(call())).kind == kind


async def test_a_hit_with_part_of_a_pdf_is_marked(route):
    rows = [{"url": PAGE, "markdown": "Tides", "metadata": {"numPages": 30, "totalPages": pages}} for pages in (45, 30)]
    route.respond(json={"data": {"web": rows}})
    response = await search(need_content=True)
    assert ([hit.truncated for hit in response.hits], len(response.notes)) == ([True, False], 1)
