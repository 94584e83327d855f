"""What a fetch with `site` answers."""

import gzip
import json
import re
import subprocess
import sys

import pytest

from searchweave.client import AsyncClient, Client
from standins import Reply
from tests.harness import cli, serving
from tests.reading.helpers import filler, page, redirect

ANSWER = "Grease the spindle with tallow every fortnight."
UPKEEP = page("Upkeep", f'{filler(60)}<h2 id="spindle">The spindle</h2><p>{ANSWER}</p><h2>Later</h2>{filler(200)}')
QUERY = "how to grease the spindle"


@pytest.fixture
def manual(site):
    """Sixty chapters, and after them the one that answers."""
    chapters = [(f"c{number}.html", f"Chapter {number}") for number in range(60)]
    site.pages = {f"/docs/{href}": page(label, f"<p>Sack {href}</p>") for href, label in chapters}
    site.pages |= {"/docs/": page("Mill", links=[*chapters, ("up.html", "Greasing")]), "/docs/up.html": UPKEEP}
    return site


async def ask(site, query=QUERY, path="/docs/", **arguments):
    async with serving(output="json") as tools:
        return (await tools.fetch(site.url + path, site=True, query=query, **arguments)).data


def listed(data):
    (listing,) = data["pages"]
    return [(url, title) for title, url in re.findall(r"(?m)^\[(.*)\]\((.*)\)$", listing["content"])]


async def test_the_likeliest_page_is_read_first_and_its_passage_can_be_opened_and_read_on(manual):
    async with serving(output="json") as tools:
        data = (await tools.fetch(f"{manual.url}/docs/", site=True, query=QUERY, max_chars=1000)).data
        best = data["pages"][0]
        assert (best["url"], best["title"]) == (f"{manual.url}/docs/up.html#spindle", "Upkeep")
        assert ANSWER in best["content"]
        assert f"read 20 of 62 known pages under {manual.url}/docs/" in data["notes"]
        assert (data["cost_usd"], data["failures"]) == (0, [])
        assert ANSWER in (await tools.fetch(best["url"], max_chars=200)).data["pages"][0]["content"]
        assert "In year 199" in await tools.read_on(best["pagination"]["next_cursor"])


async def test_at_most_five_pages_share_max_chars(manual):
    data = await ask(manual, "sack", max_chars=3000)
    assert 1 < len(data["pages"]) <= 5
    assert sum(len(each["content"]) for each in data["pages"]) <= 3000


async def test_a_miss_is_short_and_no_error(manual):
    async with serving() as tools:
        reply = await tools.fetch(f"{manual.url}/docs/", site=True, query="quantum chromodynamics")
    assert not reply.is_error and len(reply.text) < 1500
    assert "read 20 of 62 known pages" in reply.text and "No passage" in reply.text


async def test_a_chinese_question_finds_its_page(manual):
    manual.pages["/docs/"] = manual.pages["/docs/"].replace("Greasing", "主轴保养")
    manual.pages["/docs/up.html"] = page("保养", "<p>每两周用牛油润滑主轴一次。</p>")
    assert "每两周用牛油" in (await ask(manual, "如何润滑主轴"))["pages"][0]["content"]


async def test_a_name_gives_its_definition_and_ends_the_walk(manual):
    methods = "".join(f'<h3 id="method.{name}">fn {name}(self)</h3><p>It will {name}.</p>' for name in ("turn", "halt"))
    manual.pages["/docs/"] = manual.pages["/docs/"].replace('"up.html">Greasing', '"struct.Wheel.html">Wheel')
    manual.pages["/docs/struct.Wheel.html"] = page("Struct Wheel", filler(100) + methods)
    manual.pages["/docs/c0.html"] = page("Chapter 0", "<p>To halt the wheel, call Wheel::halt and wait.</p>")
    best = (await ask(manual, "Wheel::halt"))["pages"][0]
    assert best["url"].endswith("struct.Wheel.html#method.halt") and "It will halt." in best["content"]
    assert len(manual.requests) <= 12


