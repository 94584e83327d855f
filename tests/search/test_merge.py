"""One list from several."""

import pytest

from searchweave import Hit
from searchweave.search.merge import merge
from standins import Reply
from standins.exa import error
from tests.harness import NOON, serving


def rows(*names):
    return [{"url": name if "//" in name else f"https://{name}.test/"} for name in names]


async def merged(**settings):
    arguments = settings.pop("arguments", {})
    async with serving(output="json", **settings) as tools:
        return [url.removeprefix("https://").removesuffix(".test/") for url in (await tools.search(**arguments)).urls]


SAME = [
    ("https://a.test/p", "http://WWW.a.test:80/p/"),
    ("https://en.wiki.test/p", "https://en.m.wiki.test/p"),
    ("https://a.test/news/p", "https://amp.a.test/news/p/amp/"),
    ("https://a.test/p.html", "https://a.test/amp/p.amp.html?outputType=amp"),
    ("https://a.test/p?x=1&y=2", "https://a.test//p/?y=2&utm_source=n&x=1&fbclid=z&srsltid=q#part"),
    ("https://a.test/caf%C3%A9?q=a+b", "https://a.test/café?q=a%20b"),
    ("https://bücher.test/", "https://xn--bcher-kva.test/index.html"),
    ("https://a.test/p", "https://a.test/p?ref=newsletter"),
    ("https://arxiv.org/abs/2401.01234", "https://arxiv.org/pdf/2401.01234v2.pdf"),
]
DIFFERENT = [
    ("https://a.test/watch?v=A", "https://a.test/watch?v=B"),
    ("https://a.test/Page", "https://a.test/page"),
    ("https://a.test/#/a", "https://a.test/#/b"),
    ("https://a.test/#!a", "https://a.test/#!b"),
    ("https://github.com/o/r?ref=main", "https://github.com/o/r?ref=dev"),
    ("https://a.test/api/v4/files/x?ref=main", "https://a.test/api/v4/files/x?ref=dev"),
    ("https://github.com/ampproject/amp", "https://github.com/ampproject"),
    ("https://a.test/?from=en&source=1", "https://a.test/?from=de&source=2"),
    ("https://a.test/?share_id=1", "https://a.test/?share_id=2"),
    ("https://a.test/?id=1&id=2", "https://a.test/?id=1"),
    ("https://a.test/a%2Fb", "https://a.test/a/b"),
    ("https://a.test/%D6%D0", "https://a.test/%B9%FA"),
    ("https://a.test:8443/", "https://a.test/"),
    ("https://amp.dev/", "https://m.dev/"),
]


@pytest.mark.parametrize("pair", SAME + DIFFERENT)
async def test_spellings_of_one_page_merge_and_different_pages_do_not(exa, deepseek, pair):
    exa.rows, deepseek.rows = rows(pair[0]), rows(pair[1])
    async with serving(output="json") as tools:
        urls = (await tools.search()).urls
    assert set(urls) <= set(pair)
    assert len(urls) == (1 if pair in SAME else 2)


async def test_shared_pages_lead_and_then_the_lists_alternate(exa, deepseek):
    exa.rows, deepseek.rows = rows("a", "b", "shared"), rows("x", "y", "shared")
    exa.delay = 0.05  # Who answers first makes no difference.
    assert await merged() == ["shared", "a", "x", "b", "y"]
    assert await merged(DEEPSEEK_WEIGHT=2) == ["shared", "x", "y", "a", "b"]
    assert await merged(arguments={"count": 2}) == ["shared", "a"]
    assert await merged(merge_order="provider", arguments={"count": 2}) == ["a", "b", "shared", "x", "y"]
    assert await merged(MERGE_DEDUPE="FALSE", arguments={"count": 2}) == ["a", "b", "shared", "x", "y", "shared"]


async def test_a_provider_has_one_vote_for_a_page_that_it_repeats(deepseek):
    deepseek.rows = rows("first", "https://b.test/#1", "https://b.test/#2", "third")
    async with serving(output="json") as tools:
        results = (await tools.search()).data["results"]
    assert [each["ranks"] for each in results] == [{"deepseek": 1}, {"deepseek": 2}, {"deepseek": 3}]
    assert results[0]["url"] == "https://first.test/"


