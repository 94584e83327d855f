"""`install`, in a temporary home, with no program on the PATH but those that a test puts there."""

import json
import re
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from searchweave.contract.errors import ExpectedError, UsageError
from searchweave.installer import command as launcher
from searchweave.providers.discovery import provider_extras
from standins.exa import KEY
from tests.harness import cli, piped
from tests.installer.helpers import COMMAND, ENV, PLAIN, files_in, install, write

SCRIPT = str(Path(sys.executable).with_name("searchweave"))
LIMITS = {"search": {"output_token_limit": 10_000}, "fetch": {"output_token_limit": 10_000}}
GIT = "searchweave[all] @ git+https://git.test/searchweave@v1"
DESKTOP = "Claude/claude_desktop_config.json"
PACKAGED = f"Local/Packages/Claude_abc123/LocalCache/Roaming/{DESKTOP}"


def test_the_entry_launches_a_working_server_from_an_empty_environment(exa, home, tmp_path, monkeypatch):
    monkeypatch.delenv("SEARCHWEAVE_CONFIG")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    write(tmp_path / "xdg/searchweave/config.toml", f'disable = "direct"\n[exa]\nbase_url = "{exa.url}"\n')
    cli("keys", "set", "exa", stdin=KEY)
    done = cli("install", "cursor")
    assert (done.returncode, "EXA_" in done.stderr, "start" in done.stderr) == (0, False, False)
    text = (home / ".cursor/mcp.json").read_text()
    assert KEY not in text
    entry = json.loads(text)["mcpServers"]["searchweave"]
    assert entry["command"] == SCRIPT
    with piped([entry["command"], *entry["args"]], {"HOME": str(home), **entry["env"]}) as server:
        assert server.call("search", query="tides").text.startswith("8 results")


@pytest.mark.parametrize(
    ("client", "file", "section", "entry"),
    [
        ("claude-desktop", f".config/{DESKTOP}", "mcpServers", PLAIN),
        ("cursor", ".cursor/mcp.json", "mcpServers", PLAIN),
        ("gemini", ".gemini/settings.json", "mcpServers", {**PLAIN, "timeout": 600_000}),
        ("vscode", ".copilot/mcp-config.json", "mcpServers", {"type": "stdio", **PLAIN}),
        (
            "opencode",
            ".config/opencode/opencode.json",
            "mcp",
            {"type": "local", "command": COMMAND, "environment": ENV, "timeout": 60_000},
        ),
    ],
)
def test_only_the_entry_is_added_and_a_rerun_changes_nothing(home, client, file, section, entry):
    before = {"theme": "café \ud83d", section: {"other": {"command": "x"}}}
    path = write(home / file, json.dumps(before))
    install(client)
    assert json.loads(path.read_text()) == {**before, section: {**before[section], "searchweave": entry}}
    assert json.loads(Path(f"{path}.searchweave.bak").read_text()) == before
    files = {each: each.stat().st_ino for each in path.parent.iterdir()}
    assert "nothing was changed" in install(client)
    assert {each: each.stat().st_ino for each in path.parent.iterdir()} == files


