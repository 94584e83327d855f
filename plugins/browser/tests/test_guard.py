"""Every listener here is the test's own. Even unguarded, the browser can resolve nothing but 127.0.0.1."""

import asyncio
import json
import select
import socket
import ssl
from contextlib import ExitStack

import pytest
import trustme

from searchweave import FetchRequest, Host, ProviderError
from searchweave_browser import guard, launch
from standins import Reply
from standins.environment import closed_url
from standins.proxy import Proxy
from tests.harness import serving

TEXT = "High water at Brest is at noon today, and low water follows at six."
PAGE = f"<body><script>document.body.innerHTML = '<p>{TEXT}</p>'</script>"
HELPERS = """
const add = (name, properties) => document.body.appendChild(Object.assign(document.createElement(name), properties));
const script = (code) => URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
const call = (urls) => {
  const peer = new RTCPeerConnection({ iceServers: [{ urls, username: "u", credential: "c" }] });
  peer.createDataChannel("");
  peer.setLocalDescription();
};
"""
OVER_TCP = {
    "fetch": "fetch('http://HOST')",
    "XMLHttpRequest": "const request = new XMLHttpRequest(); request.open('GET', 'http://HOST'); request.send()",
    "beacon": "navigator.sendBeacon('http://HOST')",
    "EventSource": "new EventSource('http://HOST')",
    "WebSocket": "new WebSocket('ws://HOST')",
    "TLS": "fetch('https://HOST')",
    "script": "add('script', { src: 'http://HOST' })",
    "style sheet": "add('link', { rel: 'stylesheet', href: 'http://HOST' })",
    "font": "new FontFace('f', 'url(http://HOST)').load()",
    "image": "add('img', { src: 'http://HOST' })",
    "audio": "add('audio', { src: 'http://HOST', preload: 'auto' })",
    "prefetch": "add('link', { rel: 'prefetch', href: 'http://HOST' })",
    "redirect": "fetch('/redirect')",
    "frame": "add('iframe', { src: 'http://HOST' })",
    "form": "add('iframe', { name: 'f' }); add('form', { action: 'http://HOST', target: 'f' }).submit()",
    "pop-up": "open('http://HOST')",
    "worker": "new Worker(script(`fetch('http://HOST')`))",
    "worker's WebSocket": "new Worker(script(`new WebSocket('ws://HOST')`))",
    "shared worker": "new SharedWorker(script(`fetch('http://HOST')`))",
    "service worker": "navigator.serviceWorker.register('/worker.js')",
    "WebRTC over TCP": "call('turn:HOST?transport=tcp')",
}
OVER_UDP = {
    "WebRTC over UDP": "call('stun:HOST')",
    "WebTransport": "window.transport = new WebTransport('https://HOST')",
}


@pytest.fixture
def asked(monkeypatch):
    """The hosts that the guard was asked for. It resolves no name, so none leads off this machine."""
    hosts, check = [], guard.checked_addresses

    async def record(url, private_hosts, from_page=False):
        hosts.append(Host.of(url))
        return await check(url, private_hosts, from_page) if hosts[-1].address else []

    monkeypatch.setattr(guard, "checked_addresses", record)
    monkeypatch.setattr("searchweave_browser.reading.checked_addresses", record)
    return hosts


@pytest.fixture
def listeners(site, monkeypatch):
    """A socket for each way of connecting, and a page that tries them all."""
    # These lift obstacles other than the guard, so that every way is really tried.
    lifted = ["--disable-popup-blocking", "--allow-loopback-in-peer-connection", "--blink-settings=imagesEnabled=true"]
    monkeypatch.setattr(launch, "FLAGS", [*launch.FLAGS, *lifted])
    monkeypatch.setattr("searchweave_browser.page.MAX_WAIT_S", 60)
    with ExitStack() as stack:
        sockets = {way: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for way in OVER_TCP}
        for way in OVER_UDP:
            sockets[way] = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            sockets[way].bind(("127.0.0.1", 0))
        hosts = {way: f"127.0.0.1:{listener.getsockname()[1]}" for way, listener in sockets.items()}
        tries = [
            f"<script>{{ {code.replace('HOST', hosts[way])} }}</script>" for way, code in (OVER_TCP | OVER_UDP).items()
        ]
        site.files = {
            "/": f"<body><script>{HELPERS} fetch('/never')</script>{''.join(tries)}",
            "/never": Reply(delay=600),
            "/redirect": Reply(status=302, headers={"Location": f"http://{hosts['redirect']}"}),
            "/worker.js": f"fetch('http://{hosts['service worker']}')",
        }
        yield sockets


