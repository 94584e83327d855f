"""Names are answered by a stub resolver, and requests go to a mock transport or to the test's own listener."""

import socket

import httpx
import pytest

from searchweave import FetchRequest, ProviderError
from searchweave.net.client import client, tls_context
from searchweave.net.proxies import Proxies
from searchweave_direct.hooks import fetch
from standins import Reply

PUBLIC = "93.184.215.14"
NOT_PUBLIC = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
    *("::1", "::", "fe80::1", "fd00::1", "ff02::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"),
]


class Web:
    """A resolver and a connector that open no socket."""

    def __init__(self):
        self.names = {"site.example": [PUBLIC]}
        self.redirects = {}
        self.looked_up = []
        self.sent = []

    def getaddrinfo(self, name, port, *rest):
        self.looked_up.append(name)
        if name not in self.names:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, port)) for address in self.names[name]]

    def respond(self, request):
        self.sent.append(request)
        if location := self.redirects.get(request.url.path):
            return httpx.Response(302, headers={"Location": location})
        return httpx.Response(200, text="the page")

    async def fetch(self, url, *private_hosts):
        async with httpx.AsyncClient(transport=httpx.MockTransport(self.respond)) as http:
            return await fetch(FetchRequest(url=url, private_hosts=private_hosts), http)

    async def refusal(self, url, *private_hosts):
        with pytest.raises(ProviderError) as caught:
            await self.fetch(url, *private_hosts)
        assert caught.value.kind == "unreadable"
        return caught.value.message


@pytest.fixture
def web(monkeypatch):
    web = Web()
    monkeypatch.setattr(socket, "getaddrinfo", web.getaddrinfo)
    return web


@pytest.mark.parametrize(
    "host",
    [
        *(f"[{address}]" if ":" in address else address for address in NOT_PUBLIC),
        *("2130706433", "0x7f.1", "0177.0.0.1", "127.1", "127.0.0.1.", "%31%32%37.0.0.1", "１２７。０。０。１"),
        *("localhost", "LOCALHOST.", "app.localhost", "wiki", "printer.local", "db.internal"),
    ],
)
async def test_a_private_host_is_refused_however_it_is_spelt(web, host):
    assert "SEARCHWEAVE_PRIVATE_HOSTS" in await web.refusal(f"http://{host}/")
    assert web.sent == web.looked_up == []


@pytest.mark.parametrize("address", NOT_PUBLIC)
async def test_one_private_answer_among_public_ones_refuses_the_name(web, address):
    web.names["site.example"] = [PUBLIC, address]
    assert f"resolves to {address}" in await web.refusal("https://site.example/")
    assert web.sent == []


@pytest.mark.parametrize(
    "url", ["file:///notes.txt", "ftp://site.example/", "http://site.example\\@wiki/", "http://me:secret@site.example/"]
)
async def test_only_plain_web_addresses_are_read(web, url):
    message = await web.refusal(url)
    assert message.startswith("refused") and "secret" not in message
    assert web.sent == []


@pytest.mark.parametrize(
    "location",
    ["http://127.0.0.1/", "//[::ffff:7f00:1]/", "http://inner.example/", "file:///notes.txt", "http://[", "x:y"],
)
async def test_each_redirect_is_checked(web, location):
    web.names["inner.example"] = ["10.0.0.1"]
    web.redirects = {"/a": "/b", "/b": location}
    assert "redirect" in await web.refusal("https://site.example/a")
    assert [request.url.path for request in web.sent] == ["/a", "/b"]


async def test_five_redirects_are_followed_and_no_more(web):
    web.redirects = {f"/{hop}": f"/{hop + 1}" for hop in range(6)}
    assert (await web.fetch("https://site.example/1")).content == "the page"
    assert await web.refusal("https://site.example/0") == "it redirects more than 5 times"


async def test_the_pages_url_is_where_its_redirects_ended(web):
    web.names["other.example"] = [PUBLIC]
    web.redirects = {"/a": "https://other.example/b"}
    page = await web.fetch("https://site.example/a")
    assert (page.url, page.notes) == ("https://other.example/b", [])


