"""Several queries, locales, topics, relative dates, specialists and other tools' names."""

import json
from datetime import UTC, date, datetime

import pytest

from searchweave import Filters, Hit
from searchweave.app.application import App
from searchweave.app.installation import Installation
from searchweave.calls.caller import Caller
from searchweave.contract.errors import UsageError, did_you_mean
from searchweave.contract.locales import parse_locale
from searchweave.search.dates import parse_period
from searchweave.search.merge import merge
from searchweave.search.operators import read_operators
from searchweave.search.query import Search
from standins import Reply, StandIn
from standins.firecrawl import Firecrawl
from tests.harness import NOON, cli, serving

NOW = datetime(2026, 3, 31, 6, tzinfo=UTC)
ECHO = """
    @hookimpl
    def provider():
        return Provider(name={name!r}, {declared})

    @hookimpl
    def estimate():
        return Estimate(cost_usd=0.001)

    @hookimpl
    async def search(request):
        if request.terms == "fail":
            raise ProviderError("rejected", "no such luck")
        about = f"{{request.terms}}|{{request.locale}}|{{request.topic}}|{{request.filters.start}}"
        return SearchResponse(hits=[Hit(url=f"https://a.test/{{word}}", title=about) for word in request.terms.split()])
"""


@pytest.fixture
def echo(install_plugin):
    """A provider that finds a page for each word of the query."""
    install_plugin("echo", ECHO.format(name="echo", declared=""))


async def search(arguments, **settings):
    async with serving(now=lambda: NOON, **{"output": "json", "store": "memory"} | settings) as tools:
        return await tools.call("search", arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "a b c", "queries": ['"c" d, e']},
        {"query": ["a b c", '"c" d, e', "a b c"]},
        {"query": json.dumps(["a b c", '"c" d, e'])},
        {"queries": 'a b c\n"c" d, e'},
        {"queries": json.dumps(["a b c", '"c" d, e']), "query": None},
    ],
)
async def test_queries_may_be_sent_in_any_form(echo, arguments):
    found = (await search(arguments)).data
    assert (found["query"], found["queries"], found["cost_usd"]) == ("a b c", ["a b c", '"c" d, e'], 0.002)


async def test_a_page_appears_once_under_its_best_query_and_count_is_for_each(echo):
    arguments = {"queries": ["a b c", "b d e"], "count": 2}
    found = await search(arguments)
    assert [(each["url"][-1], each["queries"]) for each in found.data["results"]] == [
        ("a", ["a b c"]), ("b", ["a b c", "b d e"]), ("d", ["b d e"]),
    ]  # fmt: skip
    lines = (await search(arguments, output="text")).text.splitlines()
    assert [line[:17] for line in lines if line.startswith(("Query", "   https"))] == [
        "Query 1: 1 result", "   https://a.test", "Query 2: 2 result", "   https://a.test", "   https://a.test",
    ]  # fmt: skip
    assert "2 more results: fetch(" in lines[-3]


async def test_a_query_whose_pages_are_all_listed_elsewhere_does_not_read_as_having_found_none(echo):
    found = await search({"queries": ["a", "a a"]}, output="text")
    assert 'Query 2: Results for "a a" from echo: 1 listed under other queries.' in found.text


async def test_each_query_fails_alone(echo):
    found = await search({"queries": ["fail", "a", "b after:2026-99"]})
    assert (found.is_error, found.urls) == (False, ["https://a.test/a"])
    assert [(each["query"], each["provider"]) for each in found.data["failures"]] == [
        ("fail", "echo"),
        ("b after:2026-99", ""),
    ]
    assert found.data["notes"] == ["query 1: echo failed: no such luck"]


async def test_a_small_reply_keeps_the_best_of_every_query(echo):
    queries = [" ".join(f"{letter}{number}" for number in range(8)) for letter in "abc"]
    found = await search({"queries": queries}, output="text", max_reply_bytes=1500)
    assert len(found.text.encode()) <= 1500
    assert all(f"https://a.test/{letter}0\n" in found.text for letter in "abc")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": "a", "queries": list("bcdef")}, "queries: there are 6"),
        ({"query": "a", "locale": "German"}, "locale: 'German' is not"),
        ({"query": "a", "time_range": "lately"}, "time_range: 'lately' is not a date"),
        ({"query": "a", "topic": "sport"}, "topic: expected one of news, papers, code"),
        ({"cursor": "cAQIDBAUGBwgJCgsAAH_-Ngzs"}, "pass it to fetch"),
        ({"query": "cAQIDBAUGBwgJCgsAAH_-Ngzs"}, "pass it to fetch"),
        ({"query": "a site:spam.test"}, "SEARCHWEAVE_EXCLUDE_DOMAINS rules out"),
    ],
)
async def test_these_are_refused_before_anything_is_spent(exa, arguments, message):
    refusal = await search(arguments, exclude_domains="spam.test")
    assert (refusal.is_error, exa.requests) == (True, [])
    assert message in refusal.text


