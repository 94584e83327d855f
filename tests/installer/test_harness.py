"""The rows and the plugin that put searchweave behind DeepSeek Harness's own tools."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from searchweave.contract.errors import ExpectedError
from searchweave.editing.files import CannotEdit
from searchweave.installer import harness
from standins import Reply
from tests.harness import PROGRAM

COMMAND = ["/opt/my tools/uvx", "--from", "#a: 'b' \"c\" 東京", "searchweave"]
NODE = shutil.which("node")  # Before the tests empty the PATH.
ENV = {"SEARCHWEAVE_CONFIG": "C:\\me\\config.toml"}
OWN_ROWS = """\
# My models
- id: llm   # the fast one
  config:
    key: !!js process.env.KEY
    prompt: |
      - id: web
      Be brief.

- id: web
  config: {searchProvider: exa}
# The end
"""


@pytest.fixture
def patch(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh"))
    (tmp_path / "dsh").mkdir()
    return tmp_path / "dsh" / "cordis.patch.yml"


def in_effect(patch):
    """Each id's last config, as Harness applies the rows."""
    rows = yaml.load(patch.read_bytes(), yaml.BaseLoader)
    entries = [entry for row in rows for entry in row.get("insert", [row])]
    return {entry["id"]: entry.get("config") for entry in entries}


def files_beside(patch):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in patch.parent.iterdir()}


def test_a_first_install_makes_the_folder_the_plugin_and_the_rows(tmp_path):
    patch = tmp_path / "home" / ".dsh" / "cordis.patch.yml"
    assert "web_search and web_fetch" in harness.install(COMMAND, ENV)
    assert in_effect(patch) == {
        "web": {"searchProvider": "searchweave", "fetchProvider": "searchweave"},
        "tool-web": {"fetch": "true", "searchTimeoutMs": "60000"},
        "searchweave": {"command": COMMAND[0], "args": COMMAND[1:], "env": ENV},
    }
    rows = yaml.safe_load(patch.read_bytes())
    assert rows[-1]["insert"][0]["name"] == str(patch.with_name("searchweave.mjs"))
    assert patch.with_name("searchweave.mjs").read_bytes() == harness.PLUGIN.read_bytes()
    assert yaml.safe_load(harness.snippet(COMMAND, ENV)) == rows
    harness.uninstall()
    assert not files_beside(patch)
    assert "is not in" in harness.uninstall()


@pytest.mark.parametrize(
    "saved",
    [
        OWN_ROWS.encode(),
        OWN_ROWS.replace("\n", "\r\n").encode("utf-8-sig"),
        OWN_ROWS.encode("utf-16"),
        f"---\n{OWN_ROWS}...\n".encode(),
        b"---\n[]\n...\n",
        b"  - id: llm\n    disabled: true\n",
        b"# Your patch layer; `!!js` is allowed.\n[]\n",
    ],
    ids=["plain", "notepad", "powershell", "markers", "empty", "indented", "template"],
)
def test_the_users_own_text_stays_and_a_second_run_changes_nothing(patch, saved):
    patch.write_bytes(saved)
    harness.install(COMMAND, ENV)
    assert in_effect(patch)["web"]["searchProvider"] == "searchweave"
    installed = files_beside(patch)
    assert "already" in harness.install(COMMAND, ENV)
    assert files_beside(patch) == installed
    harness.uninstall()
    assert patch.read_bytes() == saved
    assert list(files_beside(patch)) == [patch.name]


@pytest.mark.parametrize(
    "saved",
    ["- {id: llm, config: !!js a.b}", "[{id: llm,\nconfig: !!js a.b}]  # Mine", "--- [{id: llm, config: !!js a.b}]"],
)
def test_rows_in_brackets_or_with_no_last_line_end_are_kept(patch, saved):
    patch.write_text(saved)
    harness.install(COMMAND, ENV)
    assert list(in_effect(patch)) == ["llm", "web", "tool-web", "searchweave"]
    assert "!!js a.b" in patch.read_text()
    assert ("# Mine" in patch.read_text()) == ("# Mine" in saved)


def test_what_the_user_adds_later_survives_an_update_and_an_uninstall(patch):
    harness.install(COMMAND, ENV)
    later = "# Mine\n- id: llm\n  disabled: true\n"
    patch.write_text(patch.read_text("utf-8") + "          EXA_API_KEY: !!js process.env.EXA\n" + later, "utf-8")
    assert "already" in harness.install(COMMAND, ENV)
    harness.install(["/new/searchweave"], ENV)
    assert in_effect(patch)["searchweave"]["command"] == "/new/searchweave"
    assert "EXA_API_KEY: !!js process.env.EXA\n" in patch.read_text()
    assert "also had EXA_API_KEY" in harness.uninstall()
    assert patch.read_text() == later
    assert "process.env.EXA" in patch.with_name("cordis.patch.yml.searchweave.bak").read_text()


def test_a_later_row_that_names_another_provider_is_overridden_again(patch):
    harness.install(COMMAND, ENV)
    patch.write_text(patch.read_text("utf-8") + "- {id: web, config: {searchProvider: exa}}\n", "utf-8")
    harness.install(COMMAND, ENV)
    assert in_effect(patch)["web"]["searchProvider"] == "searchweave"


