"""Proxies and certificates. A name under .test resolves nowhere, so only the proxy can reach it."""

import asyncio
import os
import ssl
import threading
import urllib.request
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trustme

from searchweave.calls import attempts
from searchweave.contract.errors import ConfigError
from searchweave.net import transport
from searchweave.net.proxies import Proxies
from standins.environment import closed_url
from standins.exa import KEY, Exa
from standins.proxy import Proxy
from tests.harness import cli, piped, serving

LOGIN = "ann:p@ss/w#rd"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(attempts, "FIRST_BACKOFF_S", 0)


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def bundle(authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "company.pem")
    return tmp_path / "company.pem"


def signed_by(authority, names=("exa.test", "127.0.0.1"), **validity):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*names, **validity).configure_cert(context)
    return context


@pytest.fixture
def secure(authority):
    with Exa(tls=signed_by(authority)) as exa:
        yield exa


@pytest.fixture
def proxy():
    with Proxy() as proxy:
        yield proxy


def by_name(exa):
    return {"EXA_API_KEY": KEY, "EXA_BASE_URL": exa.url.replace("127.0.0.1", "exa.test")}


async def search(**settings):
    async with serving(**settings) as tools:
        return await tools.search()


@pytest.mark.parametrize("scheme", ["http", "socks", "socks5", "socks5h", "SOCKS5"])
@pytest.mark.parametrize("variable", ["ALL_PROXY", "https_proxy", "SEARCHWEAVE_PROXY"])
async def test_each_kind_of_proxy_carries_a_search(secure, proxy, bundle, monkeypatch, scheme, variable):
    monkeypatch.setenv(variable, proxy.address(scheme) + "/")
    assert (await search(ca_bundle=bundle, **by_name(secure))).text.startswith("8 results")
    assert proxy.seen == [("http" if scheme == "http" else "socks", "exa.test")]


async def test_a_proxy_may_itself_use_tls(authority, secure, bundle):
    with Proxy(tls=signed_by(authority)) as proxy:
        assert not (await search(proxy=proxy.url, ca_bundle=bundle, **by_name(secure))).is_error


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("login", [LOGIN, "ann:p%40ss%2Fw%23rd"])
async def test_a_password_works_escaped_or_as_typed(exa, scheme, login):
    with Proxy(LOGIN) as proxy:
        assert not (await search(proxy=proxy.address(scheme, login), **by_name(exa))).is_error


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("login", [None, "ann:mistaken"])
async def test_a_refused_login_names_the_remedy_and_not_the_password(secure, scheme, login):
    with Proxy(LOGIN) as proxy:
        reply = await search(proxy=proxy.address(scheme, login), **by_name(secure))
    assert "it wants a valid user:password@ in its address); check SEARCHWEAVE_PROXY" in reply.text
    assert "mistaken" not in reply.text


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_that_is_down_is_named(exa, scheme):
    reply = await search(proxy=closed_url().replace("http", scheme))
    assert "the proxy failed (All connection attempts failed); check SEARCHWEAVE_PROXY" in reply.text
    assert not exa.requests


@pytest.mark.parametrize(("scheme", "target"), [("http", "http"), ("http", "https"), ("socks5", "https")])
async def test_a_proxy_that_cannot_reach_the_service_is_named(proxy, scheme, target):
    base_url = closed_url().replace("http", target)
    reply = await search(proxy=proxy.address(scheme), EXA_API_KEY=KEY, EXA_BASE_URL=base_url)
    assert "check SEARCHWEAVE_PROXY" in reply.text


async def test_a_socks_address_for_an_http_port_is_blamed_on_the_proxy(exa, monkeypatch):
    monkeypatch.setattr(transport, "PROXY_TIMEOUT_S", 0.05)
    reply = await search(proxy=exa.url.replace("http", "socks5"))
    assert "the proxy failed (no answer)" in reply.text


async def test_a_slow_answer_is_not_blamed_on_the_proxy(exa, proxy, monkeypatch):
    monkeypatch.setattr(transport, "PROXY_TIMEOUT_S", 0.5)
    exa.delay = 0.7
    assert not (await search(proxy=proxy.url)).is_error


async def test_https_for_a_plain_port_is_explained(exa):
    def answer_at_once(reader, writer):
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(answer_at_once, "127.0.0.1", 0) as plain:
        url = f"https://127.0.0.1:{plain.sockets[0].getsockname()[1]}"
        assert "a proxy's own address mostly starts with http://" in (await search(proxy=url)).text
        assert "whether the address should start with http://" in (await search(EXA_BASE_URL=url)).text


async def test_failed_tunnels_do_not_use_up_the_connections(secure, proxy):
    async with serving(proxy=proxy.url, search_http_timeout_ms=3000, **by_name(secure)) as tools:
        for _ in range(2):
            assert "certificate is not trusted" in (await tools.search()).text
    assert len(proxy.seen) > 2


@pytest.mark.parametrize(("entries", "proxied"), [("", True), (",127.0.0.0/8", False)])
async def test_ipv6_entries_in_no_proxy_do_no_harm(exa, proxy, monkeypatch, entries, proxied):
    monkeypatch.setenv("ALL_PROXY", proxy.url)
    monkeypatch.setenv("NO_PROXY", "localhost,[::1],fd00::/8" + entries)
    assert not (await search()).is_error
    assert bool(proxy.seen) == proxied