async def test_a_page_that_lists_the_others_is_read_early(manual):
    manual.pages["/docs/"] = manual.pages["/docs/"].replace('"up.html">Greasing', '"ix.html">Index')
    manual.pages["/docs/ix.html"] = page("Index", '<p>spindle, greasing: <a href="up.html">Part 9</a></p>')
    assert ANSWER in (await ask(manual))["pages"][0]["content"]


def sphinx(site, folders=False):
    index = {
        "docnames": ["index", "api/up"],
        "titles": ["Mill", "Upkeep"],
        "terms": {"greas": 1, "spindl": [1], "mill": [0, 1]},
        "titleterms": {"upkeep": 1},
        "alltitles": {"Upkeep": [[1, None]]},
        "objects": {"mill.Wheel": [[1, 0, 1, "", "halt"]]},
    }
    links = [f"c{number}/" if folders else f"c{number}.html" for number in range(60)]
    site.pages["/docs/"] = page("Mill", links=links, head='<script src="_static/doctools.js?v=1"></script>')
    site.pages["/docs/searchindex.js"] = f"Search.setIndex({json.dumps(index)})"
    return "/docs/api/up/" if folders else "/docs/api/up.html"


def sphinx_with_folders(site):
    return sphinx(site, folders=True)


def mkdocs_above_the_prefix(site):
    script = '<script src="../assets/javascripts/bundle.1a2b.min.js"></script>'
    site.pages["/docs/"] = site.pages["/docs/"].replace("</body>", f"{script}</body>")
    sections = [{"location": "docs/x/#spindle", "title": "Upkeep", "text": f"<p>{ANSWER}</p>"}]
    site.pages["/search/search_index.json"] = Reply({"docs": [*sections, {"location": "blog/", "title": "Spindle"}]})
    return "/docs/x/"


def llms_txt(site):
    site.pages["/llms.txt"] = "\ufeff# Mill\r\n\r\n- [Upkeep](docs/x.html): Greasing the spindle\r\n"
    return "/docs/x.html"


def sitemap(site):
    site.pages["/docs/sitemap.xml"] = f"<urlset><url><loc>\n {site.url}/docs/grease-spindle </loc></url></urlset>"
    return "/docs/grease-spindle"


def packed_sitemap_in_an_index_that_robots_txt_names(site):
    inner = f"<urlset><url><loc><![CDATA[{site.url}/docs/grease]]></loc></url></urlset>"
    maps = "".join(f"<sitemap><loc>{site.url}/{name}.xml.gz</loc></sitemap>" for name in [*"abcdef", "map-docs"])
    site.pages["/robots.txt"] = f"Sitemap: {site.url}/maps.xml"
    site.pages["/maps.xml"] = f"<sitemapindex>{maps}</sitemapindex>"
    site.pages["/map-docs.xml.gz"] = Reply(gzip.compress(inner.encode()))
    return "/docs/grease"


INDEXES = [
    sphinx,
    sphinx_with_folders,
    mkdocs_above_the_prefix,
    llms_txt,
    sitemap,
    packed_sitemap_in_an_index_that_robots_txt_names,
]


@pytest.mark.parametrize("add_index", INDEXES)
async def test_an_index_leads_to_a_page_that_no_link_names(manual, add_index):
    del manual.pages["/docs/up.html"]
    manual.pages[path := add_index(manual)] = UPKEEP
    assert manual.url + path in dict(listed(await ask(manual, "", max_chars=50_000)))
    assert path not in manual.targets and "/docs/c0.html" not in manual.targets
    assert (await ask(manual))["pages"][0]["url"] == f"{manual.url}{path}#spindle"


@pytest.mark.parametrize(
    "broken", ["Search.setIndex({", "Search.setIndex([1])", page("Home"), "(" + "[" * 99_999 + ")"], ids=len
)
async def test_a_broken_index_is_ignored(manual, broken):
    manual.pages["/docs/"] = manual.pages["/docs/"].replace(
        "</head>", '<script src="_static/doctools.js"></script></head>'
    )
    manual.pages |= dict.fromkeys(["/docs/searchindex.js", "/llms.txt", "/sitemap.xml"], broken)
    assert ANSWER in (await ask(manual))["pages"][0]["content"]