def test_a_folder_that_node_would_misread_is_named_by_its_url(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(home := tmp_path / "c#"))
    harness.install(COMMAND, ENV)
    assert "c%23/searchweave.mjs" in (home / "cordis.patch.yml").read_text("utf-8")
    assert "already" in harness.install(COMMAND, ENV)


@pytest.mark.parametrize("fetch", ["true", "false"])
def test_the_users_own_choice_of_tools_stands(patch, fetch):
    patch.write_text(saved := f"- id: tool-web\n  config: {{fetch: {fetch}, searchTimeoutMs: 60000}}\n")
    assert ("keeps web_fetch off" in harness.install(COMMAND, ENV)) == (fetch == "false")
    assert in_effect(patch)["tool-web"]["fetch"] == fetch
    harness.uninstall()
    assert patch.read_text() == saved


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        ("- id: llm\n\tconfig: secret\n", r"not valid YAML \(line 2: found character '\\t'"),
        ("web: {}\n", "list of rows"),
        ("[{id: a},  # Mine\n {id: b}]\n", "comments between"),
        ("- insert: [{id: searchweave, name: mcp-client}]\n", "already has the id"),
        ("- insert: [{id: a, name: /searchweave.mjs}, {id: b, name: b}]\n", "other plugins too"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_with_the_reason(patch, saved, reason):
    patch.write_text(saved)
    before = files_beside(patch)
    with pytest.raises(CannotEdit, match=reason):
        harness.install(COMMAND, ENV)
    assert files_beside(patch) == before


def test_no_failed_write_leaves_a_row_without_its_plugin(patch):
    plugin = patch.with_name("searchweave.mjs")
    plugin.mkdir()
    with pytest.raises(ExpectedError):
        harness.install(COMMAND, ENV)
    assert not patch.exists()
    plugin.rmdir()
    harness.install(COMMAND, ENV)
    patch.write_text(patch.read_text("utf-8") + "- [", "utf-8")
    with pytest.raises(ExpectedError):
        harness.uninstall()
    assert plugin.is_file()


# Stands for Harness: it has a saved key, and makes each call of the plugin's providers.
DRIVER = """
const [plugin, config, key, calls] = JSON.parse(process.argv[1])
const tools = {}, register = (provider) => Object.assign(tools, provider)
const credentials = { resolve: async (name) => (name === 'DEEPSEEK_API_KEY' && key ? { value: key } : undefined) }
const ctx = { web: { registerSearchProvider: register, registerFetchProvider: register }, get: () => credentials }
;(await import(plugin)).apply(ctx, config)
const replies = calls.map(([tool, request]) => tools[tool](request).catch((error) => error.message))
console.log(JSON.stringify(await Promise.all(replies)))
"""


def through_plugin(*calls, saved_key=None, command=PROGRAM, **env):
    if not NODE:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Node is not installed")
    config = {"command": command[0], "args": command[1:], "env": env}
    given = json.dumps([harness.PLUGIN.as_uri(), config, saved_key, calls])
    return json.loads(subprocess.check_output([NODE, "--input-type=module", "-e", DRIVER, given], timeout=120))


def test_the_plugin_searches_and_fetches_and_a_query_stays_text(exa):
    query = "--provider=nobody $(exit 1); `x` 東京"
    exa.rows = [
        {"url": "https://example.org/a", "title": "A", "highlights": ["ebb " * 500]},
        {"url": "https://b.test/"},
    ]
    exa.pages = {"https://example.org/long": "Slack water. " * 20_000, "https://example.org/dead": None}
    found, page, failure = through_plugin(
        ("search", {"query": query, "maxResults": 2}), *(("fetch", {"url": url}) for url in exa.pages)
    )
    (asked,) = (request.json for request in exa.requests if request.path == "/search")
    assert (asked["query"], asked["numResults"]) == (query, 2)
    assert len(found["sources"][0].pop("snippet")) == 800
    assert found["sources"] == [{"url": "https://example.org/a", "title": "A"}, {"url": "https://b.test/"}]
    assert (page["truncated"], page["body"]["content"][:12]) == (True, "Slack water.")
    assert failure.startswith("searchweave: exa: ")


def test_the_plugin_uses_the_key_saved_in_harness_and_shows_who_failed(exa, deepseek, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    exa.always = Reply(status=401)
    key = deepseek.environment["DEEPSEEK_API_KEY"]
    (found,) = through_plugin(("search", {"query": "tides"}), saved_key=key, DEEPSEEK_BASE_URL=deepseek.url)
    assert found["sources"][0].keys() == {"url", "title", "snippet", "publishedAt"}
    assert "exa failed" in found["content"]


def test_the_plugin_withholds_the_address_of_the_model_and_passes_on_a_complaint():
    complain = "import os, sys; sys.exit(f'address: {os.environ.get(\"DEEPSEEK_BASE_URL\")}')"
    assert os.environ["DEEPSEEK_BASE_URL"]
    replies = through_plugin(("search", {"query": "tides"}), command=[PROGRAM[0], "-c", complain])
    assert replies == ["searchweave: address: None"]
