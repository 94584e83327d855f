"""One filter contract, whatever a provider does with it."""

import asyncio
from datetime import date
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from standins import Reply
from standins.serper import Serper
from tests.harness import serving

PLACES = [
    "a.test/", "www.a.test/docs", "docs.a.test/docs/x", "a.test/docs-old", "nota.test/", "b.test/a.test",
    "a.test.b.test/", "bücher.test/é",
]  # fmt: skip
DAYS = ["2025-12-31", "2026-01-01", "2026-02-28", "2026-03-05", "2026-03-31", "2026-12-31", "2027-01-01"]


async def search(*positional, **arguments):
    async with serving(output="json") as tools:
        return await tools.search(*positional, count=100, **arguments)


@pytest.mark.parametrize(
    ("domain", "admitted"),
    [
        *((spelling, PLACES[:4]) for spelling in ("a.test", "https://A.test/", "*.a.test", "www.a.test", "a.test.")),
        ("a.test/docs/", PLACES[1:3]),
        ("docs.a.test", PLACES[2:3]),
        ("BÜCHER.test/%C3%A9", PLACES[-1:]),
        ("xn--bcher-kva.test", PLACES[-1:]),
    ],
)
async def test_a_domain_covers_its_subdomains_and_whole_segments_only(exa, domain, admitted):
    exa.rows = [{"url": f"https://{place}"} for place in PLACES]
    rest = [f"https://{place}" for place in PLACES if place not in admitted]
    assert (await search(include_domains=[domain])).urls == [f"https://{place}" for place in admitted]
    assert (await search(f"x site:{domain}")).urls == [f"https://{place}" for place in admitted]
    assert (await search(exclude_domains=[domain])).urls == rest
    assert (await search(f"-site:{domain} x")).urls == rest


@pytest.mark.parametrize(
    ("query", "start", "end", "admitted"),
    [
        ("x", "2026-03-05", "2026/03/05", DAYS[3:4]),
        ("x", "2026-03-05T23:30:00-08:00", "2026-03-31T00:00:00.000Z", DAYS[3:5]),
        ("x", "2026-03", "2026-3", DAYS[3:5]),
        ("x", None, "2026-02", DAYS[:3]),
        ("x", 2026, "2026", DAYS[1:6]),
        ("x after:2026-03-05 before:2026-03-31", None, None, DAYS[3:5]),
        ("x after:2025 before:2027", None, None, DAYS[1:6]),
        ("x after:2026-03", "2026", "2026", DAYS[3:6]),
        ('"after:2026" before:hover', None, None, DAYS),
    ],
)
async def test_dates_are_inclusive_and_a_bare_year_in_an_operator_is_excluded(exa, query, start, end, admitted):
    exa.rows = [{"url": f"https://a.test/{day}", "publishedDate": day} for day in DAYS]
    found = await search(query, start_published_date=start, end_published_date=end)
    assert [each["published"] for each in found.data["results"]] == admitted


async def test_a_provider_that_ignores_filters_is_corrected_and_the_notes_say_so(deepseek):
    deepseek.rows = [
        {"url": "https://nota.test/", "date": "2026-03-05T00:00:00Z"},
        {"url": "https://a.test/old", "date": "2020-01-01T00:00:00Z"},
        {"url": "https://a.test/undated"},
    ]
    filters = {"include_domains": ["a.test"], "start_published_date": "2026-03-01"}
    found = (await search(**filters)).data
    assert [(each["url"], each["date_unverified"]) for each in found["results"]] == [("https://a.test/undated", True)]
    assert found["notes"][:2] == [f"the {name} filter removed 1 result (deepseek 1)" for name in ("domain", "date")]
    async with serving() as tools:
        assert "deepseek · date unverified" in (await tools.search(**filters)).text
        assert (await tools.search("x site:b.test")).text.startswith("The filters removed every result")


