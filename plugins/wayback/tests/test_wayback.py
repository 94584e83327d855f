import gzip

import brotli
import httpx
import pytest

from searchweave.testing import check_plugin
from standins import Reply, StandIn
from standins.corpus import page_text
from standins.proxy import Proxy
from standins.wayback import HTML, Wayback
from tests.harness import serving

URL = "https://example.org/guide/tides"
HOME = "https://example.org/"
OLD, NEW = "20190301120000", "20240607080910"
PROSE = "The range is greatest just after a new or full moon, and least at the quarters. " * 5


def page(title):
    return f"<title>{title}</title><main><h1>{title}</h1><p>{PROSE}<a href='neaps'>Neaps</a></p></main>"


@pytest.fixture
def archive(monkeypatch):
    with Wayback() as stand_in:
        monkeypatch.setenv("WAYBACK_BASE_URL", stand_in.url)
        yield stand_in


async def fetch(url=URL, **arguments):
    async with serving(WAYBACK_RATE_LIMIT=1000) as tools:
        return await tools.fetch(url, provider="wayback", **arguments)


def index_queries(archive):
    return [request for request in archive.requests if request.path.startswith("/cdx/")]


def test_it_keeps_the_plugin_contract():
    headers = {"Content-Type": "text/html", "Memento-Datetime": "Fri, 01 Mar 2019 12:00:00 GMT"}
    assert check_plugin("searchweave_wayback", httpx.Response(200, headers=headers, text=page("Tides"))) == []


async def test_the_newest_capture_comes_with_its_date_and_address_and_the_pages_own_links(archive):
    archive.capture(URL, OLD, page("Old tides"))
    archive.capture(URL, NEW, page("New tides"))
    text = (await fetch()).text
    assert "# New tides" in text
    assert f"an archived copy from 2024-06-07, not the live page: {archive.url}/web/{NEW}/{URL}" in text
    assert "[Neaps](https://example.org/guide/neaps)" in text
    assert "toolbar" not in text
    assert not index_queries(archive)


async def test_every_piece_of_a_long_capture_has_its_date(archive):
    archive.capture(URL, OLD, page_text(URL) * 5, headers={"Content-Type": "text/markdown"})
    async with serving() as tools:
        pieces = [await tools.fetch(URL, provider="wayback")]
        while pieces[-1].cursors:
            pieces.append(await tools.fetch(cursor=pieces[-1].cursors[0]))
    assert len(pieces) > 2
    assert all("an archived copy from 2019-03-01" in piece.text for piece in pieces)


@pytest.mark.parametrize(
    "newest",
    [
        *({"status": status, "body": page("Error")} for status in (401, 404, 429, 503)),
        {"redirect": HOME},
        {"redirect": "https://example.org/never-archived"},
        {"redirect": URL},
    ],
    ids=lambda newest: str(newest.get("status") or newest["redirect"]),
)
async def test_an_older_capture_is_preferred_to_an_error_or_a_redirect(archive, newest):
    archive.capture(URL, OLD, page("Old tides"))
    archive.capture(URL, NEW, **newest)
    archive.capture(HOME, NEW, page("Home"))
    text = (await fetch()).text
    assert "# Old tides" in text
    assert "from 2019-03-01" in text
    assert len(index_queries(archive)) == 1


async def test_a_redirect_is_followed_and_named_if_the_page_itself_was_never_captured(archive):
    archive.capture(URL, NEW, redirect=HOME)
    archive.capture(HOME, NEW, page("Home"))
    text = (await fetch()).text
    assert "# Home" in text
    assert f"only its redirect to {HOME}" in text


@pytest.mark.parametrize(
    ("asked", "captured"),
    [
        (URL, "http://www.example.org/Guide/tides/"),
        (f"{URL}?port=Brest&day=1%2F2", f"{URL}?port=Brest&day=1%2F2"),
        (f"{URL}#/route", URL),
        ("https://example.org/a/../../../../../guide/tides", URL),
        ("https://bücher.example.org/marée", "https://xn--bcher-kva.example.org/mar%C3%A9e"),
    ],
)
async def test_another_spelling_is_the_same_page(archive, asked, captured):
    archive.capture(captured, OLD, page("Tides"))
    text = (await fetch(asked)).text
    assert "# Tides" in text
    assert "redirect" not in text
    assert not index_queries(archive)


async def test_a_url_cannot_climb_out_of_the_captures(archive):
    reply = await fetch("https://example.org/" + "%2e%2e%2f" * 5 + "save/https://example.org/")
    assert reply.is_error
    assert not archive.requests


