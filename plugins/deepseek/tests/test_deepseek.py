"""DeepSeek's request and reply mappings, through the real tools or the hooks."""

import asyncio
import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import searchweave_deepseek as deepseek
from searchweave import FetchRequest, Filters, SearchRequest
from searchweave.testing import check_plugin
from searchweave_deepseek.query import fit_query
from standins.deepseek import KEY, DeepSeek
from tests.harness import serving

ROW = {
    "url": "https://example.org/tides/#content#1",
    "title": "Tides - Tides",
    "snippet": "Vec<T> and function(x) => { stay",
    "summary": "",
    "content": "",
    "site_name": "Example Harbour",
    "site_icon": "https://example.org/icon",
    "date": "2026-03-04T16:00:00+00:00",
    "rerank_score": 2.07,
    "authority": -1,
}


@pytest.fixture
def api(respx_mock, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "deepseek-test-key")
    monkeypatch.setenv("DEEPSEEK_BASE_URL", "http://127.0.0.1:1/gateway")
    monkeypatch.setenv("SEARCHWEAVE_OUTPUT", "json")
    route = respx_mock.post(url__regex="^http://127.0.0.1:1/gateway/v1/tools/(search|fetch)$")
    return route.respond(json={"results": [ROW]})


def sent(api):
    return json.loads(api.calls.last.request.content)


async def call(tool, *positional, **arguments):
    async with serving() as tools:
        return (await getattr(tools, tool)(*positional, **arguments)).data


def test_it_passes_the_kit():
    assert len(check_plugin("searchweave_deepseek", {"results": [ROW]})) == 1


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/tools"])
async def test_the_base_url_keeps_its_prefix_and_may_end_in_the_api_path(api, monkeypatch, ending):
    monkeypatch.setenv("DEEPSEEK_BASE_URL", f"http://127.0.0.1:1/gateway{ending}")
    await call("search", count=100, ori_question="Why?", localization="203.0.113.9")
    assert api.calls.last.request.headers["authorization"] == "Bearer deepseek-test-key"
    options = {"ori_question": "Why?", "localization": "203.0.113.9"}
    assert sent(api) == {"query": "tides", "count": 50, "need_content": False, **options}


async def test_a_row_is_cleaned_and_dated_in_beijing(api):
    (result,) = (await call("search"))["results"]
    assert (result["url"], result["title"]) == ("https://example.org/tides/#content", "Tides")
    assert (result["published"], result["site"], result["snippet"]) == ("2026-03-05", "Example Harbour", ROW["snippet"])
    assert result["extras"] == {"deepseek": {"rerank_score": 2.07, "site_icon": "https://example.org/icon"}}


async def test_null_fields_cost_no_row_and_an_empty_list_costs_no_money(api):
    api.respond(json={"results": [dict.fromkeys(ROW) | {"url": "https://a.test/"}]})
    found = await call("search", "first", need_content=True)
    assert (len(found["results"]), found["cost_usd"]) == (1, 0.00075)
    api.respond(json={"results": []})
    assert (await call("search", "second"))["cost_usd"] == 0


@pytest.mark.parametrize(
    ("typed", "arguments", "expected"),
    [
        ('"spring tide" -moon lang:en after:2025 site:a.test OR site:b.test', {}, None),
        ("🙂" * 128, {}, None),
        ("tides", {"include_domains": ["a.test", "b.test/x"]}, "tides site:a.test OR site:b.test/x"),
        ("tides -site:a.test", {"exclude_domains": ["b.test"]}, "tides -site:a.test -site:b.test"),
        ("tides after:2025", {"end_published_date": "2026-02"}, "tides after:2025 before:2026-02-28"),
        ("tides", {"start_published_date": "2026"}, "tides after:2026-01-01"),
        ("tides", {"include_domains": [f"site{n}.test" for n in range(20)]}, "tides"),
        ("tides after:2026/03", {}, "tides after:2026-03-01"),
        ("tides (site:a.test OR site:b.test)", {}, "tides site:a.test OR site:b.test"),
    ],
)  # fmt: skip
async def test_a_query_that_fits_goes_as_typed_with_the_filters_that_fit(api, typed, arguments, expected):
    found = await call("search", typed, **arguments)
    assert sent(api)["query"] == (expected or typed)
    assert not any("shortened" in note for note in found["notes"])


async def test_a_long_query_loses_words_and_keeps_its_operators(api):
    found = await call("search", "harbour " * 25 + "site:example.org lang:en -moon")
    assert sent(api)["query"] == "harbour " * 12 + "site:example.org lang:en -moon"
    assert "shortened to its limit of 128" in found["notes"][0]


@pytest.mark.parametrize(("words", "sent_words"), [(12, 12), (20, 14)])
def test_a_relative_date_is_spelt_out_and_a_block_list_costs_no_words(words, sent_words):
    terms = " ".join(["harbour"] * words)
    filters = Filters(start="2026-12-19", exclude_domains=[f"blocked{number}.test" for number in range(20)])
    query, _ = fit_query(SearchRequest(query=f"{terms} after:7d", terms=terms, filters=filters))
    assert query == "harbour " * sent_words + "after:2026-12-19"


