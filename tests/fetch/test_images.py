"""A picture comes only when it is asked for, through every entrance."""

import base64
import io
import json
import subprocess
import sys

import httpx
import pytest
from PIL import Image

from searchweave.client import Client
from standins import Reply, StandIn
from standins.environment import isolated_environment
from standins.pdf import SCAN, pdf, table, text
from standins.processes import HttpServer
from tests.harness import cli, serving, variables

ROWS = [["Quay", "Spring", "Summer", "Autumn"], *([f"Quay {n}", str(100 + n), "", str(900 + n)] for n in range(25))]
ROWS[20][0] = "Marsh"
HINT = 'view="image"'


def png(size):
    Image.new("RGB", size, "red").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


FILES = {
    "/report.pdf": pdf(text("High water"), SCAN + text("Plate 1"), table(ROWS), *[text("Low water\n" * 40)] * 3),
    "/scan.pdf": pdf(SCAN),
    "/page": b"<html><p>The tide turns twice a day.",
    "/landing": b'<html><meta http-equiv="refresh" content="0; url=/report.pdf">',
    **{f"/{width}.png": png((width, 9)) for width in range(1, 7)},
}


@pytest.fixture
def site(monkeypatch):
    def respond(request):
        body = FILES.get(request.path, b"")
        return Reply(body, 200 if body else 404, {"Content-Type": "text/html" if body[:1] == b"<" else "x/y"})

    with StandIn(respond) as listener:
        monkeypatch.setenv("SEARCHWEAVE_DISABLE", "wayback,browser")
        monkeypatch.setenv("SEARCHWEAVE_PRIVATE_HOSTS", f"127.0.0.1:{listener.port}")
        yield listener


def size_of(data):
    return Image.open(io.BytesIO(base64.b64decode(data))).size


async def drawn(tools, *urls, **arguments):
    """The reply's text, and the size of each picture after it."""
    result = await tools.client.call_tool("fetch", {"urls": list(urls), "view": "image", **arguments})
    words, *pictures = result.content
    assert result.is_error == (not pictures)
    return words.text, [size_of(picture.data) for picture in pictures]


async def test_a_page_is_drawn_even_if_its_text_is_kept(site):
    async with serving(max_reply_bytes=1000) as tools:
        await tools.fetch(f"{site.url}/report.pdf")
        first, sizes = await drawn(tools, f"{site.url}/landing")
        second, _ = await drawn(tools, f"{site.url}/report.pdf#zoom=50&page=2")
    assert ("High water" in first, "Plate 1" in first, sizes) == (True, False, [(1176, 1568)])
    assert "Plate 1" in second and "page 2 of 6" in second


async def test_four_pictures_come_in_order_and_a_note_names_the_rest(site):
    urls = [f"{site.url}/{name}.png" for name in (3, "gone", 1, 2, 4, 5, 6)]
    async with serving() as tools:
        words, sizes = await drawn(tools, *urls)
    assert sizes == [(3, 9), (1, 9), (2, 9), (4, 9)]
    assert f"Failed: {urls[1]}" in words and f"2 more URLs: {urls[5]} {urls[6]}" in words


@pytest.mark.parametrize(
    ("path", "arguments", "reason"),
    [
        ("/report.pdf#page=7", {}, "no page 7, only 6 pages"),
        ("/page", {}, "not a PDF or a PNG"),
        ("/1.png", {"provider": "exa"}, "no pictures come from exa"),
        ("/1.png", {"query": "tides"}, "cannot be given with query"),
    ],
)
async def test_what_cannot_be_drawn_fails_in_text(site, exa, path, arguments, reason):
    async with serving() as tools:
        words, sizes = await drawn(tools, site.url + path, **arguments)
    assert (reason in words, sizes, exa.requests) == (True, [], [])


async def test_no_paid_reader_is_asked_and_a_cursor_has_no_picture(exa):
    async with serving() as tools:
        words, _ = await drawn(tools, "https://a.test/report.pdf")
        assert ("no pictures come from exa" in words, exa.requests) == (True, [])
        cursor, *_ = (await tools.fetch("https://a.test/page", max_chars=50)).cursors
        assert "give the URL" in (await drawn(tools, cursor=cursor))[0]