async def test_the_privacy_check_is_below_every_entrance(exa):
    async with App(Installation.load(exa.environment | {"SEARCHWEAVE_STORE": "memory"})) as app:
        with pytest.raises(UsageError, match="not sent to a remote"):
            await app.search(Search(["why does https://a.test/?token=abc fail"]), Caller())
    assert not exa.requests


@pytest.mark.parametrize(
    ("typed", "locale"),
    [
        ("DE", "de"),
        ("pt-br", "pt-BR"),
        ("zh_CN", "zh-CN"),
        ("zh-Hant", "zh-TW"),
        ("en_UK.UTF-8", "en-GB"),
        ("es-419", "es"),
    ],
)
def test_a_locale_is_read_as_people_write_it(typed, locale):
    assert parse_locale(typed) == locale


@pytest.mark.parametrize(
    ("arguments", "seen"),
    [
        ({"query": "a"}, "a|fr-CA|None|None"),
        ({"query": "a", "locale": "de", "topic": "News"}, "a|de|news|None"),
        ({"query": "a lang:EN"}, "a|en-CA|None|None"),
        ({"query": "lang:rust"}, "lang:rust|fr-CA|None|None"),
        ({"query": "a", "time_range": "week"}, "a|fr-CA|None|2026-12-18"),
        ({"query": "a after:yesterday"}, "a|fr-CA|None|2026-12-24"),
        ({"query": "a after:last-week"}, "a|fr-CA|None|2026-12-18"),
        ({"query": '["a", 1] after:day'}, '["a", 1]|fr-CA|None|2026-12-24'),
    ],
)
async def test_preferences_reach_a_plugin(echo, arguments, seen):
    assert (await search(arguments, locale="fr_ca")).data["results"][0]["title"] == seen


async def test_a_note_names_whoever_could_not_honour_a_preference(exa, echo):
    assert (await search({"query": "a", "locale": "de-CH", "topic": "news"})).data["notes"] == [
        "exa, echo could not honour the language of locale de-CH",
        "echo could not honour the country of locale de-CH",
        "echo could not honour topic news",
    ]


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        ("5h", "2026-03-31"), ("24h", "2026-03-30"), ("7D", "2026-03-24"), ("2w", "2026-03-17"), ("3m", "2025-12-31"),
        ("1y", "2025-03-31"), ("today", "2026-03-31"), ("yesterday", "2026-03-30"), ("week", "2026-03-24"),
        ("month", "2026-02-28"), ("year", "2025-03-31"),
    ],
)  # fmt: skip
def test_a_time_ago_means_the_same_day_as_an_argument_and_in_an_operator(typed, day):
    day = date.fromisoformat(day)
    assert parse_period(typed, NOW) == (day, day)
    assert read_operators(f"a after:{typed} before:{typed}", NOW) == ("a", Filters(start=day, end=day), None)


def test_words_after_a_colon_stay_words():
    assert read_operators("css a:after:hover after:yearning before:dawn", NOW)[1] == Filters()


async def test_a_page_is_judged_by_every_providers_date(exa, deepseek):
    exa.rows = [{"url": f"https://a.test/{name}", "publishedDate": "2020-01-01"} for name in ("old", "disputed")]
    deepseek.rows = [{"url": "https://a.test/old/"}, {"url": "https://a.test/disputed", "date": "2026-06-01T00:00:00Z"}]
    found = await search({"query": "a", "start_published_date": "2026"})
    assert [(each["url"], each["published"]) for each in found.data["results"]] == [
        ("https://a.test/disputed", "2026-06-01")
    ]


