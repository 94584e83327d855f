"""`install`, in a temporary home, with no program on the PATH but those that a test puts there."""

import json
import os
import sys
import tomllib
from pathlib import Path

import pytest

from searchweave.contract.errors import UsageError
from searchweave.installer import command as launcher
from searchweave.installer.entry import Registration
from searchweave.installer.files import WouldLose
from standins.exa import KEY
from tests.harness import cli, piped

SCRIPT = str(Path(sys.executable).with_name("searchweave"))
COMMAND, ENV = ["/opt/uvx", "searchweave"], {"SEARCHWEAVE_CONFIG": "/etc/mine.toml"}
PLAIN = {"command": "/opt/uvx", "args": ["searchweave"], "env": ENV}
GIT = "searchweave[all] @ git+https://git.test/searchweave@v1"
DESKTOP = "Claude/claude_desktop_config.json"
PACKAGED = f"Local/Packages/Claude_abc123/LocalCache/Roaming/{DESKTOP}"


@pytest.fixture(autouse=True)
def home(isolated, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return Path(os.environ["HOME"])


@pytest.fixture
def fake(tmp_path):
    """Puts a program on the PATH, and returns a function that gives the arguments of its runs."""

    def make(name, then=""):
        log, program = tmp_path / f"{name}.log", tmp_path / "bin" / name
        log.touch()
        record = f"print(json.dumps(sys.argv[1:]), file=open({str(log)!r}, 'a'), flush=True)"
        program.write_text(f"#!{sys.executable}\nimport json, sys\n{record}\n{then}\n")
        program.chmod(0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return make


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def register(client):
    return Registration.plan(client, COMMAND, ENV).carry_out()[0]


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
        ("gemini", ".gemini/settings.json", "mcpServers", PLAIN),
        ("vscode", ".config/Code/User/mcp.json", "servers", {"type": "stdio", **PLAIN}),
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
    register(client)
    assert json.loads(path.read_text()) == {**before, section: {**before[section], "searchweave": entry}}
    assert json.loads(Path(f"{path}.searchweave.bak").read_text()) == before
    files = {each: each.stat().st_ino for each in path.parent.iterdir()}
    assert "nothing was changed" in register(client)
    assert {each: each.stat().st_ino for each in path.parent.iterdir()} == files


def test_codex_keeps_its_comments_and_gets_time_to_start(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    before = '# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.other]  # old\r\ncommand = "x"\r\n\r\n[tui]\r\na = 1\r\n'
    path = write(tmp_path / "config.toml", before)
    register("codex")
    after = path.read_bytes().decode()
    assert tomllib.loads(after)["mcp_servers"]["searchweave"] == {**PLAIN, "startup_timeout_sec": 60}
    assert [line for line in after.split("\r\n") if line and line in before.split("\r\n")] == [
        line for line in before.split("\r\n") if line
    ]
    assert "nothing was changed" in register("codex")


def test_the_owners_settings_encoding_permissions_and_link_are_kept(home, tmp_path):
    def saved(entry):
        text = json.dumps({"mcpServers": {"searchweave": entry}}, indent="\t") + "\n"
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    own = {"command": "old", "args": [], "env": {"EXA_API_KEY": KEY}, "timeout": 5}
    target = write(tmp_path / "dotfile", saved(own))
    target.chmod(0o640)
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").symlink_to(target)
    register("gemini")
    assert target.read_bytes() == saved({**own, **PLAIN, "env": {"EXA_API_KEY": KEY, **ENV}})
    assert target.stat().st_mode & 0o777 == 0o640


def test_opencode_gets_the_file_and_layout_that_it_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    path = write(tmp_path / "opencode/opencode.jsonc", '{"mcp": {"servers": {}}}')
    register("opencode")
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
        ("cursor", '{\n// mine\n"mcpServers": {}}', "line 2 has a comment"),
        ("cursor", '{"mcpServers": {"a": {}, "a": {}}}', "twice"),
        ("cursor", "[]", "does not hold a JSON object"),
        ("cursor", '{"mcpServers": [1]}', "mcpServers is not a table"),
        ("cursor", '{"mcpServers": {"searchweave": {"url": "http://a.test/mcp"}}}', "remote server"),
        ("codex", "[mcp_servers", "not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_rewritten_without_loss_is_untouched(home, client, text, cause):
    path = write(home / (".cursor/mcp.json" if client == "cursor" else ".codex/config.toml"), text)
    with pytest.raises(WouldLose, match=cause):
        register(client)
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], text)


def test_a_file_that_is_not_rewritten_gets_the_snippet_that_print_shows(home):
    printed = cli("install", "opencode", "--print")
    assert (printed.returncode, list(home.iterdir())) == (0, [])
    assert json.loads(printed.stdout)["mcp"]["searchweave"]["command"] == [SCRIPT]
    write(home / ".config/opencode/opencode.jsonc", "{} // mine")
    refused = cli("install", "opencode")
    assert (refused.returncode, refused.stdout) == (1, printed.stdout)
    assert "was left as it is, because line 1 has a comment" in refused.stderr


def test_what_only_this_shell_knows_is_named_but_not_written(home):
    done = cli("install", "codex", EXA_API_KEY=KEY, HTTPS_PROXY="http://ann:hunter2@proxy.test", daily_budget_usd=1)
    notes = {line.split()[1]: line for line in done.stderr.splitlines()}
    assert notes["EXA_API_KEY"].endswith("store it with `searchweave keys set exa`")
    assert f"set proxy in {home}/config.toml" in notes["HTTPS_PROXY"]
    assert "set daily_budget_usd in" in notes["SEARCHWEAVE_DAILY_BUDGET_USD"]
    assert "the server will not start" in done.stderr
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
    register("claude-code")
    assert (runs(), list(home.iterdir())) == ([["mcp", "add", *ours, *target, "--", *COMMAND]], [])
    write(home / ".claude.json", saved(PLAIN))
    assert "nothing was changed" in register("claude-code")
    path = write(home / ".claude.json", old := saved({"command": "old", "env": {"EXA_WEIGHT": "2"}}))
    register("claude-code")
    assert runs()[1:] == [
        ["mcp", "remove", *target],
        ["mcp", "add", "--env", "EXA_WEIGHT=2", *ours, *target, "--", *COMMAND],
    ]
    assert path.read_text() == old
    write(home / ".claude.json", saved({"command": "old", "env": {"EXA_API_KEY": KEY}}))
    with pytest.raises(WouldLose, match="holds a key"):
        register("claude-code")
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


def test_a_wheel_takes_its_providers_from_beside_it(tmp_path, fake):
    fake("uvx")
    core, exa = (write(tmp_path / f"{name}-0.1.0-py3-none-any.whl", "") for name in ("searchweave", "searchweave_exa"))
    assert launcher.through_uvx(f"{core}[exa]")[1:] == ["--from", f"{core}[exa]", "--with", str(exa), "searchweave"]
    with pytest.raises(UsageError, match="exactly one wheel of searchweave-brave"):
        launcher.through_uvx(f"{core}[exa,brave]")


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
