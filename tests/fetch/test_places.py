"""Going to a place in a page through the tool, without paying twice."""

import json

import pytest

from standins import Reply, StandIn
from tests.harness import cli, serving

URL = "https://a.test/manual"
SECTIONS = "".join(f"## Part {n}\n\n{'Slack water lasts minutes. ' * 20}Mark {n}. [On](/{n})\n\n" for n in range(60))
MANUAL = f"# Manual\n\n{SECTIONS}"
NOTING = """
    @hookimpl
    def provider():
        return Provider(name="archive")

    @hookimpl
    async def fetch(request):
        return FetchResponse(content="# Old\\n\\nAn old page that needs a cursor. " * 90, notes=["as of 2019"])
"""
SEARCHING = """
    @hookimpl
    def provider():
        return Provider(name="papers")

    @hookimpl
    async def search(request):
        texts = {"whole": "The whole paper.", "cut": "The abstract.", "wall": "Just a moment..."}
        hits = [Hit(url=f"https://a.test/{name}", content=texts[name], truncated=name == "cut") for name in texts]
        return SearchResponse(hits=hits)
"""


@pytest.fixture(autouse=True)
def manual(exa):
    exa.pages[URL] = MANUAL


def first_page(reply):
    return reply.data["pages"][0]


async def test_fragments_share_one_paid_fetch_and_the_cursor_reads_on_from_there(exa):
    async with serving(output="json") as tools:
        read = (await tools.fetch(urls=[f"{URL}#part-7", f"{URL}#part-40"], max_chars=300)).data
        again = first_page(await tools.fetch(f"{URL}#:~:text=Mark%2050"))
        for page, heading in zip(read["pages"], ("## Part 7\n", "## Part 40\n"), strict=True):
            rest = await tools.read_on(page["pagination"]["next_cursor"], max_chars=20_000)
            assert page["content"] + rest == MANUAL[MANUAL.index(heading) :] == MANUAL[page["pagination"]["offset"] :]
    assert again["content"].startswith("Mark 50")
    assert ([request.json["urls"] for request in exa.requests], read["cost_usd"]) == ([[URL]], 0.001)


async def test_a_text_reply_says_where_it_starts(exa):
    async with serving() as tools:
        start = MANUAL.index("## Part 7") + 1
        assert f"Starts at #part-7. Characters {start:,}-" in (await tools.fetch(f"{URL}#part-7")).text


@pytest.mark.parametrize("route", ["#/guide", "#!guide"])
async def test_a_route_is_sent_and_a_fragment_after_it_is_not(exa, route):
    exa.pages[URL + route] = MANUAL
    async with serving(output="json") as tools:
        assert first_page(await tools.fetch(f"{URL}{route}#part-9"))["content"].startswith("## Part 9")
    assert exa.requests[0].json["urls"] == [URL + route]


async def test_a_cursor_searches_its_whole_page_for_free_even_from_a_view_of_it(exa):
    async with serving(output="json", reuse_ms=0) as tools:
        at_the_end = first_page(await tools.fetch(f"{URL}#part-58", max_chars=100))["pagination"]["next_cursor"]
        links = first_page(await tools.fetch(cursor=at_the_end, view="links", max_chars=200))
        rest = await tools.read_on(in_links := links["pagination"]["next_cursor"], max_chars=333)
        assert (links["content"] + rest).splitlines() == [f"[On](https://a.test/{n})" for n in range(60)]
        assert links["content"].endswith(")\n")
        for cursor in (at_the_end, in_links):
            assert "Manual > Part 3 #part-3" in first_page(await tools.fetch(cursor=cursor, find="mark 3."))["content"]
            passages = await tools.fetch(cursor=cursor, query="mark 12", max_chars=700)
            assert first_page(passages)["content"].startswith("[…] Manual > Part 12 #part-12")
            assert passages.data["cost_usd"] == 0
    assert len(exa.requests) == 1


async def test_a_query_on_a_views_cursor_reads_on_from_the_top_of_the_page():
    async with serving(output="json") as tools:
        in_links = first_page(await tools.fetch(URL, view="links", max_chars=200))["pagination"]["next_cursor"]
        onward = first_page(await tools.fetch(cursor=in_links, query="mark 12"))["pagination"]["next_cursor"]
        assert await tools.read_on(onward, max_chars=20_000) == MANUAL


async def test_a_pages_own_notes_come_with_every_piece(install_plugin):
    install_plugin("archive", NOTING)
    async with serving(output="json") as tools:
        cursor = first_page(await tools.fetch(URL, provider="archive", max_chars=50))["pagination"]["next_cursor"]
        for arguments in ({}, {"find": "old"}, {"view": "outline"}):
            assert (await tools.fetch(cursor=cursor, **arguments)).data["notes"] == ["archive: as of 2019"]