async def test_the_block_list_holds_for_every_search_however_long_it_is(exa):
    blocked = [*(f"spam{number}.test" for number in range(250)), "https://www.Example.org/"]
    found = await search({"query": "a"}, exclude_domains=", ".join(blocked))
    assert found.urls
    assert not any("example.org" in url for url in found.urls)
    assert "spam0.test" in exa.requests[0].json["excludeDomains"]


@pytest.mark.parametrize(("strategy", "order"), [("first", ["exa", "deepseek"]), ("cheapest", ["deepseek", "exa"])])
async def test_one_at_a_time_stops_at_the_first_with_hits_that_pass_the_filters(exa, deepseek, strategy, order):
    assert (await search({"query": "a", "provider": strategy})).data["providers"] == order[:1]
    {"exa": exa, "deepseek": deepseek}[order[0]].rows = [{"url": "https://elsewhere.test/"}]
    found = await search({"query": "b", "provider": strategy, "include_domains": ["example.org"]})
    assert (found.data["providers"], bool(found.urls)) == (order, True)


@pytest.mark.parametrize(
    ("arguments", "asked"),
    [
        ({}, False),
        ({"topic": "news"}, False),
        ({"include_domains": ["org"]}, False),
        ({"topic": "papers"}, True),
        ({"query": "a site:export.papers.org/abs"}, True),
        ({"provider": "papers"}, True),
    ],
)
async def test_a_specialist_is_asked_only_for_its_own_subject(exa, install_plugin, arguments, asked):
    install_plugin("papers", ECHO.format(name="papers", declared="topics=['papers'], domains=['www.Papers.org']"))
    found = (await search({"query": "a"} | arguments)).data
    assert ("papers" in found["providers"]) == asked
    assert not any(note.startswith("papers could not") for note in found["notes"])


@pytest.mark.parametrize("name", ["max_results", "num_results", "numResults", "limit"])
async def test_other_tools_names_are_accepted(exa, name):
    sent = {name: "3", "allowed_domains": ["example.org", "example.com"], "blocked_domains": "example.com"}
    found = await search({"query": "a", "country": "de", **sent})
    assert (exa.requests[0].json["numResults"], found.urls) == (3, ["https://example.org/reading-tide-tables"])
    assert found.data["notes"][0] == "unknown argument country was ignored"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("cuont", "count"), ("includeDomains", "include_domains"), ("APP_DAILY_BUDGET", "APP_DAILY_BUDGET_USD"),
        ("country", None), ("exclude_domains", None), ("APP_REUSE_PAGES", None),
    ],
)  # fmt: skip
def test_only_a_near_miss_gets_a_suggestion(typed, meant):
    known = ["count", "include_domains", "APP_DAILY_BUDGET_USD", "APP_REUSE_MS"]
    assert did_you_mean(typed, known) == (f" (did you mean {meant}?)" if meant else "")


def test_a_page_with_more_votes_outranks_one_with_a_better_fused_rank():
    def hits(*names):
        return [Hit(url=f"https://a.test/{name}") for name in names]

    lists = {"a": hits("top", *range(80), "shared"), "b": hits(*range(100, 180), "shared")}
    assert [result.url for result in merge(lists, {"a": 1, "b": 1})[:2]] == [
        "https://a.test/shared",
        "https://a.test/top",
    ]


@pytest.mark.parametrize(
    ("reply", "asked"), [(Reply({"results": []}), ["tavily"]), (Reply(status=400), ["tavily", "firecrawl"])]
)
def test_the_command_with_no_key_asks_a_second_keyless_provider_only_if_the_first_fails(reply, asked):
    with StandIn(lambda request: reply) as tavily, Firecrawl() as firecrawl:
        done = cli("search", "tides", "--json", TAVILY_BASE_URL=tavily.url, FIRECRAWL_BASE_URL=firecrawl.url)
    assert (done.returncode, json.loads(done.stdout)["providers"]) == (0, asked)


def test_the_new_arguments_are_flags_and_words_after_dashes_stay_words(echo):
    flags = [
        "--queries",
        "b, c",
        "--queries",
        "d",
        "--locale",
        "de",
        "--topic",
        "code",
        "--snippet-chars",
        "9",
        "--json",
    ]
    found = json.loads(cli("search", *flags, "--", "du", "-h", "--help").stdout)
    assert (found["queries"], found["results"][0]["title"]) == (
        ["du -h --help", "b, c", "d"],
        "du -h --help|de|code|None",
    )
    assert "<class" not in cli("fetch", "--help").stdout + cli("search", "--help").stdout
