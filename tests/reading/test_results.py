"""A search with `read`."""

import os

import httpx
import pytest

from searchweave.client import AsyncClient, Client
from standins import Reply
from standins.brave import Brave
from standins.firecrawl import Firecrawl
from standins.processes import HttpServer
from tests.harness import cli, serving
from tests.reading.helpers import filler, page, redirect

ANSWER = "Grease the spindle with tallow every fortnight."
QUERY = "how to grease the spindle"
UPKEEP = page("Upkeep", f'{filler(200)}<h2 id="spindle">The spindle</h2><p>{ANSWER}</p>{filler(200)}<p>The end.</p>')


def listing(urls):
    rows = [
        {"url": url, "title": f"Mill {number}", "description": f"Snippet {number}"} for number, url in enumerate(urls)
    ]
    return Reply({"type": "search", "web": {"results": rows}})


@pytest.fixture
def brave(site, monkeypatch):
    """It finds twelve pages and gives no text. The third one answers."""
    site.pages = {f"/{number}": page(f"Mill {number}") for number in range(12)} | {"/2": UPKEEP}
    with Brave() as brave:
        brave.always = listing(site.url + path for path in site.pages)
        for name, value in (brave.environment | {"BRAVE_RATE_LIMIT": "0"}).items():
            monkeypatch.setenv(name, value)
        yield brave


async def search(**arguments):
    async with serving(output="json") as tools:
        return (await tools.search(QUERY, read=True, **arguments)).data


def contents(data):
    return [result["content"] for result in data["results"]]


async def test_the_first_five_are_read_at_once_and_the_answer_comes_with_its_place_and_a_cursor(brave, site):
    site.delay = 0.2
    async with serving(output="json") as tools:
        plain = (await tools.search(QUERY, count=12, fresh=True)).data
        assert not site.requests
        data = (await tools.search(QUERY, read=True, count=12, fresh=True)).data
        best = data["results"][2]
        assert ANSWER in best["content"] and "#spindle" in best["content"] and best["snippet"] == "Snippet 2"
        assert data["cost_usd"] == plain["cost_usd"] and contents(data)[5:] == [None] * 7
        assert "1 match" in (await tools.fetch(cursor=best["pagination"]["next_cursor"], find="The end.")).text
        assert not (await tools.fetch(best["url"])).is_error
    assert sorted(site.targets) == [f"/{number}" for number in range(5)] and site.most_at_once == 5
    assert not any(
        "referer" in each.headers or "spindle" in str(each) or brave.key in str(each) for each in site.requests
    )


async def test_each_query_has_its_own_room_and_a_call_reads_ten_pages(brave, site):
    site.pages = {
        f"/{name}{number}": page(name, f"<p>{name} {number}</p>{filler(30)}") for name in "abc" for number in range(5)
    }
    brave.always, brave.respond = (
        None,
        lambda request: listing(f"{site.url}/{request.params['q'][0]}{n}" for n in range(5)),
    )
    async with serving(output="json") as tools:
        data = (await tools.search("a miller", queries=["b miller", "c miller"], read=True, max_chars=900)).data
    for query in data["queries"]:
        assert 450 < sum(len(each["content"] or "") for each in data["results"] if each["queries"] == [query]) <= 900
    assert len(site.requests) == 10 and any("at most 10 pages" in note for note in data["notes"])


async def test_a_failed_late_walled_or_refused_page_is_named_and_nobody_is_paid_for_it(brave, site, other_site, exa):
    site.pages |= {
        "/0": Reply(status=403),
        "/1": Reply(delay=60),
        "/3": "<title>Just a moment...</title><p>Verify you are human to grease the spindle.</p>",
        "/4": redirect(other_site.url),
    }
    settings = {"fetch_provider_order": "exa,direct", "private_hosts": site.host, "request_timeout_ms": 3000}
    async with serving(output="json", **settings) as tools:
        reply = await tools.search(QUERY, read=True, provider="brave", count=5)
    assert not reply.is_error and reply.data["failures"] == []
    assert [bool(each) for each in contents(reply.data)] == [False, False, True, False, False]
    assert [note.partition(": not read: ")[0] for note in reply.data["notes"]] == [f"result {n}" for n in (1, 2, 4, 5)]
    assert not (exa.requests or other_site.requests)


