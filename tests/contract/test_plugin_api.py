"""Published plugins rely on everything here. It may gain names, and fields with defaults, but never lose one."""

import inspect
import re
from importlib import resources
from pathlib import Path
from typing import get_args

import pytest

import searchweave
import searchweave.testing
from searchweave.contract import hookspecs
from searchweave.contract.errors import Kind, Obstacle
from searchweave.contract.models import Preference, Topic

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")

# A star marks a field that is required.
FIELDS = {
    "DownloadRequest": "url* private_hosts domain_lists parse from_page",
    "DownloadResponse": "status* retry_after location content_type body page error obstacle no_store",
    "Estimate": "cost_usd timeout_s slow",
    "FetchRequest": "url* fresh private_hosts earlier_failures domain_lists image_page",
    "FetchResponse": "url anchors links headings full content title notes cost_usd obstacle no_store backoff_s"
    " image scanned_pages",
    "Filters": "include_domains exclude_domains start end",
    "FullText": "text* outside left_out_chars anchors headings",
    "Hit": "url* title snippet summary content published author site extras truncated",
    "Image": "mime_type* data*",
    "Provider": "name* settings options priority search_rate fetch_rate local keyless topics domains overcomes opt_in"
    " url_patterns disabled_with draws",
    "ProviderSettings": "base_url weight rate_limit monthly_budget_usd",
    "SearchRequest": "query* terms filters count need_content fresh locale topic",
    "SearchResponse": "hits notes cost_usd honoured",
}
HOOKS = {
    "provider": "def provider() -> Provider",
    "search": "async def search(request, settings, options, http) -> SearchResponse",
    "fetch": "async def fetch(request, settings, http, proxy_for, ca_bundle, reserve) -> FetchResponse",
    "download": "async def download(request, settings, http) -> DownloadResponse",
    "estimate": "def estimate(request, settings, options) -> Estimate",
    "status": "def status(settings) -> Iterable[str]",
    "close": "async def close() -> None",
}
CHOICES = {
    Kind: "auth quota rate_limit timeout network server bad_reply rejected unreadable internal skipped",
    Obstacle: "needs_scripts bot_check login consent gone garbled no_text barred",
    Preference: "language country topic",
    Topic: "news papers code",
}


def arguments(function):
    return ", ".join(inspect.signature(function).parameters)


def signature(hook):
    keyword = "async def" if inspect.iscoroutinefunction(hook) else "def"
    return f"{keyword} {hook.__name__}({arguments(hook)}) -> {hook.__annotations__['return'].removeprefix('models.')}"


SPECIFIED = {name: signature(hook) for name, hook in vars(hookspecs).items() if hasattr(hook, "searchweave_spec")}


def test_the_exported_names_are_these():
    assert sorted(searchweave.__all__) == sorted([*FIELDS, "Host", "Post", "ProviderError", "hookimpl", "join_posts"])
    assert all(hasattr(searchweave, name) for name in searchweave.__all__)
    assert searchweave.testing.__all__ == ["check_plugin"]


@pytest.mark.parametrize("model", FIELDS)
def test_each_model_has_these_fields_and_the_guide_names_them(model):
    fields = getattr(searchweave, model).model_fields
    assert " ".join(name + "*" * field.is_required() for name, field in fields.items()) == FIELDS[model]
    assert [name for name in fields if f"`{name}`" not in GUIDE] == []


def test_the_hooks_take_these_arguments():
    assert SPECIFIED == HOOKS


@pytest.mark.parametrize("hook", SPECIFIED)
def test_the_guide_gives_each_hooks_signature(hook):
    assert SPECIFIED[hook] in GUIDE


def test_the_functions_take_these_arguments():
    assert arguments(searchweave.ProviderError) == "kind, message, retry_after, obstacle, cost_usd"
    assert arguments(searchweave.SearchResponse.from_rows) == "rows, to_hit, notes, cost_usd, honoured"
    assert arguments(searchweave.testing.check_plugin) == "plugin, reply, settings, url"
    assert arguments(searchweave.Post) == "heading, text, anchor"
    assert arguments(searchweave.join_posts) == "title, facts, posts, fields"
    assert arguments(searchweave.Host) == "name, port"
    assert [name for name in vars(searchweave.Host) if name[0] != "_"] == ["of", "address", "is_public", "is_among"]


@pytest.mark.parametrize("choice", CHOICES, ids=["kinds of error", "obstacles", "preferences", "topics"])
def test_each_choice_has_these_values_and_the_guide_names_them(choice):
    assert " ".join(get_args(choice)) == CHOICES[choice]
    assert [value for value in get_args(choice) if f"`{value}`" not in GUIDE] == []


def test_the_package_is_marked_as_typed():
    assert resources.files(searchweave).joinpath("py.typed").is_file()


@pytest.mark.parametrize("file", ["pyproject.toml", "searchweave_wikipedia/__init__.py", "tests/test_wikipedia.py"])
def test_the_guide_shows_the_example_as_it_is(file):
    blocks = re.findall(r"^```\w+\n(.*?)^```$", GUIDE, re.DOTALL | re.MULTILINE)
    assert (ROOT / "examples/wikipedia" / file).read_text(encoding="utf-8") in blocks