async def test_page_text_from_a_search_is_not_bought_again(exa):
    async with serving(output="json") as tools:
        result = (await tools.search(need_content=True)).data["results"][0]
        read = await tools.fetch(f"{result['url']}#springs-and-neaps", max_chars=100)
        assert (first_page(read)["content"][:20], read.data["cost_usd"]) == ("## Springs and neaps", 0)
        assert len(exa.requests) == 1
        assert (await tools.fetch(result["url"], fresh=True)).data["cost_usd"] == 0.001


async def test_only_a_whole_and_real_text_from_a_search_is_reused(exa, install_plugin):
    install_plugin("papers", SEARCHING)
    async with serving(output="json") as tools:
        await tools.search(need_content=True, provider="papers")
        read = await tools.fetch(urls=[f"https://a.test/{name}" for name in ("whole", "cut", "wall")])
        assert first_page(await tools.fetch("https://a.test/whole", provider="exa"))["provider"] == "exa"
    assert [page["provider"] for page in read.data["pages"]] == ["papers", "exa", "exa"]


@pytest.mark.parametrize(
    "arguments", [{"view": "outline", "query": "a"}, {"view": "links", "query": "a"}, {"find": "a", "query": "b"}]
)
async def test_two_views_at_once_are_refused_before_anything_is_spent(exa, arguments):
    async with serving() as tools:
        refusal = await tools.fetch(URL, **arguments)
    assert (refusal.is_error, refusal.text.count("\n"), exa.requests) == (True, 0, [])
    assert all(name in refusal.text for name in arguments)


@pytest.mark.parametrize("argument", ["query", "find", "prompt"])
async def test_null_is_a_word(exa, argument):
    exa.pages[URL] = MANUAL + "A reading may be null."
    async with serving() as tools:
        assert "may be null" in (await tools.fetch(URL, **{argument: "null"})).text


def test_the_views_are_flags_and_no_match_is_no_error(exa):
    assert "## Part 2 (" in cli("fetch", URL, "--view", "outline").stdout
    done = cli("fetch", URL, "--find", "zebra", "--json")
    assert (done.returncode, json.loads(done.stdout)["pages"][0]["content"][:20]) == (0, 'No match for "zebra"')


async def test_anchors_and_navigation_from_direct_survive_in_a_cursor():
    rows = "".join(f"<p>Reading {n} was <b id='r{n}'>taken at {n} o'clock</b>, on a calm day.</p>" for n in range(400))
    html = f"<nav><a href='/next'>Next</a></nav><main><h1 id='log'>Harbour log</h1>{rows}</main>"
    with StandIn(lambda request: Reply(html, headers={"Content-Type": "text/html"})) as site:
        async with serving(output="json", disable="browser", private_hosts=f"127.0.0.1:{site.port}") as tools:
            read = await tools.fetch(f"{site.url}/#r300", max_chars=100)
            cursor = first_page(read)["pagination"]["next_cursor"]
            assert f"[Next]({site.url}/next)" in first_page(await tools.fetch(cursor=cursor, view="links"))["content"]
            assert first_page(await tools.fetch(cursor=cursor, view="outline"))["content"].endswith(" #log\n")
    assert "taken at 300" in first_page(read)["content"][:20]
    assert read.data["notes"] == []


@pytest.mark.parametrize("name", ["api.yaml", "api-docs"])
async def test_a_pointer_opens_at_its_key_in_a_file_served_as_plain_text(name):
    text = "definitions:\n" + "".join(f"  Sack{n}:\n    type: object\n" for n in range(400))
    with StandIn(lambda request: Reply(text, headers={"Content-Type": "text/plain"})) as site:
        async with serving(output="json", disable="browser", private_hosts=f"127.0.0.1:{site.port}") as tools:
            read = await tools.fetch(f"{site.url}/{name}#/definitions/Sack200")
    assert (first_page(read)["content"][:11], read.data["notes"]) == ("  Sack200:\n", [])


async def test_a_text_reply_shows_each_piece_of_a_table_under_its_header(exa):
    header = "| Mill | Built |\n|---|---|\n"
    exa.pages[URL] = header + "".join(f"| mill{n} | {1500 + n} |\n" for n in range(99))
    async with serving() as tools:
        second = await tools.fetch(cursor=(await tools.fetch(URL, max_chars=70)).cursors[0], max_chars=45)
    assert f">>>\n{header}| mill2 | 1502 |\n| mill3 | 1503 |\n\n<<<end" in second.text