@pytest.mark.parametrize(
    ("entry", "covered", "other"),
    [
        ("[::1]", "::1", "::2"),
        ("::1", "::1", "::2"),
        ("[fd00::1]:443", "fd00::1", "fd00::2"),
        ("fd00::/8", "fd12::3", "fe80::1"),
        ("10.0.0.0/8", "10.2.3.4", "110.2.3.4"),
        ("192.168.*", "192.168.1.2", "192.169.1.2"),
        ("Corp.test", "wiki.corp.test", "notcorp.test"),
        (".corp.test", "corp.test", "corp.test.example"),
        ("*.corp.test", "a.b.corp.test", "notcorp.test"),
        ("a.test:443; b.test:8443", "a.test", "b.test"),
    ],
)
def test_no_proxy_covers_what_it_names_and_no_more(entry, covered, other):
    proxies = Proxies.choose(None, [], {"all": "127.0.0.1:3128", "no": entry})
    assert proxies.for_host("https", covered, None) is None
    assert proxies.for_host("https", other, None) == "http://127.0.0.1:3128"


@pytest.mark.parametrize("variables", [{"HTTP_PROXY": "proxy.test:3128"}, {"ALL_PROXY": "${ALL_PROXY}"}])
async def test_a_local_service_is_reached_despite_a_remote_proxy_or_a_placeholder(exa, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert not (await search()).is_error


async def test_the_setting_overrides_the_system_and_a_star_turns_proxies_off(exa, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", closed_url())
    assert not (await search(proxy=proxy.url, reuse_ms=0)).is_error
    assert not (await search(no_proxy="*", reuse_ms=0)).is_error
    assert (len(exa.requests), len(proxy.seen)) == (2, 1)


@pytest.mark.parametrize(
    ("source", "exception", "proxied"),
    [
        ("system", "127.0.0.1", False),
        ("system", "other.test", True),
        ("HTTP_PROXY", "127.0.0.1", True),
        ("SEARCHWEAVE_PROXY", "127.0.0.1", True),
    ],
)
async def test_the_systems_exceptions_apply_to_its_own_proxy(exa, proxy, monkeypatch, source, exception, proxied):
    threads = []

    def proxy_bypass(host):
        threads.append(threading.current_thread())
        return host == exception

    monkeypatch.setattr(urllib.request, "getproxies", lambda: {"http": proxy.url})
    monkeypatch.setattr(urllib.request, "proxy_bypass", proxy_bypass)
    monkeypatch.setenv(source, proxy.url)
    assert not (await search()).is_error
    assert bool(proxy.seen) == proxied
    assert threading.current_thread() not in threads


@pytest.mark.parametrize("address", ["socks4://a.test:1080", "http://a.test:port", "http://", "ann:hunter2@a b:80"])
async def test_an_unusable_address_names_its_variable(exa, monkeypatch, address):
    monkeypatch.setenv("HTTPS_PROXY", address)
    with pytest.raises(ConfigError, match=r"^HTTPS_PROXY must be an http://") as refusal:
        await search()
    assert "hunter2" not in str(refusal.value)


async def test_an_unknown_authority_names_the_remedy_and_gets_no_key(secure):
    assert "set SEARCHWEAVE_CA_BUNDLE to its CA's PEM file" in (await search(**secure.environment)).text
    assert not secure.requests


async def test_the_bundle_adds_to_what_the_system_trusts(secure, bundle, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    assert not (await search(reuse_ms=0, **secure.environment)).is_error
    assert not (await search(reuse_ms=0, ca_bundle=tmp_path / "other.pem", **secure.environment)).is_error


async def test_the_bundle_may_hold_only_the_issuing_authority(authority, tmp_path):
    issuer = authority.create_child_ca()
    issuer.cert_pem.write_to_path(tmp_path / "issuer.pem")
    with Exa(tls=signed_by(issuer)) as exa:
        assert not (await search(ca_bundle=tmp_path / "issuer.pem", **exa.environment)).is_error


@pytest.mark.parametrize(
    ("flaw", "remedy"),
    [
        ({"names": ["other.test"]}, "check the host name"),
        ({"not_after": datetime(2020, 1, 1, tzinfo=UTC)}, "check this machine's clock"),
    ],
)
async def test_a_trusted_authority_does_not_excuse_a_bad_certificate(authority, bundle, flaw, remedy):
    with Exa(tls=signed_by(authority, **flaw)) as exa:
        assert remedy in (await search(ca_bundle=bundle, **exa.environment)).text
    assert not exa.requests


def test_a_bundle_without_certificates_is_refused_at_the_start(exa, tmp_path):
    (tmp_path / "notes.txt").write_text("not a certificate")
    done = cli("search", "tides", ca_bundle=tmp_path / "notes.txt")
    assert done.returncode == 1
    assert "SEARCHWEAVE_CA_BUNDLE" in done.stderr
    assert "is not a readable file of PEM certificates" in done.stderr


def test_the_file_alone_gets_a_server_through_a_proxy_that_inspects_tls(secure, proxy, bundle):
    config = Path(os.environ["SEARCHWEAVE_CONFIG"])
    config.write_text(
        f'disable = "direct"\nproxy = "{proxy.address("socks")}"\nca_bundle = "../{bundle.name}"\n'
        f'[exa]\napi_key = "{KEY}"\nbase_url = "{by_name(secure)["EXA_BASE_URL"]}"\n'
    )
    with piped(environment={"HOME": os.environ["HOME"]}, config=config) as server:
        assert server.call("search", query="tides").text.startswith("8 results")
    assert proxy.seen == [("socks", "exa.test")]