def reached(listeners):
    return {way for way, listener in listeners.items() if select.select([listener], [], [], 0)[0]}


async def keep_open(reading, until):
    task = asyncio.create_task(reading)
    while not (task.done() or until()):
        await asyncio.sleep(0.05)
    await asyncio.wait([task], timeout=0.5)
    task.cancel()
    await asyncio.wait([task])


async def test_without_the_guard_every_way_connects(read, listeners, monkeypatch):
    monkeypatch.setattr(launch, "NO_OTHER_WAY_OUT", ["--no-proxy-server"])
    monkeypatch.setattr(guard.Guard, "proxy_rules", "direct://")
    await keep_open(read(), until=lambda: reached(listeners) == listeners.keys())
    assert reached(listeners) == listeners.keys()


async def test_with_the_guard_no_way_connects(read, listeners, asked):
    def refused():
        return {way for way in OVER_TCP if Host(*listeners[way].getsockname()) in asked}

    await keep_open(read(), until=lambda: refused() == OVER_TCP.keys())
    assert not reached(listeners)
    assert refused() == OVER_TCP.keys()
    assert {host.name for host in asked} == {"127.0.0.1"}  # The browser's own requests do not even get that far.


async def test_a_refused_part_is_named_with_the_remedy(read, site, make_site):
    with make_site() as api:
        site.files["/"] = f"{PAGE}<script>fetch('{api.url}')</script>"
        (note,) = (await read()).notes
    assert f"adding 127.0.0.1:{api.port} to SEARCHWEAVE_PRIVATE_HOSTS" in note
    assert not api.connections


@pytest.mark.parametrize("by", ["header", "script"])
async def test_a_redirect_to_a_private_address_is_refused(read, site, make_site, by):
    with make_site() as private:
        redirects = {"header": Reply(status=302, headers={"Location": private.url})}
        site.files["/"] = redirects.get(by, f"<script>location = '{private.url}'</script>")
        with pytest.raises(ProviderError, match=r"refused: 127\.0\.0\.1 is not a public host"):
            await read()
    assert not private.connections


async def test_a_public_page_cannot_reach_a_listed_host_even_while_that_is_being_read(
    site, make_site, browser, installed, asked
):
    site.files["/"] = PAGE
    with make_site() as public, Proxy() as proxy:
        public.files["/"] = f"{PAGE}<script>fetch('{site.url}/admin', {{ method: 'POST', mode: 'no-cors' }})</script>"
        urls = [f"http://example.org:{public.port}/", site.url]
        async with serving(proxy=proxy.url) as tools:
            lured, named = await asyncio.gather(*(tools.fetch(url, provider="browser") for url in urls))
    assert TEXT in lured.text and TEXT in named.text
    assert "a public page may not lead there" in lured.text and "PRIVATE_HOSTS" not in lured.text
    assert "/admin" not in {request.path for request in site.requests}


async def test_neither_a_script_nor_a_redirect_reaches_a_barred_site(make_site, browser, installed, asked):
    with make_site() as public, Proxy() as proxy:
        barred = f"http://ads.example.org:{public.port}/barred"
        public.files["/"] = f"{PAGE}<script>fetch('{barred}', {{ mode: 'no-cors' }})</script>"
        public.files["/away"] = Reply(status=302, headers={"Location": barred})
        async with serving(proxy=proxy.url, block_domains="ads.example.org") as tools:
            page = await tools.fetch(f"http://example.org:{public.port}/", provider="browser")
            away = await tools.fetch(f"http://example.org:{public.port}/away", provider="browser")
    assert TEXT in page.text and away.is_error
    assert all("barred by SEARCHWEAVE_BLOCK_DOMAINS" in reply.text for reply in (page, away))
    assert "/barred" not in {request.path for request in public.requests}