async def test_without_direct_no_site_is_contacted(brave, site):
    async with serving(disable="direct,browser") as tools:
        reply = await tools.search(QUERY, read=True)
    assert not reply.is_error and "Snippet 2" in reply.text and "direct is disabled" in reply.text and not site.requests


async def test_text_that_costs_nothing_more_is_asked_for_and_not_read_again(site, exa):
    exa.rows = [{"url": f"{site.url}/0", "title": "Upkeep", "text": "Stones are dressed.\n\n" * 400 + ANSWER}]
    assert ANSWER in contents(await search())[0]
    assert "text" in exa.requests[0].json["contents"] and not site.requests


async def test_text_at_a_price_is_not_asked_for(site):
    with Firecrawl() as firecrawl:
        firecrawl.always = Reply({"success": True, "data": {"web": []}})
        async with serving(**firecrawl.environment) as tools:
            await tools.search(QUERY, read=True)
            await tools.search(QUERY, read=True, need_content=True)
    assert ["scrapeOptions" in request.json for request in firecrawl.requests] == [False, True]


async def test_a_reader_for_the_site_goes_first_if_it_is_free(brave, site, install_plugin):
    for name, path, price in (("free", "0", 0), ("dear", "1", 0.01)):
        source = f"""
            @hookimpl
            def provider(): return Provider(name="{name}", local=True, url_patterns=[r"{site.host}/{path}"])
            @hookimpl
            def estimate(): return Estimate(cost_usd={price})
            @hookimpl
            async def fetch(): return FetchResponse(content="The {name} reader says: grease the spindle.")
        """
        install_plugin(name, source)
    shown = str(contents(await search()))
    assert "The free reader" in shown and "The dear reader" not in shown
    assert "/0" not in site.targets and "/1" in site.targets


async def test_with_need_content_the_first_ten_give_their_starts(brave, site):
    shown = contents(await search(need_content=True, count=12, max_chars=100))
    assert all(each.startswith("# ") and len(each) == 100 for each in shown[:10]) and shown[10:] == [None, None]


async def test_the_reply_keeps_to_its_limit(brave):
    async with serving(max_reply_bytes=2500) as tools:
        reply = await tools.search(f"{QUERY} miller", read=True, count=5, max_chars=50_000)
    assert len(reply.text.encode()) <= 2500 and ANSWER in reply.text and "Snippet 4" in reply.text


async def test_the_command_line_and_both_clients_read(brave):
    assert ANSWER in cli("search", "--read", QUERY).stdout
    with Client() as web:
        assert ANSWER in web.search(QUERY, read=True).results[2].content
    async with AsyncClient() as web:
        assert ANSWER in (await web.search(QUERY, read=True)).results[2].content


def test_the_routes_read_and_give_whole_pages_only_when_asked(brave, site):
    with (
        HttpServer(dict(os.environ)) as server,
        httpx.Client(base_url=server.url.removesuffix("/mcp"), timeout=30) as http,
    ):

        def post(path, **fields):
            return http.post(path, json={"query": QUERY, **fields}).raise_for_status().json()

        post("/tavily/search", search_depth="advanced"), post("/v2/search"), post("/v1/search")
        assert not site.requests
        tavily = post("/tavily/search", include_raw_content=True)["results"][2]["raw_content"]
        firecrawl = post("/v2/search", scrapeOptions={"formats": ["markdown"]})["data"]["web"][2]["markdown"]
        assert tavily == firecrawl and tavily.startswith("# Upkeep") and "The end." in tavily
        assert ANSWER in post("/v1/search", read=True)["results"][2]["content"]
        assert ANSWER in post("/v1/fetch", url=f"{site.url}/2", site=True)["pages"][0]["content"]
