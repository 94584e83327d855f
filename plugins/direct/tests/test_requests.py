"""What is asked of a site, and what its answers mean."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from searchweave import FetchRequest, ProviderError
from searchweave_direct import checked_addresses
from searchweave_direct.hooks import fetch
from standins import Reply

HTML = {"Content-Type": "text/html"}
MARKDOWN = {"Content-Type": "text/markdown"}
SOURCE = "\n# A comment\n<html>\n\n\n  <p>x\n"


@pytest.fixture
def mock_web(monkeypatch):
    """Fetch from a table of replies, with no socket. Returns the page and the requests."""
    monkeypatch.setattr(socket, "getaddrinfo", lambda name, port, *rest: [(0, 0, 0, "", ("93.184.215.14", port))])

    async def visit(url, replies, user_agent="searchweave/1"):
        sent = []

        def respond(request):
            sent.append(request)
            return replies.get(str(request.url)) or httpx.Response(404)

        async with httpx.AsyncClient(
            transport=httpx.MockTransport(respond), headers={"User-Agent": user_agent}
        ) as http:
            http.cookies.jar.extract_cookies = lambda *exchange: None  # As in the client that the core lends.
            return await fetch(FetchRequest(url=url), http), sent

    return visit


async def test_markdown_is_asked_for_first_and_anything_after_a_406(site, visit):
    site.script += [Reply(status=406), Reply("text")]
    assert (await visit()).content == "text"
    first, second = (request.headers for request in site.requests)
    assert first["accept"].startswith("text/markdown,") and second["accept"] == "*/*"
    assert first.keys() == {"host", "accept", "accept-encoding", "connection", "user-agent"}


async def test_an_encoding_that_names_no_compression_is_ignored(read):
    assert (
        await read("<p>High water is at noon.</p>", **{"Content-Encoding": "UTF-8"})
    ).content == "High water is at noon."


async def test_pages_redirects_errors_and_markdown_share_one_connection(site, visit):
    replies = {
        "/old": Reply("<p>Moved", 301, {"Location": "/page"}),
        "/page": Reply("<link rel=alternate type=text/markdown href=page.md><p>Shown", headers=HTML),
        "/page.md": Reply("Not here", 404),
    }
    site.respond = lambda request: replies[request.path]
    assert [(await visit(path)).content for path in ("/old", "/page")] == ["Shown"] * 2
    assert (len(site.requests), site.connections) == (5, 1)


@pytest.mark.parametrize("pause_s", [0, 600])
async def test_a_redirect_is_followed_though_its_body_never_ends(site, visit, pause_s):
    async def endless():
        while True:
            yield b"x" * 1000
            await asyncio.sleep(pause_s)

    site.script += [Reply(endless(), 302, {"Location": "/new"}), Reply("the page")]
    assert (await visit()).content == "the page"


@pytest.mark.parametrize(
    ("typed", "there"),
    [
        ("/tides.html.", "/tides.html"),
        ("/tides.html),", "/tides.html"),
        ("/Tide_(sea)).", "/Tide_(sea)"),
        ("/a。", "/a"),
    ],
)
async def test_a_url_that_took_a_sentences_punctuation_is_read_without_it(site, visit, typed, there):
    site.respond = lambda request: Reply("the page") if request.path == there else Reply(status=404)
    page = await visit(typed)
    assert (page.content, page.url) == ("the page", site.url + typed)
    assert page.notes == [
        f'the address was not found with its final "{typed[len(there) :]}", so this is {site.url}{there}'
    ]


async def test_a_url_is_first_tried_as_given_and_keeps_its_own_failure(site, visit):
    site.script += [Reply("Acme"), Reply(status=404), Reply(status=500), Reply(status=404)]
    assert (await visit("/Acme_Inc.")).notes == []
    for path in ("/gone.", "/gone"):
        with pytest.raises(ProviderError, match="404"):
            await visit(path)
    assert [request.path for request in site.requests] == ["/Acme_Inc.", "/gone.", "/gone", "/gone"]


@pytest.mark.parametrize(
    ("host", "status", "user_agent", "is_named"),
    [
        ("en.wikipedia.org", 403, "searchweave/1", True),
        ("commons.wikimedia.org", 429, "searchweave/1", True),
        ("en.wikipedia.org", 403, "searchweave/1 (ann@example.org)", False),
        ("en.wikipedia.org", 404, "searchweave/1", False),
        ("notwikipedia.org", 403, "searchweave/1", False),
    ],
)
async def test_wikipedias_refusal_names_the_setting_for_a_contact(mock_web, host, status, user_agent, is_named):
    url = f"https://{host}/wiki/Tide"
    with pytest.raises(ProviderError, match=f"HTTP {status}") as caught:
        await mock_web(url, {url: httpx.Response(status)}, user_agent)
    assert ("SEARCHWEAVE_CONTACT" in caught.value.message) == is_named


async def test_a_cookie_lasts_for_one_fetch(site, visit):
    bounce = Reply(status=302, headers={"Location": "/docs/page", "Set-Cookie": "seen=1; Path=/"})
    site.respond = lambda request: Reply("the page") if "cookie" in request.headers else bounce
    assert [(await visit()).content for _ in range(2)] == ["the page"] * 2
    assert [request.headers.get("cookie") for request in site.requests] == [None, "seen=1"] * 2


@pytest.mark.parametrize(
    ("attributes", "target", "cookie"),
    [
        ("; Domain=a.example", "https://www.a.example/", "seen=1"),
        ("", "https://www.a.example/", None),
        ("", "https://a.example:8443/", None),
        ("; Domain=b.example", "https://b.example/", None),
        ("; Secure", "http://a.example/", None),
    ],
)
async def test_a_cookie_goes_only_to_the_site_that_set_it(mock_web, attributes, target, cookie):
    redirect = httpx.Response(302, headers={"Location": target, "Set-Cookie": f"seen=1{attributes}"})
    page, sent = await mock_web(
        "https://a.example/", {"https://a.example/": redirect, target: httpx.Response(200, text="x")}
    )
    assert (page.url, sent[1].headers.get("cookie")) == (target, cookie)


@pytest.mark.parametrize(
    ("status", "headers", "obstacle"),
    [
        (404, {}, "gone"),
        (410, {}, "gone"),
        (401, {}, "login"),
        (403, {"cf-mitigated": "challenge"}, "bot_check"),
        (202, {"x-amzn-waf-action": "challenge"}, "bot_check"),
        (403, {}, None),
    ],
)
async def test_a_status_names_its_obstacle(site, visit, status, headers, obstacle):
    site.always = Reply("<p>Sorry</p>", status, headers)
    with pytest.raises(ProviderError) as caught:
        await visit()
    assert caught.value.obstacle == obstacle


@pytest.mark.parametrize(
    ("href", "reply", "content"),
    [
        ("page.md", Reply("# Own", headers=MARKDOWN), "# Own"),
        ("page.md", Reply(status=404), "Shown"),
        ("page.md", Reply("<p>Not found", headers=HTML), "Shown"),
        ("/llms.txt", Reply("# Own", headers=MARKDOWN), "Shown"),
        ("//localhost:{port}/page.md", Reply("# Own", headers=MARKDOWN), "Shown"),
        ("http://[", Reply("# Own", headers=MARKDOWN), "Shown"),
    ],
)
async def test_the_sites_own_markdown_is_preferred(site, visit, href, reply, content):
    link = f"<link rel=alternate type=text/markdown href='{href.format(port=site.port)}'>"
    site.script += [Reply(f"<title>Tides</title>{link}<p>Shown", headers=HTML), reply]
    page = await visit()
    assert (page.title, page.content, page.headings) == ("Tides", content, None)


@pytest.mark.parametrize(
    ("url", "raw"),
    [
        ("https://github.com/o/r/blob/main/a/b.html?plain=1", "https://raw.githubusercontent.com/o/r/main/a/b.html"),
        ("https://git.example/g/s/r/-/blob/main/b.html", "https://git.example/g/s/r/-/raw/main/b.html"),
    ],
)
async def test_a_file_page_gives_the_file_line_for_line_or_else_itself(mock_web, url, raw):
    page, _ = await mock_web(url, {raw: httpx.Response(200, text=SOURCE)})
    assert (page.content, page.headings, page.url, page.notes) == (SOURCE, [], url, [])
    for instead in (None, httpx.Response(200, html="<p>Sign in"), httpx.Response(302, headers={"Location": "//wiki/"})):
        page, sent = await mock_web(url, {url: httpx.Response(200, html="<p>The page"), raw: instead})
        assert (page.content, [str(request.url) for request in sent]) == ("The page", [raw, url])


@pytest.mark.parametrize(
    ("path", "content_type", "headings"),
    [("/a", "text/markdown", None), ("/README.md", "text/plain", None), ("/a.py", "text/plain", [])],
)
async def test_only_in_markdown_does_a_hash_start_a_heading(site, visit, path, content_type, headings):
    site.always = Reply("# Tides", headers={"Content-Type": content_type})
    page = await visit(path)
    assert (page.headings, page.links) == (headings, None)


async def test_a_silent_name_server_leaves_the_default_pool_free(monkeypatch):
    asked, answer = threading.Event(), threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *query: asked.set() or (answer.wait() and []))
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    look_up = asyncio.create_task(checked_addresses("http://silent.example/", []))
    try:
        await asyncio.sleep(0)
        assert await asyncio.wait_for(asyncio.to_thread(asked.wait), 20)
    finally:
        answer.set()
    assert await look_up == []
