"""Free and local first, the newest copy, and where a redirect led."""

import pytest

from standins import Reply, StandIn
from tests.harness import serving

URL = "https://a.test/page"
ARTICLE = "High water is at six, and the harbour dries two hours either side of low water. " * 9
LOCAL = """
    pages = {}

    @hookimpl
    def provider():
        return Provider(name="local", local=True, priority=20)

    @hookimpl
    async def fetch(request):
        if request.url not in pages:
            raise ProviderError("unreadable", "HTTP 403")
        return FetchResponse(cost_usd=0, **pages[request.url])
"""


@pytest.fixture
def pages(install_plugin):
    """What a local reader gives for each URL."""
    install_plugin("local", LOCAL)
    return __import__("plugin_local").pages


async def readers_of(tools, **arguments):
    return [page["provider"] for page in (await tools.fetch(URL, **arguments)).data["pages"]]


@pytest.mark.parametrize(
    ("settings", "order"),
    [
        ({"disable": "browser"}, ["direct", "exa", "deepseek"]),
        ({}, ["exa", "deepseek"]),
        ({"disable": "browser", "FETCH_PROVIDER_ORDER": "exa"}, ["exa", "direct", "deepseek"]),
    ],
)
async def test_the_free_reader_is_first_unless_an_order_is_set(exa, deepseek, settings, order):
    async with serving(output="json", **settings) as tools:
        assert (await tools.status()).data["fetch_order"] == order


async def test_a_remote_reader_is_paid_only_when_the_local_one_fails_however_short_its_page(exa, pages):
    pages[URL] = {"content": "Closed."}
    async with serving(output="json", reuse_ms=0) as tools:
        assert (await readers_of(tools), exa.requests) == (["local"], [])
        pages.clear()
        assert await readers_of(tools) == ["exa"]


async def test_a_sentence_from_a_remote_reader_gets_a_second_opinion_that_is_free(exa, deepseek, pages):
    exa.pages[URL] = "Hetkinen, tarkistamme selaimesi."
    async with serving(output="json", reuse_ms=0, FETCH_PROVIDER_ORDER="exa,deepseek") as tools:
        assert await readers_of(tools) == ["exa"]
        pages[URL] = {"content": ARTICLE}
        assert await readers_of(tools) == ["local"]
    assert deepseek.requests == []


@pytest.mark.parametrize(("older", "newer"), [("exa", "local"), ("local", "exa")])
@pytest.mark.parametrize("order", ["", "exa"])
async def test_the_newest_copy_wins(exa, pages, order, older, newer):
    pages[URL] = {"content": ARTICLE}
    async with serving(output="json", FETCH_PROVIDER_ORDER=order) as tools:
        await readers_of(tools, provider=older), await readers_of(tools, provider=newer, fresh=True)
    async with serving(output="json", FETCH_PROVIDER_ORDER=order) as tools:
        assert await readers_of(tools) == [newer]


async def test_a_page_that_must_not_be_stored_is_not_reused_and_ends_an_older_copy(pages):
    async with serving(output="json") as tools:
        for content, no_store, fresh in (("One.", False, False), ("Two.", True, True), ("Three.", True, False)):
            pages[URL] = {"content": content, "no_store": no_store}
            assert (await tools.fetch(URL, fresh=fresh)).data["pages"][0]["content"] == content


async def test_a_redirect_to_another_page_is_told_and_a_respelling_is_not(pages):
    async with serving(output="json", reuse_ms=0) as tools:
        for final in ("http://www.A.test/p%61ge/", f"{URL}#top", "https://a.test:443/page"):
            pages[URL] = {"content": ARTICLE, "url": final}
            read = (await tools.fetch(URL)).data
            assert (read["notes"], "final_url" in read["pages"][0]) == ([], False)
        for final in ("https://a.test/", "https://a.test/login?next=page", "https://b.test/page"):
            pages[URL] = {"content": ARTICLE, "url": final}
            read = (await tools.fetch(URL)).data
            assert (read["notes"], read["pages"][0]["final_url"]) == ([f"redirected to {final}"], final)


@pytest.mark.parametrize("name", ["README.md", "./notes", "~/report.pdf", "/etc/hosts", r"C:\docs\a.docx"])
async def test_a_file_name_is_sent_to_nobody(exa, name):
    async with serving() as tools:
        assert "a file's name" in (await tools.fetch(name)).text
        assert not (await tools.fetch(urls=["docs.rs", "https://README.md", "a.test/README.md"])).is_error
    assert len(exa.requests) == 3


async def test_sites_are_told_the_contact_and_services_are_not(exa):
    with StandIn(lambda request: Reply(ARTICLE)) as site:
        settings = {"disable": "browser", "private_hosts": site.url, "contact": "ann@a.test"}
        async with serving(**settings) as tools:
            await tools.fetch(site.url), await tools.search()
    assert site.requests[0].headers["user-agent"].endswith(" (ann@a.test)")
    assert "ann" not in exa.requests[0].headers["user-agent"]
