import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import httpx
import pytest

import searchweave_searxng as searxng
from searchweave import Filters, ProviderError, SearchRequest
from searchweave.testing import check_plugin
from standins import Reply
from standins.searxng import Searxng
from tests.harness import serving

URL = "https://searxng.test"
ROW = {"url": "https://example.org/tides", "title": "Tides"}


async def search(url=URL, query="tides", locale=None, topic=None, **filters):
    request = SearchRequest(query=query, locale=locale, topic=topic, filters=Filters(**filters))
    async with httpx.AsyncClient(base_url=url) as http:
        return await searxng.search(request, searxng.SearxngSettings(base_url=url, language="fr"), http)


async def failure(call):
    with pytest.raises(ProviderError) as raised:
        await call
    return raised.value


def days_ago(days):
    return datetime.now(UTC).date() - timedelta(days=days)


@pytest.fixture
def service():
    with Searxng() as standin:
        yield standin


@pytest.fixture
def route(respx_mock):
    return respx_mock.get(f"{URL}/search")


def test_it_keeps_the_plugin_contract():
    row = ROW | {"content": "High.", "publishedDate": "2026-03-04T05:06:07", "author": "Port", "engines": ["b", "a"]}
    first, second = check_plugin("searchweave_searxng", {"results": [row, ROW | {"author": [], "publishedDate": None}]})
    assert (first.snippet, first.published, first.author) == ("High.", date(2026, 3, 4), "Port")
    assert (first.extras, second.extras, second.author) == ({"engines": ["a", "b"]}, {}, None)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<span class="hl">Tide</span>s &amp; <b>more</b><br>here', "Tides & more here"),
        ("Use &lt;b&gt; and &amp;lt;", "Use <b> and &lt;"),
        ("Vec<T> and <div> if x <a and b> y", "Vec<T> and <div> if x <a and b> y"),
    ],
)
async def test_markup_goes_and_text_that_looks_like_it_stays(route, markup, text):
    route.respond(json={"results": [ROW | {"title": markup, "content": markup}]})
    (hit,) = (await search()).hits
    assert (hit.title, hit.snippet) == (text, text)


async def test_an_outage_is_a_failure_that_names_the_engines(service):
    service.failing = {"alpha": "timeout", "beta": "CAPTCHA"}
    found = await failure(search(service.url))
    assert found.kind == "server"
    assert "alpha (timeout), beta (CAPTCHA)" in found.message


async def test_a_failed_engine_beside_results_is_a_note(service):
    service.failing = {"beta": "timeout"}
    response = await search(service.url)
    assert (len(response.hits), response.notes) == (12, ["some of its engines failed: beta (timeout)"])


async def test_a_failed_engine_is_only_a_note_when_another_found_nothing(service):
    service.failing, service.result_count = {"beta": "CAPTCHA"}, 0
    response = await search(service.url)
    assert (response.hits, response.notes) == ([], ["some of its engines failed: beta (CAPTCHA)"])


async def test_infoboxes_and_answers_count_as_results(route):
    box = {"infobox": "Neap", "id": "Q1", "content": "A <b>small</b> tide.", "urls": [{"url": "https://a.test/neap"}]}
    box["attributes"] = [{"label": "Period", "value": "14 days"}, {"label": "Picture", "image": {}}]
    answers = [{"answer": "At six.", "url": "https://b.test/"}, {"answer": "6 × 7 = 42", "url": None}, "Old", {}]
    route.respond(json={"results": [ROW], "infoboxes": [box, {}], "answers": answers})
    response = await search()
    assert [(hit.url, hit.title, hit.snippet) for hit in response.hits] == [
        ("https://b.test/", "", "At six."),
        ("https://a.test/neap", "Neap", "A small tide. … Period: 14 days"),
        (ROW["url"], "Tides", ""),
    ]
    assert response.notes == ["it answered: 6 × 7 = 42", "it answered: Old"]


async def test_a_correction_is_offered_when_nothing_was_found(route):
    route.respond(json={"results": [], "corrections": ["neap tide"]})
    assert (await search()).notes == ["it suggests searching for: neap tide"]


@pytest.mark.parametrize(
    ("locale", "topic", "sent", "honoured"),
    [
        (None, None, ("fr", None), []),
        ("de", "code", ("de", "it"), ["language", "topic"]),
        ("de-CH", "papers", ("de-CH", "science"), ["language", "country", "topic"]),
    ],
)
async def test_the_locale_wins_over_the_setting_and_a_topic_is_a_category(service, locale, topic, sent, honoured):
    response = await search(service.url, locale=locale, topic=topic)
    params = service.requests[0].params
    assert ((params["language"], params.get("categories")), response.honoured) == (sent, honoured)


