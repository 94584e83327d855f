"""Where a fetch with `site` goes, and how it treats the site."""

import asyncio
import time
from itertools import pairwise

import pytest

from standins import Reply
from tests.harness import serving
from tests.reading.helpers import page, redirect

LISTS = {"/robots.txt", "/llms.txt", "/sitemap.xml"}


async def ask(url, tools=None, **arguments):
    if tools:
        return await tools.fetch(url, site=True, query="miller", **arguments)
    async with serving() as tools:
        return await ask(url, tools, **arguments)


def pages_asked(site):
    return {target for target in site.targets if not target.endswith(tuple(LISTS))}


def with_chapters(site, count, folder="/docs/"):
    site.pages |= {f"{folder}{number}": page(f"Chapter {number}") for number in range(count)}
    site.pages[folder] = page("Mill", links=map(str, range(count)))
    return site.url + folder


async def test_nothing_outside_the_prefix_is_requested(site, other_site):
    outside = [
        "/docs/v10/a",
        "/docs/v1-old/a",
        "../a",
        "v1/../a",
        "v1/%2e%2E/a",
        "v1/..%2fa",
        f"{other_site.url}/docs/v1/a",
    ]
    files = ["v1/a.png", "v1/a.tar.gz", "v1/a.js", "v1/_sources/a.txt", "v1/src/a.rs.html", "v1/a?sort=1"]
    site.pages = {
        "/start": redirect("/docs/v1"),
        "/docs/v1": page("Mill", links=["v1/in", "v1/moved", "v1/refresh", "v1/away", *outside, *files]),
        "/docs/v1/in": page("In"),
        "/docs/v1/moved": redirect("/admin"),
        "/docs/v1/away": redirect(f"{other_site.url}/docs/v1/a"),
        "/docs/v1/refresh": '<meta http-equiv="refresh" content="0; url=/admin">',
        "/robots.txt": f"Sitemap: {other_site.url}/sitemap.xml",
        "/llms.txt": f"- [Miller](/admin)\n- [Miller]({site.url}/docs/v1/../../admin)",
        "/sitemap.xml": redirect(f"{other_site.url}/sitemap.xml"),
    }
    assert f"known pages under {site.url}/docs/v1/" in (await ask(f"{site.url}/start")).text
    assert pages_asked(site) == {
        "/start",
        "/docs/v1",
        *(f"/docs/v1/{each}" for each in ("in", "moved", "refresh", "away")),
    }
    assert not other_site.requests


@pytest.mark.parametrize("path", ["/docs/a.html", "/docs/a"])
async def test_a_page_stands_for_its_folder(site, path):
    site.pages[path] = page("Mill", links=["b.html", "/other.html"])
    assert f"of 2 known pages under {site.url}/docs/" in (await ask(site.url + path)).text


async def test_a_query_string_must_have_the_first_pages_parameters(site):
    site.pages["/doku.php?id=start"] = page(
        "Mill", links=["?id=upkeep", "?id=upkeep&do=delete", "?do=logout", "?id=a&do"]
    )
    await ask(f"{site.url}/doku.php?id=start")
    assert pages_asked(site) == {"/doku.php?id=start", "/doku.php?id=upkeep"}


async def test_a_first_page_that_the_guard_refuses_fails_the_call(site, other_site):
    site.pages["/"] = redirect(other_site.url)
    async with serving(private_hosts=site.host) as tools:
        replies = [await ask(url, tools) for url in (other_site.url, site.url)]
    assert all(reply.is_error and "refused" in reply.text for reply in replies) and not other_site.requests


async def test_robots_txt_binds_links_indexes_and_redirects_but_not_the_named_page(site):
    rules = "Disallow: /docs/start\nDisallow: /*.txt$\nDisallow: /docs/a/\nAllow: /docs/a/open"
    site.pages = {
        "/robots.txt": f"\ufeffUser-agent: searchweave\n{rules}\n\nUser-agent: *\nDisallow: /",
        "/docs/start": page("Mill", links=["a/shut", "a/open", "moved"]),
        "/docs/moved": redirect("a/hidden"),
    }
    assert "robots.txt bars 1 known page" in (await ask(f"{site.url}/docs/start")).text
    assert pages_asked(site) == {"/docs/start", "/docs/a/open", "/docs/moved"} and "/llms.txt" not in site.targets