async def test_ipv4_is_tried_first(web):
    web.names["site.example"] = ["2606:2800::1", PUBLIC, "2606:2800::2"]
    await web.fetch("https://site.example/")
    assert web.sent[0].extensions["addresses"] == [PUBLIC, "2606:2800::1", "2606:2800::2"]


async def test_the_address_is_checked_again_for_a_kept_connection(site, http, web):
    site.always, web.names["wiki.example"] = Reply("the page"), ["127.0.0.1"]
    url = f"http://wiki.example:{site.port}/"
    await fetch(FetchRequest(url=url, private_hosts=["wiki.example"]), http)
    with pytest.raises(ProviderError, match="refused"):
        await fetch(FetchRequest(url=url), http)
    assert len(site.requests) == 1


async def test_a_name_is_resolved_once_and_the_connection_pinned_to_the_answer(web):
    await web.fetch("https://site.example/")
    assert web.looked_up == ["site.example"]
    assert web.sent[0].extensions["addresses"] == [PUBLIC]


async def test_a_second_answer_from_the_resolver_is_never_used(site, http, monkeypatch):
    answers = iter([[(0, 0, 0, "", ("127.0.0.1", site.port))]])
    monkeypatch.setattr(socket, "getaddrinfo", lambda *query: next(answers, []))
    site.always = Reply("the page")
    page = await fetch(FetchRequest(url=f"http://wiki.example:{site.port}/", private_hosts=["wiki.example"]), http)
    assert page.content == "the page"
    assert site.requests[0].headers["host"] == f"wiki.example:{site.port}"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433", "site.example"])
async def test_a_listener_on_loopback_sees_nothing(site, http, web, host):
    web.names["site.example"] = ["127.0.0.1"]
    with pytest.raises(ProviderError, match="refused"):
        await fetch(FetchRequest(url=f"http://{host}:{site.port}/"), http)
    assert site.connections == 0


async def test_admitting_a_host_admits_no_other_host_or_port(web):
    web.names["wiki"] = ["10.0.0.1"]
    web.redirects = {"/out": "http://10.0.0.1:8080/"}
    assert (await web.fetch("http://wiki:8080/", "wiki:8080")).content == "the page"
    assert "adding wiki:9090 to" in await web.refusal("http://wiki:9090/", "wiki:8080")
    assert "refused" in await web.refusal("http://wiki:8080/out", "wiki:8080")


@pytest.mark.parametrize("answers", [["198.19.0.7"], ["fc00::7", "198.19.0.7"]])
async def test_names_work_behind_a_fake_ip_proxy(web, answers):
    web.names["site.example"] = answers
    assert (await web.fetch("https://site.example/")).content == "the page"
    assert web.sent[0].extensions["addresses"] == ["198.19.0.7"]


async def test_the_fake_ip_exemption_covers_only_public_names(web):
    web.names = {"db.internal": ["198.18.0.1"], "site.example": ["198.18.0.2", "10.0.0.1"]}
    assert "only through a host name" in await web.refusal("http://198.18.0.1/")
    assert "refused" in await web.refusal("http://db.internal/")
    assert "resolves to 10.0.0.1" in await web.refusal("http://site.example/")
    assert web.sent == []


async def test_a_name_that_does_not_resolve_is_gone(web, http):
    with pytest.raises(ProviderError, match="does not resolve") as caught:
        await fetch(FetchRequest(url="http://unknown.example/"), http)
    assert (caught.value.kind, caught.value.obstacle) == ("network", "gone")


async def test_a_proxy_gets_names_that_only_it_knows_but_no_private_host(web, site):
    web.names["inner.example"] = ["10.0.0.1"]
    site.always = Reply("the page")
    async with client("", "searchweave/test", tls_context(None), Proxies({"all": site.url})) as http:
        assert (await fetch(FetchRequest(url="http://unknown.example/"), http)).content == "the page"
        for host in ("inner.example", "wiki"):
            with pytest.raises(ProviderError, match="refused"):
                await fetch(FetchRequest(url=f"http://{host}/"), http)
    assert [request.target for request in site.requests] == ["http://unknown.example/"]
