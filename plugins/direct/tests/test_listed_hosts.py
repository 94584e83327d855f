"""A listed host is open only to a fetch that names one. The public site is a listener behind the test's proxy."""

import asyncio
import socket

import pytest

from standins import Reply, StandIn
from standins.exa import Exa
from standins.proxy import Proxy
from tests.harness import serving

HTML = {"Content-Type": "text/html"}
SECRET = "The payroll is run on the last Friday of each month."


@pytest.fixture
def intranet():
    with StandIn(lambda request: Reply(SECRET)) as listener:
        yield listener


@pytest.fixture
def public(site, intranet, monkeypatch):
    """The public site's address."""
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda name, port, *_, **__: [(0, 0, 0, "", ("93.184.215.14", port))] * (name[0] != "1")
    )
    with Proxy() as proxy:
        monkeypatch.setenv("SEARCHWEAVE_DISABLE", "browser")
        monkeypatch.setenv("SEARCHWEAVE_PROXY", proxy.address("socks5"))
        monkeypatch.setenv("SEARCHWEAVE_PRIVATE_HOSTS", f"127.0.0.1:{intranet.port}")
        yield f"http://tides.example.org:{site.port}"


def redirect(url):
    return Reply(status=302, headers={"Location": url})


@pytest.mark.parametrize(
    "lure", [redirect, lambda url: Reply(f"<meta http-equiv=refresh content='0;url={url}'>", headers=HTML)]
)
async def test_a_public_page_cannot_redirect_to_it_even_while_it_is_being_read(site, public, intranet, lure):
    site.always = lure(f"{intranet.url}/admin?do=delete")
    async with serving() as tools:
        lured, named = await asyncio.gather(tools.fetch(public), tools.fetch(f"{intranet.url}/payroll"))
        together = await tools.fetch(urls=[f"{public}/other", f"{intranet.url}/payroll"])
    assert lured.is_error and "a public page may not lead there" in lured.text
    assert "PRIVATE_HOSTS" not in lured.text
    assert SECRET in named.text and together.text.count(SECRET) == 1
    assert {request.path for request in intranet.requests} == {"/payroll"}


@pytest.mark.parametrize(
    ("path", "alternate"), [("/page", "{intranet}/page.md"), ("/page", "/page.md"), ("/g/r/-/blob/main/page", "")]
)
async def test_nor_can_its_markdown_or_its_raw_file(site, public, intranet, path, alternate):
    link = f"<link rel=alternate type=text/markdown href='{alternate.format(intranet=intranet.url)}'>"
    page = Reply(f"{link if alternate else ''}<p>High water is at noon.", headers=HTML)
    site.respond = lambda request: page if request.path == path else redirect(f"{intranet.url}/admin")
    async with serving() as tools:
        assert "High water is at noon." in (await tools.fetch(public + path)).text
    assert not intranet.connections


async def test_a_listed_host_may_lead_to_another_and_the_refusal_says_how(site, public, intranet):
    site.always = redirect(intranet.url)
    async with serving(private_hosts=f"127.0.0.1:{site.port}") as tools:
        assert f"adding 127.0.0.1:{intranet.port} to" in (await tools.fetch(site.url)).text
    async with serving(private_hosts=f"127.0.0.1:{site.port},127.0.0.1:{intranet.port}") as tools:
        assert SECRET in (await tools.fetch(site.url)).text


async def test_only_a_listed_hosts_no_store_prevents_reuse(site, public, intranet):
    site.always = intranet.always = Reply(SECRET, headers={"Cache-Control": "private, No-Store"})
    async with serving() as tools:
        for url in [public, intranet.url] * 2:
            await tools.fetch(url)
    assert (len(site.requests), len(intranet.requests)) == (1, 2)


@pytest.mark.parametrize(("setting", "value"), [("block_domains", "casino.test"), ("allow_domains", "example.org")])
async def test_a_redirect_to_a_barred_site_is_not_followed_by_any_reader(site, public, setting, value):
    site.always = redirect(f"http://www.casino.test:{site.port}/")
    with Exa() as exa:
        async with serving(**{setting: value}, **exa.environment, no_proxy="127.0.0.1") as tools:
            refused = await tools.fetch(public)
    assert refused.is_error and f"www.casino.test is barred by SEARCHWEAVE_{setting.upper()}" in refused.text
    assert (len(site.requests), exa.requests) == (1, [])
