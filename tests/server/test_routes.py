"""The routes beside /mcp, on the real process."""

import json
import socket
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from urllib.parse import quote

import httpx
import pytest

from standins import Reply
from standins.corpus import page_text
from standins.environment import isolated_environment
from standins.exa import Exa
from standins.parallel import Parallel
from standins.processes import HttpServer
from standins.searxng import Searxng
from tests.harness import cli, variables, wait_until

TOKEN = "team/token+5b1e77d0="
SEARXNG = f"/searxng/{TOKEN}/search"
URL = "https://example.org/tides"
START = "startPublishedDate"
WALL = "Verify you are human by completing the action below."
# Each route that searches, the name of its query, and where it puts an error's message.
SEARCHES = {
    "/v1/search": ("query", lambda body: body["error"]),
    SEARXNG: ("q", lambda body: body["results"] == [] and body["error"]),
    "/v2/search": ("query", lambda body: body["success"] is False and body["error"]),
    "/tavily/search": ("query", lambda body: body["detail"]["error"]),
}
numbers = count()


@contextmanager
def served(home, **settings):
    with Exa() as exa, Searxng() as searxng:
        given = {"EXA_RATE_LIMIT": 0, "http_token": TOKEN, "default_search_provider": "exa", "reuse_ms": 0, **settings}
        environment = isolated_environment(home) | exa.environment | searxng.environment | variables(given)
        with (
            HttpServer(environment) as server,
            httpx.Client(base_url=server.url.removesuffix("/mcp"), verify=False, timeout=30) as http,
        ):
            http.headers["Authorization"] = f"Bearer {TOKEN}"
            server.exa, server.searxng, server.http = exa, searxng, http
            yield server
            assert "Traceback" not in server.log
            assert "5b1e77d0" not in server.log


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with served(tmp_path_factory.mktemp("routes")) as server:
        yield server


@pytest.fixture
def server(running):
    running.exa.requests.clear()
    running.exa.rows, running.exa.pages = None, {}
    return running


def search(server, path, headers=None, **fields):
    fields = {SEARCHES.get(path, ["q"])[0]: f"tides {next(numbers)}", **fields}
    if path.startswith("/searxng"):
        return server.http.get(path, params=fields, headers=headers)
    return server.http.post(path, json=fields, headers=headers)


def error_in(reply):
    path = reply.request.url.path
    return next(read for route, (_, read) in SEARCHES.items() if route[:4] == path[:4])(reply.json())


def days_ago(days):
    return str(datetime.now(UTC).date() - timedelta(days))


def test_v1_gives_what_the_commands_print_with_no_reply_limit(server, exa):
    found = server.http.post("/v1/search", json={"query": "東京", "count": 3.0, "fresh": None})
    assert found.json() == json.loads(cli("search", "東京", "--count=3", "--json").stdout)
    server.exa.pages[URL] = long = page_text(URL) * 20
    assert server.http.post("/v1/fetch/", json={"url": URL, "max_chars": 10**6}).json()["pages"][0]["content"] == long
    assert server.http.post("/v1/fetch", json={"url": URL}).json()["pages"][0]["pagination"]["next_cursor"]
    assert server.http.get("/v1/status").json()["search_providers"] == ["exa"]


def test_the_openapi_document_has_the_tools_arguments_and_the_replies_keys(server):
    document = server.http.get("/v1/openapi.json").json()
    assert list(document["paths"]) == ["/v1/search", "/v1/fetch", "/v1/status"]
    operation = document["paths"]["/v1/search"]["post"]
    assert {"query", "count", "type"} < operation["requestBody"]["content"]["application/json"]["schema"][
        "properties"
    ].keys()
    name = operation["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
    assert document["components"]["schemas"][name]["required"] == list(search(server, "/v1/search").json())


@pytest.mark.parametrize("path", [SEARXNG, f"/searxng/{TOKEN}", f"/searxng/{quote(TOKEN, safe='')}/"])
def test_searxng_gives_ten_results_whose_scores_fall(server, path):
    reply = search(server, path, {"Authorization": ""}, format="json", time_range="", engines="google,bing").json()
    assert reply["results"][0] == {
        "url": "https://example.org/reading-tide-tables",
        "title": "Reading tide tables",
        "content": "Heights are given above chart datum.",
        "score": 1,
        "engine": "exa",
        "engines": ["exa"],
        "category": "general",
        "publishedDate": "2026-03-05T00:00:00",
    }
    scores = [result["score"] for result in reply["results"]]
    assert (len(set(scores)), scores) == (10, sorted(scores, reverse=True))


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        (SEARXNG, {"pageno": 2}),
        (SEARXNG, {"categories": "images"}),
        (SEARXNG, {"engines": "bing images,google images"}),
        (SEARXNG, {"engines": "youtube"}),
        ("/v2/search", {"sources": ["images"]}),
    ],
)
def test_later_pages_pictures_and_videos_are_empty_and_free(server, path, fields):
    reply = search(server, path, **fields).json()
    assert (reply["results"] if path == SEARXNG else reply["data"]["images"]) == []
    assert not server.exa.requests