@pytest.mark.parametrize("images", [True, False])
async def test_other_views_offer_the_picture_only_if_pictures_are_on(site, images):
    async with serving(images=images) as tools:
        listing = (await tools.client.list_tools()).model_dump_json()
        replies = [await tools.fetch(site.url + path) for path in ("/report.pdf", "/scan.pdf", "/1.png")]
        words, sizes = await drawn(tools, f"{site.url}/1.png")
        assert ("image" in (await tools.fetch(site.url, view="bogus")).text) == images
    assert [HINT in reply.text for reply in replies] == [images] * 3
    assert "page 2 is mostly a scan" in replies[0].text
    assert ("image" in listing, bool(sizes), "SEARCHWEAVE_IMAGES" not in words) == (images,) * 3


async def test_in_json_mode_a_picture_comes_without_structured_content_and_a_strict_client_takes_it(site):
    async with serving(output="json") as tools:
        result = await tools.client.call_tool("fetch", {"url": f"{site.url}/scan.pdf", "view": "image"})
        assert (await tools.fetch(f"{site.url}/report.pdf")).data["pages"]
    words, picture = result.content
    assert (result.structured_content, picture.mime_type) == (None, "image/png")
    assert "image" not in json.loads(words.text)["pages"][0]


def test_the_command_saves_the_picture_or_gives_it_as_json(site, tmp_path):
    fetch, file = ["fetch", f"{site.url}/5.png", "--view", "image"], tmp_path / "plate.png"
    saved, (page,) = cli(*fetch, "--save", str(file)), json.loads(cli(*fetch, "--json").stdout)["pages"]
    assert page["image"] == {"mime_type": "image/png", "data": base64.b64encode(file.read_bytes()).decode()}
    assert (saved.returncode, page["image"]["data"] in saved.stdout) == (0, False)
    assert "--save FILE" in cli(*fetch).stderr


@pytest.mark.parametrize(
    ("more", "name", "reason"),
    [
        ([], "plate.png", "needs --view image"),
        (["--view=image", "a.test/b.png"], "plate.png", "one URL"),
        (["--view=image"], "missing/plate.png", "could not be written"),
    ],
)
def test_the_command_says_why_nothing_was_saved(site, tmp_path, more, name, reason):
    done = cli("fetch", f"{site.url}/5.png", *more, "--save", str(tmp_path / name))
    assert (done.returncode > 0, reason in done.stderr, (tmp_path / name).exists()) == (True, True, False)


def test_python_has_the_picture_only_in_its_view(site):
    with Client() as client:
        (page,) = client.fetch(f"{site.url}/report.pdf#page=2", view="image").pages
        (plain,) = client.fetch(f"{site.url}/report.pdf").pages
    assert (page.image.mime_type, size_of(page.image.data)) == ("image/png", (1176, 1568))
    assert (plain.image, "image" in plain.model_dump()) == (None, False)


def test_the_json_route_has_the_picture(site, tmp_path):
    settings = variables({"disable": "wayback,browser", "private_hosts": f"127.0.0.1:{site.port}"})
    with HttpServer(isolated_environment(tmp_path) | settings) as server:
        asked = {"url": f"{site.url}/5.png", "view": "image"}
        reply = httpx.post(server.url.replace("/mcp", "/v1/fetch"), json=asked, timeout=30)
    assert size_of(reply.json()["pages"][0]["image"]["data"]) == (5, 9)


def test_the_callers_process_loads_no_pdf_or_picture_code(site):
    program = "import sys; from searchweave.client import Client; Client().fetch(sys.argv[1], view='image')"
    program += "; print({'PIL', 'pypdfium2'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", program, f"{site.url}/scan.pdf"], capture_output=True, text=True)
    assert done.stdout == "set()\n"


@pytest.mark.parametrize("argument", ["find", "query"])
async def test_a_row_of_a_pdfs_table_comes_under_its_header(site, argument):
    async with serving() as tools:
        reply = await tools.fetch(f"{site.url}/report.pdf", max_chars=400, **{argument: "Marsh"})
    assert reply.text.index("| Quay | Spring | Summer | Autumn |") < reply.text.index("| Marsh | 119 |  | 919 |")
    assert "| Quay 3 |" not in reply.text