async def test_a_paper_keeps_its_authors_and_doi(route):
    route.respond(json={"results": [ROW | {"authors": ["Doodson", "Lamb"], "doi": "10.1/x"}]})
    (hit,) = (await search(topic="papers")).hits
    assert (hit.author, hit.extras) == ("Doodson, Lamb", {"doi": "10.1/x"})


async def test_no_results_says_so_when_dates_may_be_the_cause(route):
    route.respond(json={"results": [], "unresponsive_engines": []})
    assert (await search()).notes == []
    assert "cannot filter by date" in (await search(start=days_ago(3))).notes[0]


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("!!w tides", "'!!w' tides"),
        ("tides\u3000!!", "tides\u3000'!!'"),
        ("!images :de tides", "'!images' ':de' tides"),
        ("if x <3 y", "if x '<3' y"),
        ('"red !important"', "\"red '!important'\""),
        ("yes! a<3 std::vec x < y 東京", "yes! a<3 std::vec x < y 東京"),
    ],
)
async def test_no_word_acts_as_a_command_or_is_lost(service, query, sent):
    assert (await search(service.url, query)).hits
    assert [request.params["q"] for request in service.requests] == [sent]


@pytest.mark.parametrize(
    ("included", "excluded", "sent"),
    [
        (["a.test/x", "a.test/y", "gov"], ["c.test", "d.test/x"], "tides site:a.test OR site:gov -site:c.test"),
        (list("abcdef"), [], "tides"),
        ([], list("abcdef"), "tides -site:a -site:b -site:c -site:d -site:e"),
    ],
)
async def test_a_few_domains_become_operators(service, included, excluded, sent):
    await search(service.url, include_domains=included, exclude_domains=excluded)
    assert service.requests[0].params["q"] == sent


@pytest.mark.parametrize(
    ("days", "period"), [(0, "day"), (1, "week"), (6, "week"), (7, "month"), (28, "year"), (365, None)]
)
async def test_a_start_becomes_the_shortest_period_that_covers_it(service, days, period):
    await search(service.url, start=days_ago(days))
    assert service.requests[0].params.get("time_range") == period


@pytest.mark.parametrize(
    ("setup", "kind", "setting"),
    [({"formats": ["html"]}, "rejected", "search.formats"), ({"limiter": True}, "rate_limit", "server.limiter")],
)
async def test_a_refusal_names_the_setting_behind_it(setup, kind, setting):
    with Searxng(**setup) as service:
        found = await failure(search(service.url))
    assert found.kind == kind
    assert setting in found.message


@pytest.mark.parametrize("status", [200, 401])
async def test_a_page_or_a_login_in_the_way_names_the_address(route, status):
    route.respond(status, html="<h1>Sign in</h1>")
    assert "SEARXNG_BASE_URL" in (await failure(search())).message


def test_an_outage_reads_differently_from_no_results_and_is_not_reused(service, monkeypatch):
    monkeypatch.setenv("SEARXNG_BASE_URL", service.url)
    command = [sys.executable, "-m", "searchweave", "search", "tides"]
    service.always = Reply({"results": [], "unresponsive_engines": [["alpha", "CAPTCHA"]]})
    outage = subprocess.run(command, capture_output=True, text=True)
    service.always = Reply({"results": [], "unresponsive_engines": []})
    asked = len(service.requests)
    empty = subprocess.run(command, capture_output=True, text=True)

    assert (outage.returncode, empty.returncode) == (1, 0)
    assert "alpha (CAPTCHA)" in outage.stdout + outage.stderr
    assert "failed" not in empty.stdout + empty.stderr
    assert len(service.requests) == asked + 1


@pytest.mark.parametrize(
    ("folder", "copied", "requests"),
    [
        ("", "/search", 1),
        ("", "/search/", 1),
        ("", "/search?q=a/b&language=de#top", 1),
        ("/searx", "/searx/search", 1),
        ("/search", "/search/search", 1),
        ("/search", "/search", 2),
    ],
)
async def test_the_address_may_be_copied_from_the_browser(folder, copied, requests):
    with Searxng(folder=folder) as service:
        async with serving(SEARXNG_BASE_URL=service.url.replace("//", "//ann:secret@") + copied) as tools:
            assert (await tools.search("tides")).text.startswith('8 results for "tides" from searxng')
    asked = {"q": "tides", "format": "json", "language": "all"}
    assert [(each.params, "authorization" in each.headers) for each in service.requests] == [(asked, True)] * requests
