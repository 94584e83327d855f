import json
import tomllib

import pytest

from searchweave.contract.errors import ExpectedError
from standins.exa import KEY
from tests.harness import cli
from tests.installer.helpers import PLAIN, files_in, install, uninstall, write

CODEX, CURSOR = ".codex/config.toml", ".cursor/mcp.json"


@pytest.mark.parametrize("client", ["claude-desktop", "cursor", "codex", "vscode", "gemini", "opencode"])
def test_a_file_that_install_made_goes(home, client):
    install(client)
    assert "Removed the entry" in uninstall(client)
    assert files_in(home) == {}
    assert "nothing was changed" in uninstall(client)


@pytest.mark.parametrize(
    ("client", "file", "text"),
    [
        ("cursor", CURSOR, "{}"),
        ("cursor", CURSOR, '{"mcpServers": {}}'),
        ("cursor", CURSOR, '{\r\n\t// mine\r\n\t"mcpServers": {\r\n\t\t"a": {}, // old\r\n\t},\r\n}\r\n'),
        ("gemini", ".gemini/settings.json", '{"theme":"dark"}'),
        ("opencode", ".config/opencode/opencode.jsonc", '{"mcp": {"servers": {/* none yet */}}}'),
        ("codex", CODEX, '# mine\nmodel = "x"\n\n[mcp_servers.a]\ncommand = "a"\n\n# colours\n[tui]\nb = 1'),
        ("codex", CODEX, "mcp_optional_startup_grace_ms = 0\n"),
        ("codex", CODEX, '# about tui\n[tui]\nb = "#1"\n'),
    ],
)
def test_the_file_is_as_it_was_before_install(home, client, file, text):
    write(home / file, text)
    install(client)
    uninstall(client)
    assert files_in(home) == {file: text.encode()}


def test_what_was_written_after_install_stays(home):
    install("codex")
    path = home / CODEX
    text = path.read_text().replace("args =", "# no flags\nargs =")
    path.write_text(f"{text}\n# colours\n[tui]\nb = 1\n")
    assert "Removed mcp_optional_startup_grace_ms" in uninstall("codex")
    assert path.read_text().strip() == "# no flags\n# colours\n[tui]\nb = 1"


@pytest.mark.parametrize(
    "text",
    [
        '[mcp_servers.a]\ncommand = "a"\n# colours\n[tui]\nb = 1\n[mcp_servers.b]\ncommand = "b"\n',
        'mcp_servers.a.command = "a"\nmodel = "x"\n',
        'mcp_servers = {a = {command = "a"}}\n',
    ],
)
def test_codexs_servers_may_be_written_in_any_way(home, text):
    path = write(home / CODEX, text)
    install("codex")
    assert tomllib.loads(path.read_text())["mcp_servers"]["searchweave"].items() >= PLAIN.items()
    uninstall("codex")
    assert path.read_text() == text


def test_a_wait_that_the_owner_changed_stays(home):
    install("codex")
    path = home / CODEX
    path.write_text(path.read_text().replace("grace_ms = 0", "grace_ms = 9000"))
    uninstall("codex")
    assert tomllib.loads(path.read_text()) == {"mcp_optional_startup_grace_ms": 9000}


def test_the_owners_additions_to_the_entry_are_named_and_outlive_later_backups(home):
    entry = {**PLAIN, "env": {**PLAIN["env"], "EXA_API_KEY": KEY}, "cwd": "/srv"}
    path = write(home / CURSOR, before := json.dumps({"mcpServers": {"searchweave": entry, "other": {}}}))
    done = cli("uninstall", "cursor")
    assert (done.returncode, "(EXA_API_KEY, cwd)" in done.stdout, KEY in done.stdout) == (0, True, False)
    assert json.loads(path.read_text()) == {"mcpServers": {"other": {}}}
    install("cursor")
    uninstall("cursor")
    backup = path.with_name("mcp.json.searchweave.1.bak")
    assert (backup.read_text(), backup.stat().st_mode & 0o777, str(backup) in done.stdout) == (before, 0o600, True)


def test_a_command_that_the_owner_changed_is_not_lost(home):
    write(home / CURSOR, json.dumps({"mcpServers": {"searchweave": {**PLAIN, "command": "/bin/wrapper", "args": []}}}))
    assert "settings of your own (command, args)" in uninstall("cursor")


@pytest.mark.parametrize("entry", [{"url": "http://a.test/mcp"}, {"command": "docker"}, "off"])
def test_an_entry_that_install_did_not_write_stays(home, entry):
    write(home / CURSOR, text := json.dumps({"mcpServers": {"searchweave": entry}}))
    with pytest.raises(ExpectedError, match="was not written by `searchweave install`"):
        uninstall("cursor")
    assert files_in(home) == {CURSOR: text.encode()}


def test_the_entry_in_vs_codes_deprecated_file_is_found(home):
    text = json.dumps({"servers": {"searchweave": {"type": "stdio", **PLAIN}, "other": {}}})
    path = write(home / ".config/Code/User/mcp.json", text)
    uninstall("vscode")
    assert json.loads(path.read_text()) == {"servers": {"other": {}}}


def test_a_project_and_the_user_are_uninstalled_separately(home, project):
    install("cursor")
    install("cursor", project=True)
    uninstall("cursor", project=True)
    assert (list(files_in(home)), files_in(project)) == ([CURSOR], {})


def test_harness_gets_and_loses_its_plugin(home):
    path = write(home / ".dsh/cordis.patch.yml", own := "# mine\n- id: other\n")
    assert cli("install", "dsh").returncode == 0
    assert str(path.with_name("searchweave.mjs")) in path.read_text()
    assert cli("uninstall", "dsh").returncode == 0
    assert (path.read_text(), path.with_name("searchweave.mjs").exists()) == (own, False)
    write(path, "- [")
    refused = cli("install", "dsh")
    assert (refused.returncode, "was left as it is" in refused.stderr, "- insert:" in refused.stdout) == (1, True, True)


def test_claude_code_removes_its_own_entry(home, fake):
    runs = fake("claude")
    assert "nothing was changed" in uninstall("claude-code")
    write(home / ".claude.json", text := json.dumps({"mcpServers": {"searchweave": {"type": "stdio", **PLAIN}}}))
    uninstall("claude-code")
    assert runs() == [["mcp", "remove", "--scope", "user", "searchweave"]]
    assert files_in(home) == {".claude.json": text.encode()}