async def test_an_entry_fills_its_gaps_and_shares_its_room_with_another_wording(exa, deepseek):
    exa.rows = [{"url": "https://a.test/", "title": "Tides", "author": "Harbour Office", "highlights": ["Short."]}]
    deepseek.rows = [
        {"url": "http://a.test/#1", "title": "Tides explained", "snippet": "Worded otherwise.", "site_name": "A"}
        | {"summary": "## Heading\n...\n[Long](https://a.test/x) " + "summary " * 200, "date": "2026-03-04T16:00:00Z"}
    ]
    async with serving(now=lambda: NOON) as tools:
        lines = (await tools.search()).text.splitlines()
    assert lines[:5] == [
        '1 result for "tides" from exa + deepseek (1 found by both). Today is 2026-12-25.',
        "",
        "1. Tides explained",
        "   https://a.test/",
        "   exa, deepseek · 2026-03-05 · A · Harbour Office",
    ]
    assert lines[5].startswith("   Heading … Long summary")
    assert 370 < len(lines[5].strip()) <= 390
    assert lines[6:] == ["   exa: Short.", "", "Cost: $0.00775"]
    async with serving(output="json") as tools:
        (result,) = (await tools.search()).data["results"]
    assert result["snippets"] == {"exa": "Short.", "deepseek": "Worded otherwise."}
    assert (result["snippet"], result["summary"]) == ("Worded otherwise.", deepseek.rows[0]["summary"])


async def test_real_page_text_beats_a_longer_wall_and_a_wall_alone_is_flagged(exa, deepseek):
    exa.rows = [{"url": url, "text": "Just a moment... " * 5} for url in ("https://a.test/", "https://b.test/")]
    deepseek.rows = [{"url": "https://a.test/", "content": "High water 06:40."}]
    async with serving(output="json") as tools:
        found = (await tools.search(need_content=True)).data
    assert found["results"][0]["content"] == "High water 06:40."
    assert found["notes"] == ["warning: the page text of result 2 looks like a bot check; fetch may do better"]


async def test_odd_side_fields_do_not_spoil_a_reply(exa, deepseek):
    row = '{"url": "https://a.test/", "title": 1984, "highlights": "One.\\ud83d", "rerank_score": NaN}'
    exa.always = deepseek.always = Reply(f'{{"results": [{row}], "notices": true, "costDollars": {{"total": 1e999}}}}')
    async with serving(output="json") as tools:
        found = await tools.search()
    (result,) = found.data["results"]
    assert (result["title"], result["snippet"], result["sources"]) == ("1984", "One.\ufffd", ["exa", "deepseek"])
    assert "NaN" not in found.text


async def test_a_reply_that_breaks_off_was_paid_for(exa):
    async def half():
        yield b'{"results": ['
        raise ConnectionResetError

    exa.respond = lambda request: Reply(half())
    async with serving(output="json") as tools:
        assert (await tools.search(type="deep")).data["cost_usd"] == 0.012
    assert len(exa.requests) == 1


async def test_a_refused_key_is_an_error_only_when_nobody_else_answers(exa, deepseek):
    async with serving(store="memory", EXA_API_KEY="wrong", DEEPSEEK_API_KEY="wrong-abcd") as tools:
        failed = await tools.search()
    assert failed.is_error
    assert all(f"check {name}_API_KEY" in failed.text for name in ("EXA", "DEEPSEEK"))
    assert "abcd" not in failed.text
    async with serving(EXA_API_KEY="wrong") as tools:
        partial = await tools.search()
    assert not partial.is_error
    assert partial.text.startswith("8 results")
    assert "- exa failed: HTTP 401" in partial.text


async def test_an_outage_never_reads_as_no_results(exa, deepseek):
    exa.rows = deepseek.rows = []
    async with serving(reuse_ms=0) as tools:
        honest = await tools.search()
        exa.always = error(400, "INVALID_REQUEST", "These options conflict.")
        partial = await tools.search()
        deepseek.always = Reply("<html>Maintenance</html>")
        outage = await tools.search()
    assert [reply.is_error for reply in (honest, partial, outage)] == [False, False, True]
    assert ["no results" in reply.text.lower() for reply in (honest, partial, outage)] == [True, False, False]
    assert "These options conflict." in partial.text


async def test_a_redirect_from_an_api_is_not_followed_with_the_key(exa, deepseek):
    exa.always = Reply(status=307, headers={"Location": f"{deepseek.url}/search"})
    async with serving() as tools:
        assert "check EXA_BASE_URL" in (await tools.search(provider="exa")).text
    assert not deepseek.requests


def test_a_page_that_two_found_last_beats_one_that_one_found_first():
    """Fusion alone would rank them the other way round."""
    shared = Hit(url="https://shared.test/")
    lists = {name: [*(Hit(url=f"https://{name}.test/{rank}") for rank in range(99)), shared] for name in "ab"}
    assert merge(lists, {"a": 1, "b": 1})[0].url == shared.url
