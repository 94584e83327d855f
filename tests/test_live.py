"""A few real calls, for someone who has keys: `uv run pytest -m live`. They cost about two cents in all."""

import pytest

from tests.harness import serving

pytestmark = pytest.mark.live


@pytest.mark.parametrize("provider", ["exa", "deepseek", "tavily", "brave", "searxng"])
async def test_a_configured_provider_finds_and_reads_real_pages(provider):
    async with serving(output="json", store="memory") as tools:
        listed = {each["name"]: each for each in (await tools.status()).data["providers"]}
        if listed.get(provider, {}).get("state") != "ready":
            pytest.skip(f"{provider} is not configured")
        found = await tools.search("how tides are predicted", provider=provider, count=3)
        assert found.data["results"], found
        if "fetch" in listed[provider]["capabilities"]:
            read = await tools.fetch("https://en.wikipedia.org/wiki/Tide", provider=provider)
            assert not read.is_error, read
            assert "tide" in read.data["pages"][0]["content"].lower()