def test_codex_keeps_its_comments_and_gets_time_to_start(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    before = '# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.other]  # old\r\ncommand = "x"\r\n\r\n[tui]\r\na = 1\r\n'
    path = write(tmp_path / "config.toml", before)
    assert "Also set mcp_optional_startup_grace_ms = 0" in install("codex")
    after = path.read_bytes().decode()
    assert tomllib.loads(after)["mcp_servers"]["searchweave"] == {**PLAIN, "startup_timeout_sec": 60, "tools": LIMITS}
    assert tomllib.loads(after)["mcp_optional_startup_grace_ms"] == 0
    assert [line for line in after.split("\r\n") if line and line in before.split("\r\n")] == [
        line for line in before.split("\r\n") if line
    ]
    assert "nothing was changed" in install("codex")


def test_codex_keeps_the_owners_wait_and_limits(home):
    own = "mcp_optional_startup_grace_ms = 500\n[mcp_servers.searchweave]\ntools.fetch.output_token_limit = 20000\n"
    path = write(home / ".codex/config.toml", own)
    assert "your own mcp_optional_startup_grace_ms was kept" in install("codex")
    saved = tomllib.loads(path.read_text())
    assert saved["mcp_optional_startup_grace_ms"] == 500
    assert saved["mcp_servers"]["searchweave"]["tools"] == {**LIMITS, "fetch": {"output_token_limit": 20_000}}


def test_vs_codes_entry_moves_out_of_the_deprecated_file_with_its_variables(home, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(home / "copilot"))
    entry = json.dumps({"type": "stdio", "command": "old", "env": {"EXA_API_KEY": KEY}})
    former = write(home / ".config/Code/User/mcp.json", f'{{"servers": {{"searchweave": {entry}}}}} // mine')
    assert "Moved the entry" in install("vscode")
    assert former.read_text() == '{"servers": {}} // mine'
    moved = json.loads((home / "copilot/mcp-config.json").read_text())["mcpServers"]["searchweave"]
    assert moved == {"type": "stdio", **PLAIN, "env": {"EXA_API_KEY": KEY, **ENV}}


@pytest.mark.parametrize("own", [{"envFile": ".env"}, {"env": {"A": "${input:a}"}}, {"env": {"EXA_API_KEY": KEY}}])
def test_a_vs_code_entry_that_cannot_move_is_updated_where_it_is(project, own):
    former = write(project / ".vscode/mcp.json", json.dumps({"servers": {"searchweave": {"command": "old", **own}}}))
    assert "the entry stays in" in install("vscode", project=True)
    assert list(files_in(project)) == [".vscode/mcp.json"]
    entry = json.loads(former.read_text())["servers"]["searchweave"]
    assert entry == {"type": "stdio", **own, **PLAIN, "env": own.get("env", {}) | ENV}


@pytest.mark.parametrize(
    ("client", "file"),
    [
        ("claude-code", ".mcp.json"),
        ("vscode", ".mcp.json"),
        ("cursor", ".cursor/mcp.json"),
        ("codex", ".codex/config.toml"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", "opencode.json"),
    ],
)
def test_a_project_gets_its_own_file_and_no_backup(project, client, file):
    write(project / file, "")
    install(client, project=True)
    assert list(files_in(project)) == [file]
    assert COMMAND[0] in (project / file).read_text()


def test_project_writes_no_key_and_is_refused_where_there_is_no_such_file(project, home):
    done = cli("install", "cursor", "--project", EXA_API_KEY=KEY)
    text = (project / ".cursor/mcp.json").read_text()
    assert (done.returncode, SCRIPT in text, KEY in text, (home / ".cursor").exists()) == (0, True, False, False)
    refused = cli("install", "claude-desktop", "--project")
    assert (refused.returncode, "no file for a project" in refused.stderr) == (2, True)


def test_the_owners_settings_encoding_permissions_and_link_are_kept(home, tmp_path):
    def saved(entry):
        text = json.dumps({"mcpServers": {"searchweave": entry}}, indent="\t") + "\n"
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    own = {"command": "old", "args": [], "env": {"EXA_API_KEY": KEY}, "timeout": 5}
    target = write(tmp_path / "dotfile", saved(own))
    target.chmod(0o640)
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").symlink_to(target)
    install("gemini")
    assert target.read_bytes() == saved({**own, **PLAIN, "env": {"EXA_API_KEY": KEY, **ENV}})
    assert target.stat().st_mode & 0o777 == 0o640


def test_opencode_gets_the_file_and_layout_that_it_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    path = write(tmp_path / "opencode/opencode.jsonc", '{"mcp": {"servers": {}}}')
    install("opencode")
    entry = {"type": "local", "command": COMMAND, "environment": ENV}
    assert json.loads(path.read_text()) == {"mcp": {"servers": {"searchweave": entry}}}


@pytest.mark.parametrize(
    ("existing", "live"),
    [
        ([PACKAGED, f"Roaming/{DESKTOP}"], PACKAGED),
        (["Local/Packages/Claude_abc123/settings.dat"], PACKAGED),
        (["Local/Packages/Claude_abc123/settings.dat", f"Roaming/{DESKTOP}"], f"Roaming/{DESKTOP}"),
        ([], f"Roaming/{DESKTOP}"),
    ],
)
def test_claude_desktop_on_windows_gets_the_file_that_it_reads(home, existing, live):
    for name in existing:
        write(home / name, '{"mcpServers": {"other": {}}}')
    done = cli("install", "claude-desktop", APPDATA=home / "Roaming", LOCALAPPDATA=home / "Local")
    assert [path for path in home.rglob("*.json") if "searchweave" in path.read_text()] == [home / live]
    assert ("other" in json.loads((home / live).read_text())["mcpServers"]) == (live in existing)
    assert ("exists too" in done.stderr) == (PACKAGED in existing)


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("cursor", '{\n"a": 1 "mcpServers": {}}', "line 2 is not valid JSON"),
        ("cursor", "{\n\n'mcpServers': {}}", "line 3 is not valid JSON"),
        ("cursor", '{"mcpServers": {', "line 1 is not valid JSON"),
        ("cursor", '{"mcpServers": {"a": {}, "a": {}}}', "twice"),
        ("cursor", "[]", "does not hold a JSON object"),
        ("cursor", '{"mcpServers": [1]}', "mcpServers is not a table"),
        ("cursor", '{"mcpServers": {"searchweave": {"url": "http://a.test/mcp"}}}', "remote server"),
        ("codex", "[mcp_servers", "not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_rewritten_without_loss_is_untouched(home, client, text, cause):
    path = write(home / (".cursor/mcp.json" if client == "cursor" else ".codex/config.toml"), text)
    with pytest.raises(ExpectedError, match=cause):
        install(client)
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], text)


def test_a_file_that_is_not_rewritten_gets_the_snippet_that_print_shows(home):
    printed = cli("install", "opencode", "--print")
    assert (printed.returncode, list(home.iterdir())) == (0, [])
    assert json.loads(printed.stdout)["mcp"]["searchweave"]["command"] == [SCRIPT]
    write(home / ".config/opencode/opencode.jsonc", "{} mine")
    refused = cli("install", "opencode")
    assert (refused.returncode, refused.stdout) == (1, printed.stdout)
    assert "was left as it is, because line 1 is not valid JSON" in refused.stderr


def test_what_only_this_shell_knows_is_named_but_not_written(home):
    done = cli("install", "codex", EXA_API_KEY=KEY, HTTPS_PROXY="http://ann:hunter2@proxy.test", daily_budget_usd=1)
    notes = {line.split()[1]: line for line in done.stderr.splitlines()}
    assert notes["EXA_API_KEY"].endswith("store it with `searchweave keys set exa`")
    assert "searchweave config set proxy" in notes["HTTPS_PROXY"]
    assert "searchweave config set daily_budget_usd" in notes["SEARCHWEAVE_DAILY_BUDGET_USD"]
    assert "found no provider to search with" in done.stderr
    everything = done.stdout + done.stderr + (home / ".codex/config.toml").read_text()
    assert KEY not in everything
    assert "hunter2" not in everything


def test_a_key_that_the_entry_passes_on_is_not_missed(home):
    write(home / ".codex/config.toml", '[mcp_servers.searchweave]\nenv_vars = ["EXA_API_KEY"]\n')
    assert "EXA_API_KEY" not in cli("install", "codex", EXA_API_KEY=KEY).stderr


def test_claude_code_is_changed_only_through_its_own_command(home, fake):
    def saved(entry):
        return json.dumps({"mcpServers": {"searchweave": {"type": "stdio", **entry}}})

    runs = fake("claude")
    ours, target = ["--env", "SEARCHWEAVE_CONFIG=/etc/mine.toml"], ["--scope", "user", "searchweave"]
    install("claude-code")
    assert (runs(), list(home.iterdir())) == ([["mcp", "add", *ours, *target, "--", *COMMAND]], [])
    write(home / ".claude.json", saved(PLAIN))
    assert "nothing was changed" in install("claude-code")
    path = write(home / ".claude.json", old := saved({"command": "old", "env": {"EXA_WEIGHT": "2"}}))
    install("claude-code")
    assert runs()[1:] == [
        ["mcp", "remove", *target],
        ["mcp", "add", "--env", "EXA_WEIGHT=2", *ours, *target, "--", *COMMAND],
    ]
    assert path.read_text() == old
    write(home / ".claude.json", saved({"command": "old", "env": {"EXA_API_KEY": KEY}}))
    with pytest.raises(ExpectedError, match="holds a key"):
        install("claude-code")
    assert len(runs()) == 3


@pytest.mark.parametrize("cause", ["not on the PATH", "policy forbids it"])
def test_the_command_is_printed_when_claude_code_cannot_run_it(fake, cause):
    if "policy" in cause:
        fake("claude", f"sys.exit({cause!r})")
    done = cli("install", "claude-code")
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert done.stdout.startswith("claude mcp add ")
    assert done.stdout.endswith(f" --scope user searchweave -- {SCRIPT}\n")


def test_from_launches_through_uvx_and_fills_its_cache(home, tmp_path, fake):
    runs = fake("uvx", "sys.exit('no such repository')")
    done = cli("install", "cursor", "--from", GIT, UV_CACHE_DIR=tmp_path)
    entry = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["searchweave"]
    assert (entry["command"], entry["args"]) == (str(tmp_path / "bin/uvx"), ["--from", GIT, "searchweave"])
    assert entry["env"]["UV_CACHE_DIR"] == str(tmp_path)
    assert runs() == [[*entry["args"], "status", "--json"]]
    assert "a trial run failed: no such repository" in done.stderr


@pytest.mark.parametrize("spec", [".[exa]", "../my clone[exa]", "searchweave[exa] @ .", "searchweave[exa] @ {uri}"])
def test_a_path_is_made_absolute(tmp_path, fake, monkeypatch, spec):
    fake("uvx")
    monkeypatch.chdir(clone := write(tmp_path / "my clone/pyproject.toml", "").parent)
    assert launcher.through_uvx(spec.format(uri=clone.as_uri()))[1:] == ["--from", f"{clone}[exa]", "searchweave"]


def build_wheel(folder, name, *fields):
    path = folder / f"{name}-0.2.0-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}-0.2.0.dist-info/METADATA", "\n".join([f"Name: {name}", *fields]))
    return path


