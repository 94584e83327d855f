import os
from pathlib import Path

import pytest

from searchweave.app.installation import Installation
from searchweave.contract.errors import ConfigError
from tests.harness import cli

TEXT = '# Für später\ndisable = ["direct", "brave"]\nreuse_ms = 5\n\n[exa]\napi_key = "k3y-0"\nweight = 2\n'


def load(content, **variables):
    path = Path(os.environ["SEARCHWEAVE_CONFIG"])
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Installation.load({"SEARCHWEAVE_CONFIG": str(path), **variables})


def values(installation):
    (exa,) = installation.registry.for_search(["exa"])
    settings = installation.settings
    return settings.disable, settings.reuse_ms, exa.settings.api_key.get_secret_value(), exa.settings.weight


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("[exa]", "[Exa]").replace("api_key", "API_KEY"),
        TEXT.replace('["direct", "brave"]', '"direct, Brave"').replace("= 5", '= "5"'),
        TEXT.replace('"k3y-0"', '" k3y-0\\n"'),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved_or_typed(content):
    installation = load(content)
    assert values(installation) == (["direct", "brave"], 5, "k3y-0", 2)
    assert installation.warnings() == []


def test_the_environment_wins_unless_it_is_empty_or_a_placeholder():
    installation = load(TEXT, SEARCHWEAVE_REUSE_MS="7", EXA_API_KEY="${EXA_API_KEY}", EXA_WEIGHT="")
    assert values(installation)[1:] == (7, "k3y-0", 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[exa]\n\napi_key = s3cret\n", 'line 3.*"straight quotes"'),
        ("[exa]\r\napi_key = “s3cret”\r\n", 'line 2.*"straight quotes"'),
        ('[exa]\napi_key = "s3cret', "line 2"),
        ('[exa]\napi_key = "s3cret"\n[exa]\n', "twice.*line 3"),
        ('ca_bundle = "C:\\Users\\ca.pem"', "line 1.*'single quotes'"),
        ('store = "C:\\temp\\new.db"', "store.*'single quotes'"),
        ('[exa]\napi_key = "s3cret"\n[EXA]\nweight = 2\n', "exa twice, in different case"),
        ('[exa]\napi_key = ["s3cret"]\n', "exa.api_key in .*text in quotes"),
        ("debug =\xa0true", r"line 1.*invisible character U\+00A0"),
        ("```toml\ndebug = true\n```", "line 1.*a line is name = value"),
        ('reuse_ms = "soon"', "reuse_ms in .*integer"),
        ("\n# für".encode("cp1252"), r"not UTF-8 text \(line 2\)"),
    ],
)
def test_a_fault_is_located_and_no_value_is_quoted(content, message):
    with pytest.raises(ConfigError, match=message) as refusal:
        load(content)
    assert "config.toml" in str(refusal.value)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("reuse-ms = 5", "did you mean reuse_ms?"),
        ('EXA_API_KEY = "k3y"', "did you mean exa.api_key?"),
        ('[exa]\napikey = "k3y"', "did you mean exa.api_key?"),
        ('[tavilly]\napi_key = "k3y"', "did you mean tavily?"),
        ('[exa]\nproxy = "a.test:1"', "move proxy above the first [table]"),
    ],
)
def test_an_unknown_setting_is_named_with_the_nearest_known_one(content, hint):
    (warning,) = load(content).warnings()
    assert warning.endswith(f"is not a setting ({hint})")


@pytest.mark.parametrize("store", ["data/store.db", "Memory", "~/store.db", "/var/store.db", "redis://a.test/0"])
def test_only_a_relative_path_starts_at_the_file(store):
    installation = load(f'store = "{store}"')
    assert installation.settings.store == (str(installation.config.path.parent / store) if "data" in store else store)


def test_the_default_file_is_in_the_users_config_folder(tmp_path):
    (tmp_path / "searchweave").mkdir()
    (tmp_path / "searchweave/config.toml").write_text("[exa")
    done = cli("status", config="", XDG_CONFIG_HOME=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"error: {tmp_path}/searchweave/config.toml is not valid TOML")
