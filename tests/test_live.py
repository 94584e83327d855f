"""A few real calls, for someone who has keys: `uv run pytest -m live`. They cost about seven cents in all."""

import pytest

from tests.harness import serving

pytestmark = pytest.mark.live

PROVIDERS = ["exa", "deepseek", "tavily", "brave", "searxng", "firecrawl", "parallel", "serper"]


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_configured_provider_finds_and_reads_real_pages(provider):
    async with serving(output="json", store="memory") as tools:
        listed = {each["name"]: each for each in (await tools.status()).data["providers"]}
        if listed.get(provider, {}).get("state") != "ready":
            pytest.skip(f"{provider} is not configured")
        found = await tools.search("how tides are predicted", provider=provider, count=3)
        assert found.data["results"], found
        # A provider refuses the whole search for a value that it does not know.
        local = await tools.search("Gezeiten", provider=provider, count=3, locale="de-DE", topic="news")
        assert not local.data["failures"], local
        if "fetch" in listed[provider]["capabilities"]:
            read = await tools.fetch("https://en.wikipedia.org/wiki/Tide", provider=provider)
            assert not read.is_error, read
            assert "tide" in read.data["pages"][0]["content"].lower()


@pytest.mark.parametrize(
    ("provider", "url", "words"),
    [
        ("github", "https://github.com/octocat/Hello-World/pull/1", "## Comment by "),
        ("stackexchange", "https://stackoverflow.com/questions/231767#231855", "## Accepted answer by "),
        ("npm", "https://www.npmjs.com/package/@sindresorhus/is", "- Licence: MIT"),
    ],
    ids=["github", "stackexchange", "npm"],
)
async def test_a_sites_reader_reads_a_real_page(provider, url, words):
    async with serving(output="json", store="memory") as tools:
        read = await tools.fetch(url, provider=provider)
    assert not read.is_error, read
    assert words in read.data["pages"][0]["content"]
