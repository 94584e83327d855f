"""Exa's request and reply mappings, through the real tools or the hooks."""

import json

import httpx
import pytest

import searchweave_exa as exa
from searchweave import FetchRequest, ProviderError, SearchRequest
from searchweave.testing import check_plugin
from standins.exa import KEY, Exa
from tests.harness import serving

ROW = {"url": "https://example.org/tides", "title": "Tides", "highlights": ["One.", "Two."], "author": None}
PAGE = {"results": [{"url": "https://example.org/moved/", "title": None, "text": "High water is at six."}]}


@pytest.fixture
def api(respx_mock, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "exa-test-key")
    monkeypatch.setenv("EXA_BASE_URL", "http://127.0.0.1:1/gateway/")
    monkeypatch.setenv("SEARCHWEAVE_OUTPUT", "json")
    return respx_mock.post(url__regex="^http://127.0.0.1:1/gateway/(search|contents)$").respond(json={"results": [ROW]})


def sent(api):
    return json.loads(api.calls.last.request.content)


async def call(tool, *positional, **arguments):
    async with serving() as tools:
        return (await getattr(tools, tool)(*positional, **arguments)).data


def test_it_passes_the_kit():
    assert [hit.url for hit in check_plugin("searchweave_exa", {"results": [ROW]})] == [ROW["url"]]


async def test_filters_go_as_fields_and_operators_leave_the_query(api):
    await call("search", "tides site:example.org after:2026-03", end_published_date="2026", category="News", count=30)
    assert api.calls.last.request.headers["x-api-key"] == "exa-test-key"
    assert sent(api) == {
        "query": "tides",
        "type": "auto",
        "numResults": 30,
        "category": "news",
        "contents": {"highlights": {"maxCharacters": 1000}},
        "includeDomains": ["example.org", "*.example.org"],
        "startPublishedDate": "2026-03-01T00:00:00.000Z",
        "endPublishedDate": "2026-12-31T23:59:59.999Z",
    }


@pytest.mark.parametrize(
    ("arguments", "fields"),
    [
        ({"category": "company", "exclude_domains": ["a.test"], "start_published_date": "2026"}, set()),
        ({"category": "people", "include_domains": ["a.test"], "end_published_date": "2026"}, set()),
        ({"category": "people", "include_domains": ["linkedin.com/in"]}, {"includeDomains"}),
        ({"include_domains": ["a.test"], "exclude_domains": ["b.a.test"]}, {"includeDomains"}),
        ({"category": "research paper", "exclude_domains": ["a.test"]}, {"excludeDomains"}),
    ],
)
async def test_a_combination_that_exa_refuses_is_left_out(api, arguments, fields):
    await call("search", **arguments)
    assert sent(api).keys() - {"query", "type", "numResults", "category", "contents"} == fields


async def test_fresh_page_text_is_live_except_with_lite_which_says_so(api):
    await call("search", need_content=True, fresh=True)
    assert sent(api)["contents"]["maxAgeHours"] == 0
    assert sent(api)["contents"]["text"] == {"maxCharacters": 1_000_000}
    found = await call("search", need_content=True, fresh=True, type="lite")
    assert sent(api)["contents"].keys() == {"text", "highlights"}
    assert "not fetched live" in found["notes"][0]


async def test_a_reply_keeps_its_notices_cost_and_untitled_rows_but_not_its_warnings(api):
    rows = [{**ROW, "publishedDate": "2026-05-04T00:00:00.000Z"}, {"url": "https://a.test/", "title": None}, {}]
    remarks = {"notices": [{"message": "Searched the whole web."}], "warnings": [{"message": "For developers."}]}
    api.respond(json={"results": rows, "costDollars": {"total": 0.009}, **remarks})
    found = await call("search")
    assert [(each["title"], each["snippet"], each["published"]) for each in found["results"]] == [
        ("Tides", "One. … Two.", "2026-05-04"),
        ("", "", None),
    ]
    assert found["notes"] == ["exa: Searched the whole web.", "exa: dropped 1 malformed result"]
    assert found["cost_usd"] == 0.009