async def test_a_redirect_out_of_the_archive_is_not_followed(archive):
    with StandIn() as elsewhere:
        archive.capture(URL, NEW, status=302, headers={"Location": f"{elsewhere.url}/web/{NEW}id_/{HOME}"})
        assert "only errors or broken redirects" in (await fetch()).text
        assert not elsewhere.connections


async def test_a_capture_is_read_in_its_own_encoding_despite_a_malformed_header(archive):
    headers = {"Content-Type": "text/html; charset=shift_jis", "Content-Encoding": "", "content-encoding": "gzip"}
    archive.capture(URL, OLD, gzip.compress(page("潮汐表").encode("shift_jis")), headers=headers)
    assert "# 潮汐表" in (await fetch()).text


async def test_a_capture_in_brotli_is_read(archive):
    archive.capture(URL, OLD, brotli.compress(page("Tides").encode()), headers={**HTML, "Content-Encoding": "br"})
    assert "# Tides" in (await fetch()).text


@pytest.mark.parametrize(
    "body", ["<title>Page not found</title><h1>Page not found</h1>", "<div id=root></div><script src=app.js></script>"]
)
async def test_a_captured_error_page_or_shell_does_not_pass_as_the_page(archive, body):
    archive.capture(URL, OLD, body)
    reply = await fetch()
    assert reply.is_error or "not the page itself" in reply.text


async def test_pages_that_it_lacks_do_not_pause_it(archive):
    archive.excluded.add(f"{URL}/excluded")
    archive.capture(f"{URL}/broken", NEW, status=500)
    reasons = {"unknown": "never archived", "excluded": "will not show it", "broken": "only errors"}
    async with serving(WAYBACK_RATE_LIMIT=1000) as tools:
        for name, reason in reasons.items():
            reply = await tools.fetch(f"{URL}/{name}", provider="wayback")
            assert reply.is_error
            assert reason in reply.text
        assert "paused" not in (await tools.status()).text


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Reply(status=429), "rate_limit", "a wait of 60 s"),
        (Reply(status=429, headers={"Retry-After": "7200"}), "rate_limit", "a wait of 2 h"),
        (Reply(status=503, headers={"Retry-After": "7200"}), "server", "HTTP 503"),
        (Reply(status=403), "unreadable", "will not show it"),
        (Reply(page("A portal"), headers=HTML), "bad_reply", "WAYBACK_BASE_URL"),
    ],
)
async def test_the_archives_own_failures(archive, reply, kind, words):
    archive.always = reply
    async with serving(output="json") as tools:
        (failure,) = (await tools.fetch(URL, provider="wayback")).data["failures"]
    assert failure["kind"] == kind
    assert words in failure["message"]
    assert len(archive.requests) == 1


async def test_the_index_is_asked_at_most_24_times_a_minute(archive, monkeypatch):
    monkeypatch.setattr("searchweave_wayback.captures.monotonic", lambda: 0)
    archive.capture(URL, NEW, status=404)
    async with serving(WAYBACK_RATE_LIMIT=1000) as tools:
        replies = [await tools.fetch(URL, provider="wayback") for _ in range(25)]
        assert len(index_queries(archive)) == 24
        assert "24 queries a minute" in replies[-1].text
        monkeypatch.setattr("searchweave_wayback.captures.monotonic", lambda: 60)
        await tools.fetch(URL, provider="wayback")
    assert len(index_queries(archive)) == 25


async def test_it_is_not_asked_for_a_fresh_page_or_a_private_url(archive):
    assert "leave fresh out" in (await fetch(fresh=True)).text
    assert "not sent to a remote service" in (await fetch(f"{URL}?token=secret")).text
    assert not archive.requests


@pytest.mark.parametrize("order", ["", "direct,wayback"])
async def test_a_dead_page_is_read_only_if_the_user_has_opted_in(archive, monkeypatch, order):
    async def unresolved(host):
        return []

    monkeypatch.setattr("searchweave_direct.addresses._resolve", unresolved)
    with StandIn() as site, Proxy() as proxy:
        url = f"http://example.org:{site.port}/tides"
        archive.capture(url, OLD, page("Tides"))
        async with serving(disable="browser", proxy=proxy.address("socks5"), fetch_provider_order=order) as tools:
            reply = await tools.fetch(url)
    assert len(site.requests) == 1
    assert reply.is_error == (not order) == (not archive.requests)
    assert ("# Tides" if order else "wayback") in reply.text
