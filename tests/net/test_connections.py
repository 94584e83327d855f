"""Which requests share a connection. Every name is pinned to the test's own listener."""

import asyncio
import ssl
import time

import httpx
import pytest
import trustme

from searchweave.net.client import client, tls_context
from searchweave.net.proxies import Proxies
from standins import Reply, StandIn
from standins.proxy import Proxy
from standins.server import read_request

HERE = {"addresses": ["127.0.0.1"]}
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


def lent(bundle=None, proxies=None):
    return client("", "tests", tls_context(bundle), Proxies(proxies or {}))


@pytest.fixture
def site():
    with StandIn(lambda request: Reply("ok")) as listener:
        yield listener


@pytest.fixture
def secure(tmp_path):
    """A site whose certificate covers only a.test, and the bundle that makes it trusted."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("a.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with StandIn(lambda request: Reply("ok"), tls=context) as listener:
        yield listener, tmp_path / "ca.pem"


@pytest.mark.parametrize("scheme", [None, "http", "socks5"])
async def test_a_kept_connection_serves_its_own_name_and_no_other(secure, scheme):
    site, bundle = secure
    with Proxy() as proxy:
        async with lent(bundle, scheme and {"all": proxy.address(scheme)}) as http:
            for _ in range(3):
                await http.get(f"https://a.test:{site.port}/", extensions=HERE)
            assert site.connections == 1
            with pytest.raises(httpx.TransportError, match="CERTIFICATE_VERIFY_FAILED"):
                await http.get(f"https://b.test:{site.port}/", extensions=HERE)
    assert len(site.requests) == 3


async def test_a_kept_connection_is_used_only_while_its_address_is_among_the_checked_ones(site):
    url = f"http://a.test:{site.port}/"
    async with lent() as http:
        await http.get(url, extensions=HERE)
        await http.get(url, extensions={"addresses": ["::1", "127.0.0.1"]})
        with pytest.raises(httpx.ConnectError):
            await http.get(url, extensions={"addresses": []})
    assert (site.connections, len(site.requests)) == (1, 2)


async def test_the_first_addresss_failure_is_the_one_that_is_told(secure):
    site, bundle = secure
    async with lent(bundle) as http:
        with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
            await http.get(f"https://b.test:{site.port}/", extensions={"addresses": ["127.0.0.1", "::1"]})


@pytest.mark.parametrize(("pause_s", "connections"), [(70, 1), (225, 1), (235, 2)])
async def test_a_connection_to_a_service_outlasts_a_pause_of_almost_four_minutes(
    site, monkeypatch, pause_s, connections
):
    async with lent() as http:
        await http.post(site.url)
        monotonic = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + pause_s)
        await http.post(site.url)
    assert site.connections == connections


async def test_after_a_hang_up_a_page_is_asked_for_again_but_a_service_is_not():
    requests = []

    async def answer_once(reader, writer):
        requests.append(await read_request(reader))
        writer.write(OK)
        requests.append(await read_request(reader))
        writer.close()

    async with await asyncio.start_server(answer_once, "127.0.0.1", 0) as server, lent() as http:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        assert [(await http.get(url, extensions=HERE)).text for _ in range(2)] == ["ok", "ok"]
        assert len(requests) == 3
        await http.get(url)
        with pytest.raises(httpx.RemoteProtocolError):
            await http.get(url)
        assert len(requests) == 5


async def test_reading_many_sites_leaves_few_connections_open():
    open_now = set()

    async def answer(reader, writer):
        open_now.add(writer)
        await read_request(reader)
        writer.write(OK)
        await reader.read()
        open_now.remove(writer)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server, lent() as http:
        for number in range(100):
            await http.get(f"http://site{number}.test:{server.sockets[0].getsockname()[1]}/", extensions=HERE)
        assert 1 < len(open_now) <= 64
