import os
import pty
import subprocess
import tomllib
from pathlib import Path

import pytest

from searchweave.config_editor.keys import pasted_key
from searchweave.contract.errors import UsageError
from standins.exa import KEY
from tests.harness import PROGRAM, cli


@pytest.fixture
def config():
    return Path(os.environ["SEARCHWEAVE_CONFIG"])


def test_a_stored_key_is_private_and_reaches_the_provider(exa, tmp_path, monkeypatch):
    monkeypatch.delenv("EXA_API_KEY")
    config = tmp_path / "new/folder/config.toml"
    done = cli("keys", "set", "Exa", stdin=f"{KEY}\n", config=config)
    assert KEY not in done.stdout + done.stderr
    assert config.stat().st_mode & 0o777 == 0o600
    assert [file for file in config.parent.iterdir() if KEY in file.read_text()] == [config]
    assert cli("search", "tides", config=config).stdout.startswith("8 results")


def test_the_prompt_does_not_show_the_key(config):
    terminal, its_end = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_end)
    with subprocess.Popen([*PROGRAM, "keys", "set", "exa"], start_new_session=True, **streams) as process:
        shown = os.read(terminal, 4096)
        os.write(terminal, f"{KEY}\n".encode())
        while b"restarted" not in shown:
            shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(its_end)
    assert (process.returncode, KEY.encode() in shown) == (0, False)
    assert tomllib.loads(config.read_text()) == {"exa": {"api_key": KEY}}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_comments_line_ends_and_a_link_survive_even_with_bad_settings(config, tmp_path, encoding):
    text = '# Mine, für später\r\noutput = "xml"\r\n\r\n[Exa] # paid\r\nAPI_KEY = "old"  # from May\r\nweight = -1\r\n'
    (target := tmp_path / "dotfile").write_bytes(text.encode(encoding))
    config.symlink_to(target)
    assert cli("keys", "set", "exa", stdin=KEY).returncode == 0
    assert config.is_symlink()
    assert target.read_bytes() == text.replace("old", KEY).encode(encoding)
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["exa.weight = 2\ndebug = true", "exa = {weight = 2}\ndebug = true\n"])
def test_a_key_joins_a_table_however_it_is_written(config, text):
    config.write_text(text)
    cli("keys", "set", "exa", stdin=KEY)
    assert tomllib.loads(config.read_text()) == {"exa": {"weight": 2, "api_key": KEY}, "debug": True}


@pytest.mark.parametrize(
    "pasted",
    [
        "k3y-0==",
        "\ufeff  k3y-0==\u200b\r\n",
        "“k3y-0==”",
        "Bearer k3y-0==",
        "EXA_API_KEY=k3y-0==",
        "export EXA_API_KEY='k3y-0=='",
        '$env:EXA_API_KEY = "k3y-0=="',
        'api_key = "k3y-0=="',
        '    "EXA_API_KEY": "k3y-0==",',
    ],
)
def test_what_is_pasted_with_a_key_is_trimmed(pasted):
    assert pasted_key(pasted, "exa") == "k3y-0=="


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("\n", "empty"),
        ('EXA_API_KEY=""', "empty"),
        *[(each, "placeholder") for each in ("${EXA_API_KEY}", "%KEY%", "<key>", "YOUR_API_KEY_HERE", "sk-...9f")],
        ("BRAVE_API_KEY=k3y", "another provider's key"),
        ("k3y\nmore", "line break"),
        ("k3é", "not ASCII"),
    ],
)
def test_what_is_not_a_key_is_refused(pasted, cause):
    with pytest.raises(UsageError, match=cause):
        pasted_key(pasted, "exa")


@pytest.mark.parametrize("arguments", [["exa", KEY], [KEY], ["exa", f"--key={KEY}"], [f"exa={KEY}"]])
def test_a_key_given_as_an_argument_is_neither_taken_nor_shown(config, arguments):
    done = cli("keys", "set", *arguments, stdin=KEY)
    assert (done.returncode, config.exists()) == (2, False)
    assert KEY not in done.stdout + done.stderr


@pytest.mark.parametrize(("name", "message"), [("tavilly", "did you mean tavily?"), ("searxng", "takes no key")])
def test_only_a_provider_that_takes_a_key_gets_one(name, message):
    done = cli("keys", "set", name, stdin=KEY)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_a_file_with_a_syntax_error_is_left_alone(config):
    config.write_text("# mine\n[exa\n")
    done = cli("keys", "set", "exa", stdin=KEY)
    assert (done.returncode, "line 2" in done.stderr, config.read_text()) == (1, True, "# mine\n[exa\n")


def test_the_list_says_where_each_key_comes_from(config):
    config.write_text(f'[deepseek]\napi_key = "{KEY}"\n')
    assert "EXA_API_KEY is set in this environment" in cli("keys", "set", "exa", stdin=KEY, EXA_API_KEY=KEY).stderr
    listed = cli("keys", "list", EXA_API_KEY=KEY, BRAVE_SEARCH_API_KEY=KEY, TAVILY_API_KEY="${KEY}").stdout
    rows = [" ".join(line.split()) for line in listed.splitlines()]
    assert [row for row in rows if row.startswith(("exa ", "deepseek ", "brave ", "tavily "))] == [
        "exa the variable EXA_API_KEY, which overrides the config file",
        "deepseek the config file",
        "brave the variable BRAVE_SEARCH_API_KEY",
        "tavily not set (TAVILY_API_KEY holds an unexpanded placeholder)",
    ]
    assert KEY not in listed


def test_removing_a_key_leaves_the_rest(config):
    config.write_text(f'# mine\n[exa]\napi_key = "{KEY}"\nweight = 2\n')
    assert "EXA_API_KEY is still set" in cli("keys", "remove", "exa", EXA_API_KEY=KEY).stderr
    assert config.read_text() == "# mine\n[exa]\nweight = 2\n"
    assert "holds no key for exa" in cli("keys", "remove", "exa").stdout
