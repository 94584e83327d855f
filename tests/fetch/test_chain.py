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
        return FetchResponse(content=json.dumps(request.earlier_failures))
"""
READERS = {
    "plain": "priority=1, local=True",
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


async def test_a_reader_is_told_of_earlier_failures():
    told = [json.loads((await read(path))["pages"][0]["content"]) for path in ("needs_scripts", "page")]
    assert told == [{"plain": "needs_scripts"}, {}]


async def test_a_failure_suggests_only_a_reader_that_could_help():
    gone, blocked = [(await read(path))["failures"][0]["message"] for path in ("gone", "bot_check")]
    assert (gone, blocked) == ('HTTP error; provider="archive" may be able to read it', "HTTP error")


async def test_a_shell_comes_with_a_warning_if_nobody_has_better():
    shell = await read("needs_scripts", disable="direct,browser,renderer")
    assert shell["pages"][0]["content"] == "..."
    assert shell["notes"][0].startswith("warning: the text looks like a shell that needs JavaScript")


async def test_a_failure_says_how_to_get_a_reader_for_scripts():
    shell = await read("needs_scripts", disable="direct,renderer")
    assert shell["notes"][0].endswith("install searchweave with the extra [browser]")


@pytest.mark.parametrize(("path", "view"), [("needs_scripts", "links"), ("needs_scripts#page=3", "text")])
async def test_a_remote_reader_that_overcomes_an_obstacle_follows_a_local_one_in_any_view(install_plugin, path, view):
    install_plugin("remote", READER.format(name="remote", declared="overcomes=['needs_scripts']"))
    assert (await read(path, {"view": view}, disable="direct,renderer"))["pages"][0]["provider"] == "remote"


async def test_a_site_reader_goes_first_for_its_urls_and_is_asked_for_no_other(install_plugin):
    declared = "local=True, url_patterns=['a[.]test/[0-9]+'], disabled_with=['renderer']"
    install_plugin("site", READER.format(name="site", declared=declared))
    assert (await read("12", fetch_provider_order="plain"))["pages"][0]["provider"] == "site"
    assert (await read("12", {"provider": "plain"}))["pages"][0]["provider"] == "plain"
    other = await read("12/files")
    assert (other["pages"][0]["provider"], other["notes"]) == ("plain", [])
    assert "does not read this URL" in (await read("x", {"provider": "site"}))["failures"][0]["message"]
    assert (await read("12", disable="direct,renderer"))["pages"][0]["provider"] == "plain"


@in_virtual_time
async def test_hung_pages_do_not_hold_the_quick_ones_to_the_deadline():
    clock = asyncio.get_running_loop().time
    async with serving(output="json") as tools:
        started = clock()
        read = (await tools.fetch(urls=["https://a.test/hung", "https://b.test/hung", "https://a.test/quick"])).data
        assert 10 <= clock() - started < 11
    assert [page["url"] for page in read["pages"]] == ["https://a.test/quick"]
    assert [failure["message"][:8] for failure in read["failures"]] == ["too slow"] * 2
