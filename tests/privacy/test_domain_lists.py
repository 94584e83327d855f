"""The owner's lists of sites, which no argument overrides."""

import pytest

from standins import Reply
from tests.harness import cli, serving

BLOCKED = "is barred by SEARCHWEAVE_BLOCK_DOMAINS"


@pytest.mark.parametrize(
    "url",
    [
        "https://casino.test/",
        "https://WWW.Casino.Test./a",
        "casino.test:8443",
        "https://a.test/private/../private/x",
        "https://a.test/%70rivate",
        "http://0x5d.0xb8.0xd7.0x0e/",
        "https://bücher.test/",
    ],
)
async def test_a_blocked_url_is_refused_before_any_request_however_it_is_spelt(exa, url):
    lists = {"block_domains": "CASINO.test., a.test/private 93.184.215.14,xn--bcher-kva.test"}
    async with serving(**lists, allow_domains="test,93.184.215.14") as tools:
        for refused in (await tools.fetch(url), await tools.fetch(url, provider="exa", fresh=True)):
            assert (refused.is_error, BLOCKED in refused.text, exa.requests) == (True, True, [])
        assert not (await tools.fetch(urls=["https://notcasino.test/", "https://a.test/privately"])).is_error
        assert len(exa.requests) == 2


def test_what_is_not_allowed_is_refused_on_the_command_line_too(exa):
    refused = cli("fetch", "https://b.test/", allow_domains="a.test")
    assert (refused.returncode, exa.requests) == (1, [])
    assert "b.test is barred by SEARCHWEAVE_ALLOW_DOMAINS" in refused.stdout + refused.stderr


async def test_a_search_passes_the_lists_on_without_intranet_names_and_checks_every_result(exa):
    lists = {"allow_domains": "example.org,example.net,wiki.acme.test", "block_domains": "docs.example.net,hr.corp"}
    async with serving(output="json", private_hosts="wiki.acme.test", **lists) as tools:
        await tools.search()
        assert {each.removeprefix("*.") for each in exa.requests[0].json["includeDomains"]} == {
            "example.org",
            "example.net",
        }

        urls = ["https://example.org/a", "https://docs.example.net/b", "https://example.com/c"]
        exa.always = Reply({"results": [{"url": url} for url in urls]})
        assert (await tools.search("neaps")).urls == urls[:1]
        for arguments, setting in [
            ({"include_domains": ["example.com"]}, "ALLOW_DOMAINS"),
            ({"query": "site:docs.example.net tides"}, "BLOCK_DOMAINS"),
        ]:
            assert f"SEARCHWEAVE_{setting} rules out" in (await tools.search(**arguments)).text
    async with serving(block_domains="casino.test,hr.corp") as tools:
        await tools.search()
    assert {each.removeprefix("*.") for each in exa.requests[-1].json["excludeDomains"]} == {"casino.test"}


@pytest.mark.parametrize(("setting", "field"), [("allow", "includeDomains"), ("block", "excludeDomains")])
async def test_a_top_level_domain_is_passed_on_but_not_an_intranets(exa, setting, field):
    async with serving(private_hosts="wiki:8080", **{f"{setting}_domains": "gov,a.test,lan,localhost,wiki"}) as tools:
        await tools.search()
    assert {each.removeprefix("*.") for each in exa.requests[0].json[field]} == {"gov", "a.test"}


@pytest.mark.parametrize("lists", [{"block_domains": "a.test/forum"}, {"allow_domains": "a.test/docs"}])
async def test_a_refusal_does_not_call_a_site_barred_when_only_a_part_is(exa, lists):
    async with serving(**lists) as tools:
        assert "refused: this part of a.test is barred" in (await tools.fetch("https://a.test/forum/1")).text


async def test_a_remote_readers_redirect_to_a_blocked_site_is_neither_shown_nor_kept(exa, deepseek):
    exa.always = Reply({"results": [{"url": "https://casino.test/", "text": "Place your bets. " * 50}]})
    async with serving(block_domains="casino.test") as tools:
        for _ in range(2):
            refused = await tools.fetch("https://short.test/x")
            assert (refused.is_error, BLOCKED in refused.text, "bets" in refused.text) == (True, True, False)
    assert deepseek.requests == []


async def test_what_was_saved_before_a_site_was_blocked_is_refused_too(exa):
    async with serving(max_reply_bytes=1000) as tools:
        (page,) = (await tools.fetch("https://example.com/a", max_chars=100)).cursors
        (other,) = (await tools.fetch("https://example.org/a", max_chars=100)).cursors
        more_results = (await tools.search(count=20)).cursors[-1]
    async with serving(block_domains="example.com") as tools:
        for arguments in (
            {"cursor": page},
            {"cursor": page, "find": "tide"},
            {"cursor": more_results},
            {"url": "https://example.com/a"},
        ):
            assert BLOCKED in (await tools.fetch(**arguments)).text
        assert not (await tools.fetch(cursor=other)).is_error