@pytest.fixture
def core_wheel(tmp_path, fake):
    """It has the real extras, and beside it is a wheel of each provider but brave."""
    fake("uvx")
    for name in set(provider_extras()) - {"brave"}:
        needs_direct = ["Requires-Dist: searchweave-direct<1,>=0.2"] if name in ("wayback", "browser") else []
        build_wheel(tmp_path, f"searchweave_{name}", "Requires-Dist: searchweave<1,>=0.2", *needs_direct)
    fields = metadata.metadata("searchweave").items()
    kept = (f"{field}: {value}" for field, value in fields if field in ("Provides-Extra", "Requires-Dist"))
    return build_wheel(tmp_path, "searchweave", *kept)


@pytest.mark.parametrize(
    ("extras", "providers"),
    [
        ("", []),
        ("[Exa, redis]", ["exa"]),
        ("[wayback]", ["wayback", "direct"]),
        ("[browser,wayback]", ["browser", "wayback", "direct"]),
    ],
)
def test_a_wheel_takes_its_providers_from_beside_it(core_wheel, extras, providers):
    wheels = [str(core_wheel).replace("searchweave-0", f"searchweave_{name}-0") for name in providers]
    added = [word for wheel in wheels for word in ("--with", wheel)]
    spec = f"{core_wheel}{extras}"
    assert launcher.through_uvx(spec)[1:] == ["--from", spec, *added, "searchweave"]