@pytest.mark.parametrize(
    "robots", ["User-agent: *\nDisallow: /", "User-agent: *\nCrawl-delay: 60", Reply(status=500), Reply(status=503)]
)
async def test_a_closed_site_gives_only_the_named_page(site, robots):
    site.pages["/robots.txt"] = robots
    reply = await ask(with_chapters(site, 3))
    assert site.targets == ["/docs/", "/robots.txt"]
    assert "robots" in reply.text and "dressed the stones" in reply.text


async def test_a_crawl_delay_is_kept_from_robots_txt_on(site):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.2"
    await ask(with_chapters(site, 3, "/"))
    assert len(site.times) == 7 and min(later - earlier for earlier, later in pairwise(site.times[1:])) > 0.15


async def test_an_endless_site_of_redirects_gets_thirty_requests(site):
    def respond(request):
        if request.path.endswith("x"):
            return redirect(f"{request.path}/")
        return Reply(page(request.path, links=[f"{each}x" for each in range(9)]), headers={"Content-Type": "text/html"})

    site.respond = respond
    assert not (await ask(f"{site.url}/docs/")).is_error
    assert len(site.requests) == 30


async def test_calls_to_one_host_share_four_requests_at_once(site):
    site.delay = 0.05
    async with serving() as tools:
        await asyncio.gather(*(ask(with_chapters(site, 8, f"/{folder}/"), tools) for folder in "abc"))
    assert site.most_at_once == 4 and len(pages_asked(site)) == 27


@pytest.mark.parametrize(("status", "headers", "pause_s"), [(429, {"Retry-After": "600"}, 600), (503, {}, 60)])
async def test_a_busy_site_ends_the_walk_and_is_left_alone(site, status, headers, pause_s):
    url, skipped_s = with_chapters(site, 12), 0
    site.pages["/docs/1"] = Reply(status=status, headers=headers)
    async with serving(now=lambda: time.time() + skipped_s) as tools:
        reply = await ask(url, tools)
        assert f"HTTP {status}" in reply.text and "dressed the stones" in reply.text and len(pages_asked(site)) <= 5
        site.requests.clear()
        skipped_s = pause_s - 10
        assert "paused" in (await ask(url, tools, fresh=True)).text and not site.requests
        skipped_s, site.pages["/docs/1"] = pause_s + 1, page("Chapter 1")
        assert "read 13 of 13" in (await ask(url, tools)).text


async def test_a_page_that_hangs_costs_only_itself(site):
    url = with_chapters(site, 3)
    await ask(url)
    site.pages["/docs/1"] = Reply(delay=60)
    async with serving(request_timeout_ms=2000) as tools:
        reply = await ask(url, tools, fresh=True)
    assert "read 3 of 4" in reply.text and "/docs/1 (timed out" in reply.text


async def test_a_repeat_makes_no_request_unless_it_is_fresh(site):
    url = with_chapters(site, 40)
    del site.pages["/docs/2"]
    await ask(url)
    first = len(site.requests)
    assert "reused" in (await ask(url)).text and len(site.requests) == first
    await ask(url, fresh=True)
    assert len(site.requests) == 2 * first


async def test_a_page_that_forbids_storing_is_asked_for_again(site):
    site.pages["/"] = Reply(page("Mill"), headers={"Content-Type": "text/html", "Cache-Control": "no-store"})
    await ask(site.url), await ask(site.url)
    assert site.targets.count("/") == 2


async def test_a_cancelled_call_stops_its_requests_and_frees_their_places(site):
    url = with_chapters(site, 12)
    site.pages |= {f"/docs/{number}": Reply(delay=60) for number in range(4)}
    async with serving() as tools:
        call = asyncio.create_task(ask(url, tools))
        while len(pages_asked(site)) < 5 and not call.done():
            await asyncio.sleep(0.01)
        call.cancel()
        assert "read 3 of 3" in (await ask(with_chapters(site, 2, "/other/"), tools)).text
    assert len([each for each in pages_asked(site) if each.startswith("/docs/")]) == 5


async def test_the_domain_lists_bar_a_first_page_and_any_link(site):
    url = with_chapters(site, 3)
    site.pages["/docs/0"] = redirect("/docs/1")
    async with serving(block_domains="127.0.0.1/docs/1") as tools:
        barred, listing = await ask(f"{url}1", tools), await tools.fetch(url, site=True)
    assert barred.is_error and "BLOCK_DOMAINS" in barred.text
    assert "/docs/2" in listing.text and "/docs/1" not in listing.text and "/docs/1" not in site.targets