@pytest.mark.parametrize(
    ("status", "tag", "kind"),
    [(403, "PROHIBITED_CONTENT", "rejected"), (403, "TEAM_BLOCKED", "auth"), (402, "NO_MORE_CREDITS", "quota")],
)
async def test_a_refused_query_is_told_from_a_refused_key(api, status, tag, kind):
    api.respond(status, json={"error": "No.", "tag": tag})
    assert (await call("search"))["failures"][0]["kind"] == kind


async def test_a_page_that_comes_back_under_another_url_is_kept(api):
    api.respond(json=PAGE)
    (page,) = (await call("fetch", "https://example.org/tides", fresh=True))["pages"]
    assert (page["url"], page["content"]) == ("https://example.org/tides", "High water is at six.")
    assert sent(api) == {"urls": ["https://example.org/tides"], "text": {"maxCharacters": 1_000_000}, "maxAgeHours": 0}


async def test_a_failed_status_inside_a_200_is_the_pages_fault(api):
    error = {"tag": "CRAWL_NOT_FOUND", "httpStatusCode": 404}
    api.respond(json={"results": [], "statuses": [{"id": "x", "status": "error", "error": error}]})
    (failure,) = (await call("fetch", "https://example.org/gone"))["failures"]
    assert (failure["kind"], api.call_count) == ("unreadable", 1)
    assert "CRAWL_NOT_FOUND, HTTP 404" in failure["message"]


async def test_a_page_at_exas_limit_is_said_to_be_cut(api):
    api.respond(json={"results": [{"url": "https://example.org/", "text": "word " * 200_000}]})
    assert "cut at its limit of 1,000,000" in (await call("fetch", "https://example.org/"))["notes"][0]


@pytest.mark.parametrize(
    ("preferences", "own_category", "fields", "honoured"),
    [
        ({"locale": "pt-BR", "topic": "papers"}, None, ("BR", "publication"), ["country", "topic"]),
        ({"locale": "de", "topic": "code"}, None, (None, None), []),
        ({"topic": "news"}, "company", (None, "company"), []),
        ({"topic": "news"}, "news", (None, "news"), ["topic"]),
    ],
)
async def test_the_country_and_topic_are_passed_on_unless_a_category_wins(preferences, own_category, fields, honoured):
    request = SearchRequest(query="tides lang:de", terms="tides", **preferences)
    with Exa() as service:
        async with httpx.AsyncClient(base_url=service.url) as http:
            found = await exa.search(request, exa.ExaSettings(api_key=KEY), exa.ExaOptions(category=own_category), http)
    body = service.requests[0].json
    assert (body["query"], body.get("userLocation"), body.get("category")) == ("tides", *fields)
    assert found.honoured == honoured


async def read():
    async with httpx.AsyncClient(base_url="http://127.0.0.1:1/gateway") as http:
        return await exa.fetch(FetchRequest(url=ROW["url"]), exa.ExaSettings(api_key=KEY), http)


async def test_the_address_that_exa_gives_is_reported(api):
    api.respond(json=PAGE)
    assert (await read()).url == "https://example.org/moved/"


@pytest.mark.parametrize(
    ("error", "obstacle"),
    [({"tag": "CRAWL_NOT_FOUND"}, "gone"), ({"httpStatusCode": 410}, "gone"), ({"tag": "CRAWL_HTTP_403"}, None)],
)
async def test_only_a_missing_page_is_gone(api, error, obstacle):
    api.respond(json={"statuses": [{"status": "error", "error": error}]})
    with pytest.raises(ProviderError) as raised:
        await read()
    assert raised.value.obstacle == obstacle


async def test_a_hit_whose_text_was_cut_is_marked(api):
    api.respond(json={"results": [ROW | {"text": "word " * 200_000}, ROW | {"text": "word"}]})
    async with httpx.AsyncClient(base_url="http://127.0.0.1:1/gateway") as http:
        found = await exa.search(SearchRequest(query="tides"), exa.ExaSettings(api_key=KEY), exa.ExaOptions(), http)
    assert ([hit.truncated for hit in found.hits], len(found.notes)) == ([True, False], 1)