async def test_options_that_deepseek_would_refuse_are_mended_with_a_note(api):
    found = await call("search", ori_question="🙂" * 200, localization="en-US")
    assert sent(api)["ori_question"] == "🙂" * 128
    assert "localization" not in sent(api)
    assert [note.split()[1] for note in found["notes"]] == ["ori_question", "localization"]
    await call("search", ori_question="  ")
    assert "ori_question" not in sent(api)


DOMAINS = st.lists(st.from_regex(r"[a-z]{1,60}\.test(/[a-z]{1,90})?", fullmatch=True), max_size=8)
WORDS = st.text(min_size=1, max_size=150) | st.sampled_from(['"', "OR", "-x", "lang:en", "site:a.test", "after:2020"])


@given(st.lists(WORDS, min_size=1, max_size=30), DOMAINS, DOMAINS, st.none() | st.dates())
def test_no_query_is_blank_or_over_128_characters(words, included, excluded, start):
    query = " ".join(["tides", *words]).strip()
    terms = " ".join(["tides", *(word for word in words if ":" not in word)]).strip()
    filters = Filters(include_domains=included, exclude_domains=excluded, start=start)
    fitted, _ = fit_query(SearchRequest(query=query, terms=terms, filters=filters, locale="en"))
    assert 0 < len(fitted.strip()) <= len(fitted) <= 128


async def test_fetched_text_is_unescaped_before_it_is_measured(api):
    api.respond(json={"title": r"a\.b", "content": r"\# C\:\\Tides \(4\.2 m\)\\\."})
    (page,) = (await call("fetch", "https://example.org/"))["pages"]
    assert (page["title"], page["content"]) == (r"a\.b", r"# C:\Tides (4.2 m)\.")
    assert page["pagination"]["total_length"] == len(page["content"])


@pytest.mark.parametrize("status", [403, 404, 500, 504])
async def test_a_page_that_it_cannot_read_is_not_asked_for_again(api, status):
    api.respond(status, json={"error": {"message": "failed to fetch URL"}})
    (failure,) = (await call("fetch", "https://example.org/"))["failures"]
    assert (failure["kind"], failure["retryable"], api.call_count) == ("unreadable", False, 1)


@pytest.mark.parametrize(
    ("typed", "terms", "locale", "query", "honoured"),
    [
        ("tides", "tides", "de-AT", "tides lang:de", ["language"]),
        ("lang:zh,en tides", "tides", "zh", "lang:zh,en tides", ["language"]),
        ("tides LANG:pt-BR", "tides", "pt-BR", "tides lang:pt", ["language"]),
        ("tides (lang:de)", "tides", "de", "tides lang:de", ["language"]),
        ("tides lang:de,xx", "tides", "de", "tides lang:de", ["language"]),
        ("tides lang:xx", "tides", "xx", "tides", []),
        ('"lang:fr" erlang:now', '"lang:fr" erlang:now', "de", '"lang:fr" erlang:now lang:de', ["language"]),
        ("潮" * 128, "潮" * 128, "zh", "潮" * 128, []),
        ("潮" * 128 + " lang:zh,en", "潮" * 128, "zh", "潮" * 117 + " lang:zh,en", ["language"]),
    ],
    ids=range(9),
)
async def test_a_known_language_is_sent_once_if_it_fits(typed, terms, locale, query, honoured):
    request = SearchRequest(query=typed, terms=terms, locale=locale, topic="news")
    settings, options = deepseek.DeepSeekSettings(api_key=KEY), deepseek.DeepSeekOptions()
    with DeepSeek() as service:
        async with httpx.AsyncClient(base_url=service.url) as http:
            found = await deepseek.search(request, settings, options, http)
    assert (service.requests[0].json["query"], found.honoured, len(found.hits)) == (query, honoured, 8)


def test_an_icon_that_is_a_whole_image_is_left_out():
    (hit,) = check_plugin("searchweave_deepseek", {"results": [ROW | {"site_icon": "data:image/png;base64,AAAA"}]})
    assert hit.extras == {"rerank_score": 2.07}


@pytest.mark.parametrize("lead", ["", "a"], ids=["escapes aligned with the steps", "escapes across the steps"])
async def test_a_long_page_is_unescaped_whole_while_other_calls_run(api, lead):
    api.respond(json={"content": lead + r"\\\\\." * 200_000})
    async with httpx.AsyncClient(base_url="http://127.0.0.1:1/gateway") as http:
        hook = deepseek.fetch(FetchRequest(url="https://example.org/"), deepseek.DeepSeekSettings(api_key=KEY), http)
        reading, turns = asyncio.ensure_future(hook), 0
        while not reading.done():
            await asyncio.sleep(0)
            turns += 1
    assert reading.result().content == lead + r"\\." * 200_000
    assert turns > 30