async def test_a_listing_has_each_page_once_and_a_cursor(site):
    links = ["a.html#top", ("./a.html", "Gears"), "index.html", "sub", "old.html", "%C3%A9.html", ("é.html", "[x](y)")]
    site.pages = {
        "/docs/": page("Mill", links=links),
        "/docs/a.html": page("Gears", links=[("deep/b.html", "Cogs and pins")]),
        "/docs/sub": redirect("/docs/sub/"),
        "/docs/sub/": page("Sub"),
        "/docs/old.html": redirect("a.html"),
    }
    expected = {
        "": "Mill",
        "a.html": "Gears",
        "sub/": "Sub",
        "%C3%A9.html": r"\[x\](y)",
        "deep/b.html": "Cogs and pins",
    }
    assert listed(data := await ask(site, "")) == [
        (f"{site.url}/docs/{path}", title) for path, title in expected.items()
    ]
    async with serving(output="json") as tools:
        (start,) = (await tools.fetch(f"{site.url}/docs/", site=True, max_chars=100)).data["pages"]
        rest = await tools.read_on(start["pagination"]["next_cursor"])
    assert start["content"].endswith(")\n") and start["content"] + rest == data["pages"][0]["content"]


async def test_a_wall_gives_no_passage_and_is_named(manual):
    manual.pages["/docs/up.html"] = "<title>Just a moment...</title><p>Verify you are human to see the spindle.</p>"
    data = await ask(manual)
    assert "human" not in str(data["pages"])
    assert any("up.html" in note and "bot check" in note for note in data["notes"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["https://b.test/"], "one URL"), (["--find", "x"], "find"), (["--view", "links"], "view")],
)
def test_what_cannot_go_with_site_is_a_usage_error(arguments, named):
    done = cli("fetch", "--site", "https://a.test/", *arguments)
    assert done.returncode == 2 and named in done.stderr


async def test_only_direct_reads_a_site(site, exa):
    async with serving(disable="direct,browser") as tools:
        without = await tools.fetch("https://a.test/", site=True)
    async with serving() as tools:
        another = await tools.fetch(site.url, site=True, provider="exa")
        missing = await tools.fetch(site.url, site=True)
    assert all(each.is_error and "direct" in each.text for each in (without, another, missing))
    assert "HTTP 404" in missing.text and not exa.requests


async def test_the_command_line_and_both_clients_ask_a_site(manual):
    url = f"{manual.url}/docs/"
    assert ANSWER in cli("fetch", "--site", url, "--query", QUERY).stdout
    with Client() as web:
        assert sum(len(each.content) for each in web.fetch(url, site=True, query="the miller").pages) <= 6000
    async with AsyncClient() as web:
        assert ANSWER in (await web.fetch(url, site=True, query=QUERY)).pages[0].content


async def test_an_mcp_client_is_told_of_progress(manual):
    messages = []

    async def note(progress, total, message):
        messages.append(message)

    async with serving() as tools:
        arguments = {"url": f"{manual.url}/docs/", "site": True, "query": QUERY}
        await tools.client.call_tool("fetch", arguments, progress_callback=note)
    assert "read 5 of 62 known pages" in messages


def test_a_plain_search_loads_none_of_this(exa):
    program = "import sys; from searchweave.client import Client; Client().search('tides'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "searchweave.search.run" in loaded and "searchweave.reading" not in loaded and "protego" not in loaded


async def test_a_sitemap_too_large_to_list_still_leads_to_its_last_page(site):
    paths = [*(f"/blog/{number}" for number in range(20_000)), *(f"/docs/{number}" for number in range(10_500))]
    rows = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in [*paths, "/docs/spindle"])
    site.pages = {"/docs/": page("Mill"), "/sitemap.xml": f"<urlset>{rows}</urlset>", "/docs/spindle": UPKEEP}
    data = await ask(site)
    assert ANSWER in data["pages"][0]["content"]
    assert "of 10001 known pages" in data["notes"][0] and "more pages than one call takes in" in data["notes"][1]
