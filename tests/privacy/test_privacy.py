"""What may leave for a remote service, and what a reply may repeat."""

import asyncio
import socket
import threading

import pytest

from searchweave.privacy import check
from standins.deepseek import KEY
from standins.exa import KEY as EXA_KEY
from tests.harness import serving

LOCAL = """
    @hookimpl
    def provider():
        return Provider(name="local", local=True)

    @hookimpl
    async def fetch(request):
        raise ProviderError("unreadable", f"refused, with {request.private_hosts}")
"""
LISTED = "corp.acme.test,git.acme.test:8443,wiki,localhost:8080"
ANSWERS = {
    "wiki.acme.test": ["10.0.0.7"],
    "mixed.acme.test": ["93.184.216.34", "fd00::7"],
    "public.acme.test": ["93.184.216.34"],
    "fake.acme.test": ["198.18.0.9", "fd00::9"],
}
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJlLW9mLWFubg"
RANDOM = "Zq7" * 12
# Each has the secret that no reply may repeat, if there is one.
PRIVATE_URLS = {
    "https://ann:hunter2secret@a.test/": "hunter2secret",
    f"https://{RANDOM}@a.test/": RANDOM,
    "https://a.test/?access_token=s3cr3t": "s3cr3t",
    "https://a.test/#id_token=s3cr3t": "s3cr3t",
    "https://a.test/f?X-Amz-Signature=s3cr3t": "s3cr3t",
    "https://a.test/go?to=https%3A%2F%2Fb.test%2F%3Fsig%3Ds3cr3t": "s3cr3t",
    **{f"https://a.test/?{name}=s3cr3t": "s3cr3t" for name in ("q-signature", "x-api-key", "reset_password_token")},
    f"https://a.test/?key={RANDOM}": RANDOM,
    f"https://a.test/verify/{JWT}": JWT,
    f"https://a.test/?t={JWT}": JWT,
    f"https://hooks.slack.com/services/T0001/B0001/{RANDOM}": RANDOM,
    f"https://discord.com/api/webhooks/1234567/{RANDOM}": RANDOM,
    f"https://api.telegram.org/bot123456789:AAH{RANDOM}/getMe": RANDOM,
    f"https://api.telegram.org/bot123456789%3AAAH{RANDOM}/getMe": RANDOM,
    f"https://a.test/keys/{KEY}/usage": KEY,
    f"https://a.test/ghp_{RANDOM}": RANDOM,
    "https://a.test/other-programs-token-7": "other-programs-token-7",
    **{
        f"http://{host}/hr/layoffs": ""
        for host in ("wiki.acme.test", "mixed.acme.test", "jira.corp.acme.test", "git.acme.test", "CORP.acme.test.")
    },
    **{f"http://{host}/hr": "" for host in ("wiki", "nas.local", "nas.home", "web.default.svc", "abc.onion")},
    "http://localhost:8080/admin": "",
}
PRIVATE_QUERIES = {
    "postgres://ann:hunter2secret@db.acme.test/prod refused": "hunter2secret",
    "redis://:hunter2secret@localhost": "hunter2secret",
    f"401 invalid key {KEY}": KEY,
    f"curl -H 'Authorization: Bearer {RANDOM}' gives 403": RANDOM,
    "a.test/cb?access_token=s3cr3t fails": "s3cr3t",
    "corp.acme.test/hr/layoffs": "",
    "site:jira.corp.acme.test outage": "",
    "wiki/hr/layoffs": "",
}
ORDINARY_URLS = [
    "https://a.test/?key=name&code=en&page_token=2&author=x",
    "https://a.test/play?auth=inherit&code=fn+main%28%29+%7B+println%21%28%29+%7D",
    "https://a.test/commit/3f786850e387550fdab836ed7e6dc881de23001b",
    "https://a.test/123e4567-e89b-12d3-a456-426614174000",
    "https://a.test/sk-hynix-posts-record-profit-3f786850e387550fdab836ed7e6dc881",
    "https://a.test/@ann/the-bearer-of-news",
    "https://public.acme.test/",
    "https://fake.acme.test/",
    "https://notcorp.acme.test/",
]
ORDINARY_QUERIES = [
    "ECONNREFUSED http://localhost:3000/api/users",
    "http://127.0.0.1:8000/docs 404",
    "http://192.168.1.1/admin default login",
    "http://host.docker.internal:11434/api/tags refused",
    "http://homeassistant.local:8123 not reachable",
    "ssh://git@github.com/a/b.git permission denied",
    "postgres://ann:***@db:5432/prod could not connect",
    "https://a.test/v1?api_key=YOUR_API_KEY",
    "best wiki software for lm-studio",
]