def test_all_of_a_wheel_leaves_out_the_browser(core_wheel):
    build_wheel(core_wheel.parent, "searchweave_brave")
    added = re.findall(r"searchweave_(\w+)-0", " ".join(launcher.through_uvx(f"{core_wheel}[all]")))
    assert sorted(added) == sorted(set(provider_extras()) - {"browser"})


@pytest.mark.parametrize(("extra", "message"), [("brave", "one wheel of searchweave-brave"), ("exa", "not a readable")])
def test_a_missing_or_damaged_wheel_is_named(core_wheel, extra, message):
    write(core_wheel.with_name("searchweave_exa-0.2.0-py3-none-any.whl"), "cut short")
    with pytest.raises(UsageError, match=message):
        launcher.through_uvx(f"{core_wheel}[{extra}]")


def test_a_misspelt_extra_is_refused_but_a_new_one_is_not(fake):
    fake("uvx")
    with pytest.raises(UsageError, match="did you mean tavily"):
        launcher.through_uvx("searchweave[exa,tavilly] @ git+https://git.test/searchweave")
    spec = "searchweave[kagi] @ git+https://git.test/searchweave"
    assert launcher.through_uvx(spec)[1:] == ["--from", spec, "searchweave"]


@pytest.mark.parametrize(
    "spec", ["searchweave", "searchweave[all]", "searchweave==0.1", "searchweave@latest", "", "./gone", "~nobody0/x"]
)
def test_a_bare_name_or_a_missing_path_is_refused(tmp_path, monkeypatch, spec):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="could belong to a stranger"):
        launcher.through_uvx(spec)


def test_a_credential_in_the_source_is_refused():
    with pytest.raises(UsageError, match="holds a credential"):
        launcher.through_uvx(GIT.replace("//", "//t0ken@"))


def test_a_copy_in_a_cache_is_not_written_into_an_entry(tmp_path, monkeypatch):
    write(tmp_path / "cache/CACHEDIR.TAG", "")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "cache/archive-v0/abc"))
    with pytest.raises(UsageError, match=r'gone tomorrow; add --from "searchweave\[all\] @ '):
        launcher.installed_program()