@pytest.mark.parametrize(
    ("path", "fields", "asked"),
    [
        (SEARXNG, {"time_range": "day"}, {"startPublishedDate": 1}),
        (SEARXNG, {"language": "de-CH", "categories": "news"}, {"userLocation": "CH", "category": "news"}),
        (SEARXNG, {"language": "all", "categories": "general,news"}, {"userLocation": None, "category": None}),
        ("/tavily/search", {"time_range": "w", "topic": "news"}, {"startPublishedDate": 7, "category": "news"}),
        (SEARXNG, {"engines": "searchweave", "language": "auto"}, {"userLocation": None, "numResults": 10}),
        (SEARXNG, {"q": "None", "time_range": "None", "timeout_limit": "None"}, {"query": "None", START: None}),
        ("/tavily/search", {"days": 3, "topic": "finance", "x": {}}, {START: None, "numResults": 5}),
        ("/tavily/search", {"days": 3, "topic": "news"}, {START: 3}),
        ("/tavily/search", {"days": 3, "topic": "news", "time_range": "w"}, {START: 7}),
        ("/tavily/search", {"days": 3, "topic": "news", "end_date": "2026-02-03"}, {START: None}),
        ("/tavily/search", {"include_domains": ["a.org"], "include_domains_mode": "prefer"}, {"includeDomains": None}),
        ("/v2/search", {"sources": [{"type": "web", "tbs": "qdr:w", "location": None}], "tbs": "qdr:y"}, {START: 7}),
        ("/v2/search", {"sources": [{"type": "web", "location": "Bonn, Germany"}]}, {"userLocation": "DE"}),
        ("/tavily/search", {"end_date": "2026-02-03", "days": None}, {"endPublishedDate": "2026-02-03"}),
        ("/tavily/search", {"country": "south korea"}, {"userLocation": "KR"}),
        ("/tavily/search", {"country": "us", "language": "es"}, {"userLocation": "US"}),
        ("/tavily/search", {"include_domains": ["example.org"]}, {"includeDomains": ["example.org", "*.example.org"]}),
        ("/v2/search", {"tbs": "sbd:1,qdr:w2"}, {"startPublishedDate": 14}),
        ("/v2/search", {"tbs": "cdr:1,cd_min:1/2/2026,cd_max:"}, {"startPublishedDate": "2026-01-02"}),
        ("/v2/search", {"location": "Lyon,Rhône,France", "limit": 2}, {"userLocation": "FR", "numResults": 2}),
        ("/v2/search", {"sources": [{"type": "news"}], "country": "DE"}, {"category": "news", "userLocation": "DE"}),
        ("/v2/search", {"excludeDomains": ["example.org"]}, {"excludeDomains": ["example.org", "*.example.org"]}),
    ],
)
def test_their_filters_dates_locale_and_topic_reach_the_provider(server, path, fields, asked):
    before = {name: days_ago(days) for name, days in asked.items() if name.endswith("Date") and isinstance(days, int)}
    assert search(server, path, **fields).status_code == 200
    (request,) = server.exa.requests
    for name, wanted in asked.items():
        if name.endswith("Date") and wanted:  # Midnight may pass meanwhile.
            assert request.json[name][:10] in ((before[name], days_ago(wanted)) if name in before else [wanted])
        else:
            assert request.json.get(name) == wanted