@pytest.fixture(autouse=True)
def intranet(monkeypatch):
    """A resolver that knows some names, and never answers for those under silent.test."""
    real, released = socket.getaddrinfo, threading.Event()

    def resolve(host, *arguments, **keywords):
        if str(host).endswith("silent.test"):
            released.wait()
            raise socket.gaierror
        if host in ANSWERS:
            return [(0, 0, 0, "", (address, 0)) for address in ANSWERS[host]]
        return real(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setenv("OTHER_TOKEN", "other-programs-token-7")
    monkeypatch.setenv("OTHER_API_KEY", "lm-studio")
    monkeypatch.setenv("SEARCHWEAVE_PRIVATE_HOSTS", LISTED)
    yield
    released.set()


@pytest.mark.parametrize(("order", "output"), [("", "text"), ("exa,local", "json")])
async def test_a_private_url_reaches_no_remote_reader_and_its_secret_is_not_repeated(
    exa, deepseek, install_plugin, order, output
):
    install_plugin("local", LOCAL)
    async with serving(fetch_provider_order=order, output=output) as tools:
        for url, secret in {**PRIVATE_URLS, "http://0x7f.1/": "", "http://[::1]/": ""}.items():
            for reply in (await tools.fetch(url), await tools.fetch(url, provider="exa")):
                assert reply.is_error and "not sent to a remote service: the URL holds" in reply.text, url
                assert not secret or secret not in reply.text
    assert exa.requests == deepseek.requests == []


async def test_a_private_query_is_refused_alone_and_its_secret_is_not_repeated(exa, deepseek):
    async with serving(output="json") as tools:
        for query, secret in {**PRIVATE_QUERIES, **PRIVATE_URLS}.items():
            alone, beside = await tools.search(query), await tools.search(queries=[query])
            assert alone.is_error and "not sent to a remote service: it holds" in alone.text, query
            assert beside.urls and beside.data["failures"][0]["kind"] == "rejected"
            assert not secret or secret not in alone.text + beside.text
        assert (await tools.search("hr", ori_question=f"why is {KEY} refused")).is_error
        assert (await tools.search("hr", include_domains=["jira.corp.acme.test"])).is_error
    assert [request.json["query"] for request in exa.requests + deepseek.requests] == ["tides"] * 2


async def test_ordinary_urls_and_error_messages_go_through(exa):
    async with serving(EXA_RATE_LIMIT=0) as tools:
        assert [url for url in ORDINARY_URLS if (await tools.fetch(url)).is_error] == []
        assert [text for text in ORDINARY_QUERIES + ORDINARY_URLS if (await tools.search(text)).is_error] == []


async def test_listed_hosts_are_open_only_to_a_fetch_that_names_one(install_plugin):
    install_plugin("local", LOCAL)
    async with serving(private_hosts="git.acme.test:8443") as tools:
        assert "with ['git.acme.test:8443']" in (await tools.fetch("https://git.acme.test:8443/")).text
        for url in ("https://a.test/", "https://git.acme.test/", "https://x.git.acme.test:8443/"):
            assert "with []" in (await tools.fetch(url)).text


async def test_a_silent_name_server_holds_up_no_search_and_fails_no_fetch(exa, monkeypatch):
    monkeypatch.setattr(check, "LOOK_UP_TIMEOUT_S", 0.05)
    async with serving(output="json", EXA_BASE_URL=exa.url.replace("127.0.0.1", "localhost")) as tools:
        urls = [f"https://{number}.silent.test/" for number in range(40)]
        read, found = await asyncio.gather(tools.fetch(urls=urls, max_chars=9), tools.search())
    assert (len(read.data["pages"]), read.data["failures"], found.data["failures"]) == (40, [], [])


async def test_a_page_loses_only_the_key_of_the_provider_that_answered(exa, deepseek):
    url = "https://a.test/reset-password"
    exa.pages[url] = f"Reset your password. {KEY} {EXA_KEY}"
    async with serving(output="json", http_token="password") as tools:
        (page,) = (await tools.fetch(url)).data["pages"]
    assert (page["url"], page["content"]) == (url, f"Reset your password. {KEY} [redacted]")