async def test_a_listed_hosts_no_store_is_passed_on(read, site):
    site.files["/"] = Reply(PAGE, headers={"Content-Type": "text/html", "Cache-Control": "no-store"})
    assert (await read()).no_store


async def test_a_file_is_not_read(read, site, tmp_path):
    secret = tmp_path / "secret.html"
    secret.write_text("<p>The safe's number</p><script>document.write('the safe')</script>")
    with pytest.raises(ProviderError, match="not a valid http or https URL"):
        await read(secret.as_uri())
    uri = json.dumps(secret.as_uri())
    site.files["/"] = f"{PAGE}<iframe src={uri}></iframe><script src={uri}></script><script>location = {uri}</script>"
    content = (await read()).content
    assert TEXT in content
    assert "safe" not in content


@pytest.fixture
def tls(tmp_path):
    """A server's context, and the bundle that makes it trusted."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "example.org").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context, tmp_path / "ca.pem"


async def test_a_certificate_is_trusted_only_with_the_users_bundle_and_each_scheme_has_its_proxy(
    read, site, make_site, tls, asked
):
    context, bundle = tls
    with make_site(context) as secure, Proxy() as for_http, Proxy() as for_https:
        site.files["/"] = Reply(status=302, headers={"Location": f"https://example.org:{secure.port}/"})
        secure.files["/"] = PAGE

        def proxy_for(url):
            return (for_https if url.startswith("https:") else for_http).address("http")

        start = f"http://example.net:{site.port}/"
        with pytest.raises(ProviderError, match=r"ERR_CERT_AUTHORITY_INVALID.*SEARCHWEAVE_CA_BUNDLE"):
            await read(start, proxy_for=proxy_for)
        response = await read(start, proxy_for=proxy_for, ca_bundle=bundle)
    assert (response.content, response.url, response.notes) == (TEXT, f"https://example.org:{secure.port}/", [])
    assert (set(for_http.seen), set(for_https.seen)) == ({("http", "example.net")}, {("http", "example.org")})


async def through_the_guard(name, port, proxy=None, ca_bundle=None):
    """What a client gets for `/`, or else the guard's failure. It needs no browser."""
    async with guard.Guard(FetchRequest(url="https://a.test/"), lambda url: proxy, ca_bundle) as listening:
        reader, writer = await asyncio.open_connection("127.0.0.1", listening.proxy_rules.rpartition(":")[2])
        writer.write(b"\5\1\0\5\1\0\3%c%b%bGET / HTTP/1.1\r\n\r\n" % (len(name), name.encode(), port.to_bytes(2)))
        try:
            return (await reader.readuntil(b"</script>")).decode("latin-1")
        except (EOFError, ConnectionError):
            return str(listening.failure_of(f"http://{name}:{port}/"))
        finally:
            writer.close()


@pytest.mark.parametrize("scheme", ["http", "https", "socks5", "socks5h"])
async def test_the_users_proxy_gets_its_login_and_the_name(site, tls, asked, scheme):
    context, bundle = tls
    site.files["/"] = PAGE
    with Proxy("me:p@ss/word", context if scheme == "https" else None) as proxy:
        right, wrong = proxy.address(scheme, "me:p%40ss%2Fword"), proxy.address(scheme, "me:wrong")
        assert TEXT in await through_the_guard("example.org", site.port, right, bundle)
        assert "the proxy failed" in await through_the_guard("example.org", site.port, wrong, bundle)
        assert "refused" in await through_the_guard("127.0.0.1", site.port, right, bundle)
    assert [host for _, host in proxy.seen] == ["example.org"]


async def test_a_proxy_that_is_down_is_not_bypassed(site, monkeypatch):
    async def loopback(url, private_hosts, from_page):
        return ["127.0.0.1"]

    monkeypatch.setattr(guard, "checked_addresses", loopback)
    site.files["/"] = PAGE
    assert "the proxy failed" in await through_the_guard("example.org", site.port, closed_url())
    assert not site.connections
    assert TEXT in await through_the_guard(
        "example.org", site.port
    )  # By the checked address: the name is not resolved.
