"""The manual and the program agree."""

import json
import re
from pathlib import Path

import pytest

from searchweave.arguments.models import FetchArguments, SearchArguments
from searchweave.config.settings import UNPREFIXED, Settings
from tests.harness import cli, serving

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("plugins/*/README.md")]


def table(page, heading):
    """The rows of the first table under a heading."""
    section = (ROOT / "docs" / page).read_text("utf-8").partition(f"## {heading}\n")[2]
    lines = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def quoted(text):
    return re.findall("`([^`]+)`", text)


def as_written(default):
    return ",".join(default) if isinstance(default, list) else json.dumps(default).strip('"').replace("null", "")


@pytest.mark.parametrize(("tool", "model"), [("search", SearchArguments), ("fetch", FetchArguments)])
async def test_the_tool_reference_matches_the_schema_and_the_flags(exa, deepseek, tool, model):
    async with serving(BRAVE_API_KEY="key", SEARXNG_BASE_URL=exa.url) as tools:
        (schema,) = (each.input_schema for each in (await tools.client.list_tools()).tools if each.name == tool)
    rows = {name.strip("`"): cells for name, *cells in table("tools.md", tool)}
    assert {name: kind for name, (kind, *_) in rows.items()} == {n: p["type"] for n, p in schema["properties"].items()}
    assert [name for name, (_, default, *_) in rows.items() if default == "required"] == schema.get("required", [])
    for name, (_, default, _, about) in rows.items():
        if choices := schema["properties"][name].get("enum"):
            assert quoted(about) == choices
        if name in model.model_fields and isinstance(model.model_fields[name].default, int):
            assert default == as_written(model.model_fields[name].default)
    flags = set(re.findall(r"^  (--[\w-]+)", cli(tool, "--help").stdout, re.MULTILINE)) - {"--json", "--help"}
    assert {flag for _, _, cell, _ in rows.values() for flag in quoted(cell)} == flags


async def test_the_json_keys_are_as_listed(exa):
    async with serving(output="json", DEEPSEEK_API_KEY="unreachable", straggler_ms=0) as tools:
        search, fetch, status = [(await call).data for call in (tools.search(), tools.fetch("a.test"), tools.status())]
    objects = {"search": search, "result": search["results"][0], "failure": search["failures"][0], "fetch": fetch}
    objects |= {"page": fetch["pages"][0], "pagination": fetch["pages"][0]["pagination"]}
    objects |= {"status": status, "provider": status["providers"][0]}
    assert {name: quoted(keys) for name, keys in table("tools.md", "JSON")} == {n: list(o) for n, o in objects.items()}


def test_the_settings_table_matches_the_code():
    documented = {name: default.strip("`") for name, default, _ in table("configuration.md", "Settings")}
    actual = {
        f"`SEARCHWEAVE_{name.upper()}`{'*' * (name in UNPREFIXED)}": as_written(field.default)
        for name, field in Settings.model_fields.items()
    }
    assert documented == actual | {"`SEARCHWEAVE_CONFIG`": ""}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
