"""Which readers are asked for a page, and what each is told."""

import asyncio
import json

import pytest

from tests.harness import in_virtual_time, serving

READER = """
    import asyncio, json

    @hookimpl
    def provider():
        return Provider(name={name!r}, {declared})

    @hookimpl
    def estimate():
        return Estimate(cost_usd=0, timeout_s=40)

    @hookimpl
    async def fetch(request):
        path = request.url.rpartition("/")[2]
        if {name!r} == "plain" and path == "hung":
            await asyncio.sleep(3600)
        if {name!r} == "plain" and path == "needs_scripts":
            return FetchResponse(content="...", obstacle=path)
        if {name!r} == "plain" and path in ("gone", "bot_check"):
            raise ProviderError("unreadable", "HTTP error", obstacle=path)
        return FetchResponse(content=json.dumps([request.earlier_failures, request.private_hosts]))
"""
READERS = {
    "plain": "priority=1",
    "renderer": "priority=2, local=True, overcomes=['needs_scripts']",
    "archive": "priority=3, opt_in=True, overcomes=['gone']",
}


@pytest.fixture(autouse=True)
def readers(install_plugin):
    for name, declared in READERS.items():
        install_plugin(name, READER.format(name=name, declared=declared))


async def read(path, arguments=None, **settings):
    async with serving(output="json", store="memory", private_hosts="wiki.example.org", **settings) as tools:
        return (await tools.fetch(f"https://a.test/{path}", **(arguments or {}))).data


@pytest.mark.parametrize(
    ("path", "arguments", "order", "reader"),
    [
        ("page", {}, "", "plain"),
        ("needs_scripts", {}, "", "renderer"),
        ("bot_check", {}, "", None),
        ("bot_check", {}, "plain,renderer", None),
        ("page", {}, "renderer", "renderer"),
        ("page", {"provider": "renderer"}, "", "renderer"),
        ("gone", {}, "", None),
        ("gone", {}, "plain,archive", "archive"),
        ("page", {"provider": "archive"}, "", "archive"),
    ],
)
async def test_a_special_reader_runs_only_for_its_obstacle_or_when_named(path, arguments, order, reader):
    pages = (await read(path, arguments, fetch_provider_order=order))["pages"]
    assert [page["provider"] for page in pages] == ([reader] if reader else [])


async def test_a_reader_is_told_of_earlier_failures_and_only_a_local_one_of_private_hosts():
    told = [json.loads((await read(path))["pages"][0]["content"]) for path in ("needs_scripts", "page")]
    assert told == [[{"plain": "needs_scripts"}, ["wiki.example.org"]], [{}, []]]


async def test_a_failure_suggests_only_a_reader_that_could_help():
    gone, blocked = [(await read(path))["failures"][0]["message"] for path in ("gone", "bot_check")]
    assert (gone, blocked) == ('HTTP error; provider="archive" may be able to read it', "HTTP error")


async def test_a_shell_comes_with_a_warning_if_nobody_has_better():
    shell = await read("needs_scripts", disable="direct,browser,renderer")
    assert shell["pages"][0]["content"] == "..."
    assert shell["notes"][0].startswith("warning: the text looks like a shell that needs JavaScript")


@pytest.mark.parametrize(("path", "view"), [("page", "links"), ("manual.pdf#page=3", "text")])
async def test_a_local_reader_goes_first_for_what_only_it_can_give(install_plugin, path, view):
    install_plugin("local", READER.format(name="local", declared="priority=9, local=True"))
    assert (await read(path, {"view": view}))["pages"][0]["provider"] == "local"
    assert (await read(path, {"view": view}, fetch_provider_order="plain"))["pages"][0]["provider"] == "plain"


async def test_an_intranet_page_that_was_read_has_no_notes_on_the_remote_readers():
    async with serving(output="json", private_hosts="wiki.example.org", fetch_provider_order="plain,renderer") as tools:
        read = (await tools.fetch("https://wiki.example.org/")).data
    assert (read["pages"][0]["provider"], read["notes"]) == ("renderer", [])


@in_virtual_time
async def test_hung_pages_do_not_hold_the_quick_ones_to_the_deadline():
    clock = asyncio.get_running_loop().time
    async with serving(output="json") as tools:
        started = clock()
        read = (await tools.fetch(urls=["https://a.test/hung", "https://b.test/hung", "https://a.test/quick"])).data
        assert 10 <= clock() - started < 11
    assert [page["url"] for page in read["pages"]] == ["https://a.test/quick"]
    assert [failure["message"][:8] for failure in read["failures"]] == ["too slow"] * 2