def test_a_search_brings_whole_pages_when_asked_and_never_a_null_title(server):
    long = page_text(URL) * 5
    server.exa.rows = [{"url": URL, "text": long}]
    (tavily,) = search(server, "/tavily/search", include_raw_content="markdown").json()["results"]
    assert (tavily["title"], tavily["content"], tavily["raw_content"]) == ("", "", long)
    (firecrawl,) = search(server, "/v2/search", scrapeOptions={}).json()["data"]["web"]
    assert (firecrawl["markdown"], firecrawl["metadata"]["sourceURL"], firecrawl["position"]) == (long, URL, 1)
    assert "markdown" not in search(server, "/v2/search").json()["data"]["web"][0]


def test_pages_come_whole_under_the_url_as_it_was_asked(server):
    asked, dead = "HTTPS://Example.org/tides#weather-and-sea-level", "https://example.org/dead"
    server.exa.pages = {URL: page_text(URL) * 20, dead: None}
    scraped = server.http.post("/v2/scrape", json={"url": asked, "formats": ["markdown", "rawHtml"]}).json()["data"]
    assert (scraped["markdown"], scraped["metadata"]["sourceURL"]) == (server.exa.pages[URL], asked)
    extracted = server.http.post("/tavily/extract", json={"urls": [dead, "ftp://a.test", asked]}).json()
    assert [(page["url"], page["raw_content"]) for page in extracted["results"]] == [(asked, server.exa.pages[URL])]
    assert [failure["url"] for failure in extracted["failed_results"]] == [dead, "ftp://a.test"]
    assert server.http.post("/tavily/extract", json={"urls": dead}).json()["failed_results"][0]["url"] == dead


def test_a_dead_page_is_scraped_with_the_sites_status_and_only_our_own_failure_is_502(server):
    server.exa.pages[URL] = None
    dead = server.http.post("/v2/scrape", json={"url": URL}).raise_for_status().json()
    assert (dead["success"], dead["data"]["markdown"], dead["data"]["metadata"]["statusCode"]) == (True, "", 404)
    server.exa.script.append(Reply(status=400))
    failed = server.http.post("/v2/scrape", json={"url": URL})
    assert (failed.status_code, error_in(failed)[:4]) == (502, "exa:")


def test_no_route_gives_a_wall_as_the_page(server):
    server.exa.pages[URL], server.exa.rows = WALL, [{"url": URL, "text": WALL}]
    extracted = server.http.post("/tavily/extract", json={"urls": URL}).json()
    assert (extracted["results"], "bot check" in extracted["failed_results"][0]["error"]) == ([], True)
    scraped = server.http.post("/v2/scrape", json={"url": URL}).json()["data"]
    assert (scraped["markdown"], scraped["metadata"]["statusCode"]) == ("", 403)
    (tavily,) = search(server, "/tavily/search", include_raw_content=True).json()["results"]
    firecrawl = search(server, "/v2/search", scrapeOptions={}).json()
    assert (tavily["raw_content"], firecrawl["data"]["web"][0].get("markdown")) == (None, None)
    assert all("bot check" in each["warning"] for each in (scraped, tavily, firecrawl))


def test_a_pages_own_notes_and_final_address_reach_the_app(tmp_path):
    page = {"url": "https://example.org/new", "full_content": page_text(URL)}
    with Parallel() as parallel, served(tmp_path, fetch_provider_order="parallel", **parallel.environment) as server:
        parallel.always = Reply({"results": [page], "warnings": [{"message": "only 30 pages were read"}]})
        scraped = server.http.post("/v2/scrape", json={"url": URL}).json()["data"]
        (extracted,) = server.http.post("/tavily/extract", json={"urls": URL}).json()["results"]
    assert all("only 30 pages were read" in each["warning"] for each in (scraped, extracted))


def test_one_sources_failure_does_not_cost_the_others_results(server, monkeypatch):
    respond = server.exa.respond
    monkeypatch.setattr(
        server.exa, "respond", lambda asked: Reply(status=400) if "category" in asked.json else respond(asked)
    )
    found = search(server, "/v2/search", sources=["web", "news"]).raise_for_status().json()
    assert (len(found["data"]["web"]), found["data"]["news"]) == (10, [])
    assert found["warning"].startswith("the news search failed: exa: ")
    assert search(server, "/v2/search", sources=["images", "news"]).status_code == 502


