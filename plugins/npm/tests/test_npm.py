import pytest

from searchweave.testing import check_plugin
from searchweave_npm import provider
from standins import Reply, StandIn
from standins.environment import with_site_readers
from standins.npm import Npm
from tests.harness import serving

URL = "https://www.npmjs.com/package/tides"


@pytest.fixture
def registry(monkeypatch):
    with Npm() as stand_in:
        for name, value in with_site_readers(stand_in.environment).items():
            monkeypatch.setenv(name, value)
        yield stand_in


async def fetch(url=URL):
    async with serving() as tools:
        return (await tools.fetch(url, provider="npm")).text


def test_it_keeps_the_plugin_contract():
    check_plugin("searchweave_npm", {"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {}}}, url=URL)


def test_it_claims_only_packages():
    claimed = [URL, f"{URL}/v/1.0.0-rc.1", "https://npmjs.com/package/@sea/tides.js/"]
    others = [f"https://www.npmjs.com/{path}" for path in ("search", "package/..", "package/a/b", "package/@a/..")]
    assert list(filter(provider().reads, claimed + others)) == claimed


async def test_a_package_comes_with_its_facts_and_readme_and_a_deprecation_first(registry):
    manifest = {
        "description": "Tide\n# tables",
        "license": {"type": "MIT", "url": "https://example.org/mit"},
        "repository": {"type": "git", "url": "https://example.org/tides.git"},
        "engines": {"node": ">=20"},
        "dependencies": {"moon": "^1.0.0", "sun": "2.x"},
        "deprecated": "Use ebb.",
    }
    registry.publish("tides", "1.0.0", **manifest)
    text = await fetch()
    lines = [
        "# tides 1.0.0\n",
        "- Deprecated: Use ebb.",
        "- Description: Tide # tables",
        "- Published: 2024-03-05",
        "- Licence: MIT",
        "- Repository: https://example.org/tides.git",
        "- Engines: node >=20",
        "- Dependencies: moon ^1.0.0, sun 2.x",
        "- Tags: latest 1.0.0\n",
        "# Tides\n\nPredicts tides.",
    ]
    assert "\n".join(lines) in text
    assert "README" not in text


@pytest.mark.parametrize(("path", "version"), [("", "2.0.0"), ("/v/1.0.0", "1.0.0"), ("/v/next", "3.0.0-rc.1")])
async def test_a_readme_of_another_version_is_noted(registry, path, version):
    registry.publish("tides", "1.0.0", "2022-01-01")
    registry.publish("tides", "3.0.0-rc.1", "2024-01-01", tag="next")
    registry.publish("tides", "2.0.0", "2023-01-01")
    text = await fetch(URL + path)
    assert f"# tides {version}\n" in text
    assert ("the README is that of 3.0.0-rc.1" in text) == (version != "3.0.0-rc.1")


@pytest.mark.parametrize("name", ["@sea/tides", "%40sea/tides", "%40sea%2Ftides"])
async def test_a_scope_may_be_spelt_in_any_way(registry, name):
    registry.publish("@sea/tides", "1.0.0")
    assert "# @sea/tides 1.0.0" in await fetch(f"https://www.npmjs.com/package/{name}")


@pytest.mark.parametrize("value", [None, 7, True, "text", ["a", {"b": None}], {"url": ["c"]}])
async def test_a_field_may_be_of_any_type(registry, value):
    fields = ("description", "license", "repository", "homepage", "engines", "dependencies", "deprecated")
    registry.publish("tides", "1.0.0", **dict.fromkeys(fields, value))
    registry.entries["tides"] |= {"time": value, "readme": value}
    assert "# tides 1.0.0" in await fetch()


@pytest.mark.parametrize(
    ("readme", "query", "note"),
    [("", "", "no README"), ("Tide. " * 20_000, "", "first 64 KB"), ("Tide.", "?activeTab=code", "not that tab")],
    ids=["no README", "a cut README", "another tab"],
)
async def test_what_is_missing_is_noted(registry, readme, query, note):
    registry.publish("tides", "1.0.0", readme=readme)
    assert note in await fetch(URL + query)


async def test_what_it_cannot_read_is_named(registry):
    assert "no such public package" in await fetch()
    registry.publish("tides", "1.0.0")
    assert "no version 9.9.9" in await fetch(f"{URL}/v/9.9.9")
    with StandIn() as elsewhere:
        registry.script.append(Reply(status=302, headers={"Location": f"{elsewhere.url}/tides"}))
        assert "HTTP 302" in await fetch()
        assert not elsewhere.connections


async def test_an_endless_entry_is_given_up(registry):
    async def endless():
        while True:
            yield b" " * 2**20

    registry.always = Reply(endless())
    assert "over 20 MiB" in await fetch()


async def test_a_spent_quota_is_not_retried_and_pauses_it(registry):
    registry.remaining = 0
    async with serving() as tools:
        assert "429" in (await tools.fetch(URL, provider="npm")).text
        assert "paused" in (await tools.status()).text
    assert len(registry.requests) == 1
