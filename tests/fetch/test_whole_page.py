"""What a reader leaves out of a page's content is one free call away."""

import pytest

from tests.harness import cli, serving

URL = "https://a.test/mill"
# The path's last part is the number of paragraphs.
READER = """
    @hookimpl
    def provider():
        return Provider(name="reader")

    @hookimpl
    async def fetch(request):
        years = range(int(request.url.rpartition("/")[2]))
        content = "# Hand mill\\n\\n" + "".join(f"In year {n} the miller took orders for flour.\\n\\n" for n in years)
        menu, footer = "[Home](/) [Miller](/m)\\n\\n", "## Contact\\n\\nOrders by phone: 555 0142.\\n"
        text, at = menu + content + footer, len(menu + content)
        outside = [(at, len(text) + 5), (0, len(menu))]
        full = FullText(text=text, outside=outside, left_out_chars=26, anchors={"phone": text.index("Orders by")})
        url = request.url.replace("/old/", "/mill/")
        return FetchResponse(content=content, anchors={}, full=full, url=url, cost_usd=0)
"""
NOTE = '26 characters outside the main content are left out; view="full" has them'


@pytest.fixture(autouse=True)
def reader(install_plugin):
    install_plugin("reader", READER)


def first_page(reply):
    return reply.data["pages"][0]


async def test_the_default_view_is_lean_and_names_the_full_one():
    async with serving(output="json") as tools:
        lean, full = await tools.fetch(f"{URL}/3"), await tools.fetch(f"{URL}/3", view="full")
    assert ("555" in lean.text, lean.data["notes"]) == (False, [NOTE])
    assert first_page(full)["content"].startswith("[Home](/) [Miller](/m)\n\n" + first_page(lean)["content"])
    assert NOTE not in full.data["notes"]


@pytest.mark.parametrize("view", ["text", "full"])
async def test_the_full_view_of_a_cursor_starts_at_the_top_and_its_own_cursor_reads_on(view):
    async with serving(output="json", reuse_ms=0) as tools:
        whole = first_page(await tools.fetch(f"{URL}/30", view="full"))["content"]
        cursor = first_page(await tools.fetch(f"{URL}/30", max_chars=99))["pagination"]["next_cursor"]
        first = first_page(await tools.fetch(cursor=cursor, view="full", max_chars=99))
        cursor = first["pagination"]["next_cursor"]
        assert first["content"] + await tools.read_on(cursor, view=view, max_chars=500) == whole
        assert "1 outside the main content" in (await tools.fetch(cursor=cursor, find="555")).text


async def test_the_full_view_of_a_reader_with_one_text_is_that_text(exa):
    exa.pages[URL] = text = "Slack water lasts minutes. " * 40
    async with serving(output="json") as tools:
        first = first_page(await tools.fetch(URL, provider="exa", view="full", max_chars=99))
        assert first["content"] + await tools.read_on(first["pagination"]["next_cursor"], view="full") == text


@pytest.mark.parametrize("paragraphs", [3, 400])
@pytest.mark.parametrize(
    "arguments", [{"find": "555 0142"}, {"query": "phone orders"}, {"query": "0142", "view": "full"}]
)
async def test_outside_text_is_found_and_marked_with_a_fragment_that_opens_it(paragraphs, arguments):
    async with serving(output="json") as tools:
        reply = await tools.fetch(f"{URL}/{paragraphs}", **arguments)
        _, mark, outside = first_page(reply)["content"].partition("Outside the main content")
        assert (bool(mark), "555 0142" in outside, reply.data["notes"]) == (True, True, [])
        fragment = outside.splitlines()[0].split()[-1]
        assert "555 0142" in first_page(await tools.fetch(f"{URL}/{paragraphs}{fragment}", max_chars=60))["content"]


async def test_the_content_comes_first():
    async with serving(output="json") as tools:
        found = first_page(await tools.fetch(f"{URL}/2", find="orders"))["content"]
    assert found.startswith('3 matches for "orders", 1 outside the main content\n')
    assert found.index("for flour") < found.index("Outside the main") < found.index("by phone")


async def test_a_phrase_that_runs_out_of_the_content_is_found():
    async with serving() as tools:
        assert "1 match" in (await tools.fetch(f"{URL}/2", find="for flour. Contact")).text


@pytest.mark.parametrize("fragment", ["phone", "contact", ":~:text=by%20phone"])
async def test_a_fragment_opens_outside_a_content_that_would_fit(fragment):
    async with serving(output="json") as tools:
        reply = await tools.fetch(f"{URL}/2#{fragment}")
    assert first_page(reply)["content"].removeprefix("## Contact\n\n") == "Orders by phone: 555 0142.\n"
    assert "is outside the main content" in reply.data["notes"][0]


async def test_where_a_page_led_comes_with_every_piece_and_view():
    async with serving(output="json") as tools:
        cursor = first_page(await tools.fetch("https://a.test/old/400"))["pagination"]["next_cursor"]
        for arguments in ({}, {"view": "full"}, {"find": "year"}):
            assert first_page(await tools.fetch(cursor=cursor, **arguments))["final_url"] == f"{URL}/400"


def test_a_shell_is_told_of_flags_and_a_pages_text_is_left_alone(exa):
    said = "".join(cli("fetch", f"{URL}/400", "--provider", "reader").stdout for _ in range(2))
    assert all(each in said for each in ("Read on: searchweave fetch --cursor c", "--view full has", "--fresh asks"))
    exa.pages[URL] = text = 'Send fresh=true or fetch(cursor="abc").'
    assert text in cli("fetch", URL, "--provider", "exa").stdout