@pytest.mark.parametrize(
    ("query_string", "body", "content_type"),
    [
        ("q=東京 tides&language=de-CH", "", "application/json"),
        ("q=東京 tides&language=de-CH", "", None),
        ("language=de-CH", "q=%E6%9D%B1%E4%BA%AC+tides", "application/x-www-form-urlencoded"),
        ("q=other", "q=東京 tides&language=de-CH", "text/plain"),
    ],
)
def test_searxng_takes_a_post_with_its_fields_in_the_query_string_or_a_form(server, query_string, body, content_type):
    post = partial(server.http.post, content=body, headers={"Content-Type": content_type} if content_type else {})
    assert post(f"/searxng/wrong/search?{query_string}").status_code == 401
    assert len(post(f"{SEARXNG}?{query_string}").json()["results"]) == 10
    assert [(each.json["query"], each.json["userLocation"]) for each in server.exa.requests] == [("東京 tides", "CH")]


def test_searxngs_config_lists_one_engine_behind_the_token(server):
    engine = {"name": "searchweave", "enabled": True, "categories": ["general", "web"]}
    assert server.http.get(f"/searxng/{TOKEN}/config").json() == {"engines": [engine]}
    assert server.http.get("/searxng/wrong/config").status_code == 401


def test_a_private_url_reaches_no_provider(server):
    private = "http://wiki.internal/plans"
    for path, status in (("/v1/fetch", 400), ("/v2/scrape", 400), ("/tavily/extract", 200)):
        reply = server.http.post(path, json={"url": private, "urls": [private, "ftp://a.test"]})
        assert (reply.status_code, "not sent to a remote service" in reply.text) == (status, True)
    assert not server.exa.requests


@pytest.mark.parametrize("path", SEARCHES)
def test_the_access_checks_hold_on_every_route_in_its_own_shape(server, path):
    wrong_path = path.replace(TOKEN, TOKEN[:-1])
    for reply, status, words in (
        (search(server, wrong_path, {"Authorization": f"Bearer {TOKEN[:-1]}"}), 401, "SEARCHWEAVE_HTTP_TOKEN"),
        (search(server, path, {"Host": "rebound.example"}), 421, "ALLOWED_HOSTS"),
        (search(server, path, {"Origin": "https://rebound.example"}), 403, "ALLOWED_HOSTS"),
        (server.http.put(path), 405, "this route takes"),
    ):
        assert (reply.status_code, words in error_in(reply)) == (status, True)
    assert not server.exa.requests


@pytest.mark.parametrize("path", ["/v1/status", "/v1/openapi.json", "/v1/fetch", "/v2/scrape", "/tavily/extract"])
def test_the_other_routes_need_the_token_too(server, path):
    reply = server.http.get(path, headers={"Authorization": "Bearer wrong"})
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("path", ["/v1/search", "/v2/scrape", "/tavily/extract"])
def test_a_malformed_body_is_refused(server, path):
    too_much = b" " * (4 * 2**20 + 1)
    bodies = {b"": 400, b"{": 400, b"[]": 400, b"\xff": 400, b"[" * 100_000: 400, b"{}": 400, too_much: 413}
    for body, status in bodies.items():
        reply = server.http.post(path, content=iter([body]), headers={"Content-Type": "application/json"})
        assert (reply.status_code, bool(error_in(reply))) == (status, True)
    assert server.http.post(path, data={"query": "tides"}).status_code == 415