@pytest.mark.parametrize(
    ("query", "arguments", "terms", "included"),
    [
        ("tides site:a.test OR site:b.test moon", {}, "tides moon", ["a.test", "b.test"]),
        ("(site:a.test OR site:b.test) ebb OR flow", {"include_domains": ["x.b.test"]}, "ebb OR flow", ["x.b.test"]),
        ("x site:a.test/docs", {"include_domains": ["docs.a.test"]}, "x", ["docs.a.test/docs"]),
        ('the "site:a.test" operator', {}, 'the "site:a.test" operator', []),
        ("x NOT (site:a.test OR site:b.test) site:c.test", {}, "x", ["c.test"]),
        ("x -(site:a.test OR site:b.test)", {}, "x", []),
        ("site:a.test", {}, "a.test", ["a.test"]),
    ],
)
async def test_operators_intersect_with_arguments_and_leave_the_terms(exa, query, arguments, terms, included):
    await search(query, **arguments)
    sent = exa.requests[0].json
    assert (sent["query"], [each for each in sent.get("includeDomains", []) if "*" not in each]) == (terms, included)


@pytest.mark.parametrize(
    ("query", "arguments", "complaint"),
    [
        ("x site:a.test", {"include_domains": ["b.test"]}, "no domain in common"),
        ("x -site:a.test", {"include_domains": ["docs.a.test"]}, "rules out all"),
        ("x before:2025-01-01", {"start_published_date": "2026"}, "is reversed; use 2026-03-05"),
        ("x", {"start_published_date": "2026-04", "end_published_date": "2026-03"}, "is reversed"),
        ("x", {"start_published_date": "03/05/2026"}, "start_published_date: '03/05/2026' is ambiguous; use"),
        ("x after:2026-02-30", {}, "is not a date"),
        ("x after:9999", {}, "query:"),
        ("x", {"include_domains": ["a.test OR site:b.test"]}, "include_domains: 'a.test OR site:b.test' is not one"),
        ("x", {"exclude_domains": ['a.test/x" -y']}, "exclude_domains:"),
        ("after:2025", {}, "only filter operators"),
    ],
)
async def test_filters_that_cannot_hold_are_refused_before_anything_is_spent(exa, query, arguments, complaint):
    refusal = await search(query, **arguments)
    assert refusal.is_error
    assert complaint in refusal.text
    assert not exa.requests


HOSTS = st.sampled_from(["a.test", "docs.a.test", "nota.test", "b.test"])
PATHS = st.sampled_from(["", "/x", "/x/y", "/xy", "/a.test"])
DOMAINS = st.lists(st.tuples(HOSTS, PATHS), max_size=2)
DAY = st.none() | st.dates(date(2026, 1, 1), date(2026, 1, 9))


@settings(max_examples=40)
@given(hits=st.lists(st.tuples(HOSTS, PATHS, DAY), max_size=12), included=DOMAINS, excluded=DOMAINS, start=DAY, end=DAY)
def test_exactly_the_hits_that_keep_every_filter_are_returned(exa, hits, included, excluded, start, end):
    def within(url, domains):
        labels, segments = urlsplit(url).hostname.split("."), urlsplit(url).path.split("/")
        return any(
            labels[-len(host.split(".")) :] == host.split(".") and segments[: path.count("/") + 1] == path.split("/")
            for host, path in domains
        )

    days = {f"https://{host}{path}?n={number}": day for number, (host, path, day) in enumerate(hits)}
    exa.rows = [{"url": url, "publishedDate": day and str(day)} for url, day in days.items()]
    query = " ".join(["x", *(f"-site:{host}{path}" for host, path in excluded), f"before:{end}" if end else ""])
    domains = [host + path for host, path in included]
    found = asyncio.run(search(query, include_domains=domains, start_published_date=start and str(start), fresh=True))
    expected = [
        url
        for url, day in days.items()
        if (not included or within(url, included)) and not within(url, excluded)
        if not day or (start or day) <= day <= (end or day)
    ]
    if found.is_error:
        assert found.text.startswith("no page can match")
        assert not any(days[url] for url in expected)
    else:
        assert found.urls == expected


@pytest.mark.parametrize(
    ("field", "values", "start", "end", "admitted"),
    [
        ("date", ["1 year ago", "3 days ago", "vor 3 Tagen"], "2w", None, [1, 2]),
        ("year", [2023, 2024, 2025, 2026, None], "2024-12-31", "2025-01-01", [1, 2, 4]),
    ],
)
async def test_an_age_and_a_papers_year_are_filtered_too(field, values, start, end, admitted):
    with Serper() as serper:
        serper.always = Reply({"organic": [{"link": f"https://a.test/{n}", field: v} for n, v in enumerate(values)]})
        async with serving(output="json", **serper.environment) as tools:
            found = await tools.search("x", start_published_date=start, end_published_date=end)
    assert found.urls == [f"https://a.test/{n}" for n in admitted]