@pytest.mark.parametrize(
    ("path", "fields", "complaint"),
    [
        ("/v1/search", {"query": 5}, "query: expected text"),
        ("/v1/search", {"count": "5"}, "count: expected a whole number"),
        ("/v1/search", {"count": True}, "count: expected a whole number"),
        ("/v1/search", {"include_domains": [1]}, "include_domains: expected a list"),
        ("/v1/search", {"provider": "brave"}, "BRAVE_API_KEY"),
        ("/v1/fetch", {"urls": [f"{URL}/{n}" for n in range(51)]}, "the limit is 50"),
        ("/v2/search", {"limit": "5"}, "limit: "),
        ("/v2/search", {"tbs": "qdr:x"}, "tbs: "),
        ("/v2/search", {"includeDomains": ["a.test"] * 5000}, "5,000 entries"),
        ("/v2/scrape", {"url": [URL]}, "url: "),
        ("/v2/scrape", {"url": URL, "timeout": -1}, "timeout: "),
        ("/tavily/search", {"query": ["tides"]}, "query: "),
        ("/tavily/search", {"start_date": "soon"}, "is not a date"),
        ("/tavily/search", {"exclude_domains": [f"{n}.test" for n in range(201)]}, "the limit is 200"),
        ("/tavily/extract", {"urls": [f"{URL}/{n}" for n in range(51)]}, "at most 50"),
        ("/tavily/extract", {"urls": [f"{URL}/a {URL}/b"]}, "more than one URL"),
        (SEARXNG, {"q": ""}, "q: "),
        (SEARXNG, {"pageno": "x"}, "pageno: "),
        (SEARXNG, {"time_range": "decade"}, "time_range: "),
    ],
)
def test_a_bad_field_is_named_before_anything_is_spent(server, path, fields, complaint):
    reply = search(server, path, **fields) if path in SEARCHES else server.http.post(path, json=fields)
    assert (reply.status_code, complaint in error_in(reply)) == (400, True), reply.text
    assert not server.exa.requests


def test_a_client_that_hangs_up_cancels_its_call(server):
    body = json.dumps({"query": "abandoned"})
    head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Type: application/json\r\n"
    server.exa.script.append(Reply({"results": []}, delay=3))
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"POST /v1/search HTTP/1.1\r\n{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        wait_until(lambda: server.exa.requests)
    wait_until(lambda: "outcome=cancelled" in server.log)


def test_a_timeout_brings_what_has_come_and_total_failure_is_502(tmp_path):
    waits = {"straggler_ms": 600_000, "request_timeout_ms": 600_000, "search_http_timeout_ms": 600_000}
    with served(tmp_path, default_search_provider="exa,searxng", **waits) as server:
        assert search(server, "/v1/search").status_code == 200  # The first call loads what the others need.
        server.exa.delay = 600
        assert "exa: timed out" in search(server, "/v2/search", timeout=2000).json()["warning"]
        for path, fields in (("/v2/scrape", {"url": URL, "timeout": 300}), ("/tavily/extract", {"timeout": 0.3})):
            assert "exa: " in server.http.post(path, json={"urls": f"{URL}/other", **fields}).text
        server.exa.delay, server.exa.always, server.searxng.always = 0, Reply(status=401), Reply(status=401)
        for path in SEARCHES:
            reply = search(server, path)
            assert (reply.status_code, "searxng: HTTP 401" in error_in(reply)) == (502, True)
        assert [each["provider"] for each in search(server, "/v1/search").json()["failures"]] == ["exa", "searxng"]


def test_with_no_token_only_searxng_is_closed_and_a_spent_budget_has_its_own_status(tmp_path):
    with served(tmp_path, http_token="", daily_budget_usd=0) as server:
        replies = [search(server, path) for path in SEARCHES]
        replies.append(server.http.post("/tavily/extract", json={"urls": URL}))
        assert [reply.status_code for reply in replies] == [402, 401, 402, 432, 432]
        assert "daily budget" in error_in(replies[-1])
        assert search(server, "/searxng//search").status_code == 401
        assert server.http.post(SEARXNG, data={"q": "tides"}).status_code == 401


def test_a_provider_may_be_another_searchweave_but_not_this_one(server, tmp_path):
    looping = HttpServer(environment := isolated_environment(tmp_path))
    own, other = (each.url.removesuffix("/mcp") for each in (looping, server))
    environment |= {"TAVILY_API_KEY": "any", "TAVILY_BASE_URL": f"{own}/tavily"}
    environment |= {"SEARXNG_BASE_URL": f"{other}/searxng/{TOKEN}", "SEARCHWEAVE_STRAGGLER_MS": "60000"}
    with looping:
        reply = httpx.post(f"{own}/v1/search", json={"query": "tides"}, verify=False, timeout=30).json()
    assert reply["results"][0]["sources"] == ["searxng"]
    (failure,) = reply["failures"]
    assert "leads back to the searchweave that is asking" in failure["message"]
