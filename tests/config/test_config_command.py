import os
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from searchweave.config.secrets import masked_url
from searchweave.config_editor import values
from searchweave.config_editor.config_file import ConfigFile
from searchweave.contract.errors import UsageError
from standins.exa import KEY
from tests.harness import cli


@pytest.fixture
def config():
    return Path(os.environ["SEARCHWEAVE_CONFIG"])


def stored(name, *words):
    """The name and value that `config set` would write."""
    catalog = ConfigFile.open().catalog
    name, words = values.name_and_words(name, list(words))
    setting = catalog.named(name)
    return setting.name, values.checked(setting, values.from_arguments(setting, words), catalog)


@pytest.mark.parametrize(
    ("typed", "name", "value"),
    [
        ("SEARCHWEAVE_DAILY_BUDGET_USD 2.5", "daily_budget_usd", 2.5),
        ("daily-budget-usd=2", "daily_budget_usd", 2),
        ("EXA_WEIGHT = 0", "exa.weight", 0),
        ("Exa.Base_URL http://gateway.test/exa", "exa.base_url", "http://gateway.test/exa"),
        ("MERGE_DEDUPE off", "merge_dedupe", False),
        ("output “json”", "output", "json"),
        ("private_hosts a.test, b.test:8080 c.test", "private_hosts", ["a.test", "b.test:8080", "c.test"]),
        ('no_proxy ["a.test", "b.test"]', "no_proxy", ["a.test", "b.test"]),
        ("default_search_provider exa,brave", "default_search_provider", ["exa", "brave"]),
        ("searxng.language 1", "searxng.language", "1"),
        ("store memory", "store", "memory"),
        ("store my.db", "store", str(Path("my.db").absolute())),
    ],
)
def test_names_and_values_are_taken_as_people_type_them(typed, name, value):
    assert repr(stored(*typed.split())) == repr((name, value))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("daily_budget 2", r"did you mean daily_budget_usd\?"),
        ("daily_budget_usd 2,50", "daily_budget_usd: it should be a valid number"),
        ("daily_budget_usd 2 50", "takes one value"),
        ("daily_budget_usd", "the value is missing"),
        ("daily_budget_usd ${BUDGET}", "config unset daily_budget_usd"),
        ("exa.base_url gateway", "starts with http"),
        ("proxy socks4://proxy.test", "must be an http://"),
        ("default_search_provider exa,tavilly", r"did you mean tavily\?"),
        ("fetch_provider_order brave", "brave cannot fetch"),
        ("disable exaa", r"did you mean exa\?"),
        ("ca_bundle missing.pem", "not a readable file"),
        ("direct.nothing 1", "while direct is disabled"),
        ("BRAVE_SEARCH_API_KEY k3y", "run `searchweave keys set brave`"),
        ("http_token t0ken", "run `searchweave config set http_token`"),
        ("proxy ann:hunter2@proxy.test:8080", "run `searchweave config set proxy`"),
    ],
)
def test_a_bad_name_or_value_is_refused_with_its_cause(typed, cause):
    with pytest.raises(UsageError, match=cause):
        stored(*typed.split())


def test_set_and_unset_keep_comments_and_tell_of_the_environment(config):
    config.write_text("# mine\n[Exa]  # paid\nWeight = 2  # since May\n")
    assert "EXA_WEIGHT is set in this environment" in cli("config", "set", "exa.weight", "3", EXA_WEIGHT=1).stderr
    cli("config", "set", "daily_budget_usd", "2")
    assert tomllib.loads(config.read_text()) == {"daily_budget_usd": 2, "Exa": {"Weight": 3}}
    assert "EXA_WEIGHT is still set" in cli("config", "unset", "EXA_WEIGHT", EXA_WEIGHT=1).stderr
    assert config.read_text() == "# mine\ndaily_budget_usd = 2\n\n[Exa]  # paid\n# since May\n"


@pytest.mark.parametrize("arguments", [["exa.weight", "-1"], [KEY], ["exa.api_key", KEY], [f"EXA_API_KEY={KEY}"]])
def test_a_refusal_writes_nothing_and_shows_no_key(config, arguments):
    done = cli("config", "set", *arguments)
    assert (done.returncode, config.exists(), KEY in done.stderr) == (2, False, False)
    assert done.stderr.startswith("error: ")


@pytest.mark.parametrize("bad", ['"ftp://x"', "memory", r'"C:\temp\new.db"', r'"C:\Users\me.db"'])
def test_a_bad_value_can_be_mended_beside_another(config, bad):
    config.write_text(f'store = {bad}  # mine\noutput = "xml"\n')
    done = cli("config", "set", "store", "memory")
    assert (done.returncode, config.read_text()) == (0, 'store = "memory"  # mine\noutput = "xml"\n')
    assert "the server will not start: output in" in done.stderr


def test_a_broken_line_of_another_setting_is_left_alone(config):
    config.write_text(text := "[brave]\nweight = heavy\n")
    done = cli("config", "set", "exa.weight", "2")
    assert (done.returncode, "line 2" in done.stderr, config.read_text()) == (1, True, text)


def test_a_change_made_while_a_prompt_waits_is_kept(config):
    file = ConfigFile.open()
    config.write_text("debug = true\n")
    file.set(["exa", "api_key"], KEY)
    assert tomllib.loads(config.read_text()) == {"debug": True, "exa": {"api_key": KEY}}


def test_commands_at_one_moment_all_keep_their_change(config):
    names = ["exa", "deepseek", "brave", "tavily"]
    with ThreadPoolExecutor(len(names)) as threads:
        done = list(threads.map(lambda name: cli("keys", "set", name, stdin=KEY), names))
    assert [each.returncode for each in done] == [0] * len(names)
    assert tomllib.loads(config.read_text()) == {name: {"api_key": KEY} for name in names}


def test_a_new_list_names_the_entries_that_it_drops(config):
    config.write_text('private_hosts = "a.test, B.test, c.test"')
    assert "private_hosts no longer holds a.test,c.test;" in cli("config", "set", "private_hosts", "b.test").stderr
    assert cli("config", "set", "private_hosts", "B.test,d.test").stderr == ""


def test_a_misspelt_name_can_be_removed(config):
    config.write_text("ouput = 1\ndebug = true\n")
    assert (cli("config", "unset", "ouput").returncode, config.read_text()) == (0, "debug = true\n")


def test_a_secret_is_read_from_standard_input_into_a_private_file(config):
    config.touch(0o644)
    cli("config", "set", "proxy", stdin="http://ann:hunter2@proxy.test\n")
    assert tomllib.loads(config.read_text()) == {"proxy": "http://ann:hunter2@proxy.test"}
    assert config.stat().st_mode & 0o777 == 0o600


def test_the_list_gives_each_source_and_no_secret(config, monkeypatch):
    monkeypatch.delenv("EXA_BASE_URL")
    core = 'output = "xml"\nhttp_token = "hunter2"\nproxy = "ann:hunter2@proxy.test"\ntokn = "hunter2"\n'
    config.write_text(f'{core}[exa]\napi_key = "{KEY}"\nweight = 2\nbase_url = "https://a.test/{KEY}"\n')
    done = cli("config", "list", EXA_WEIGHT=3, store="redis://:hunter2@127.0.0.1")
    assert {
        "output xml the config file",
        "http_token [redacted] the config file",
        "proxy [redacted]@proxy.test the config file",
        "store redis://[redacted]@127.0.0.1 the variable SEARCHWEAVE_STORE",
        "merge_dedupe true default",
        "daily_budget_usd not set",
        "exa.weight 3 the variable EXA_WEIGHT, which overrides the config file",
    } <= {" ".join(line.split()) for line in done.stdout.splitlines()}
    assert done.stdout.index("exa.weight") < done.stdout.index("Other settings") < done.stdout.index("merge_dedupe")
    assert [secret for secret in (KEY, "hunter2") if secret in done.stdout + done.stderr] == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://t0ken@a.test/", "https://[redacted]@a.test/"),
        ("socks5://ann:p@ss/w#rd@a.test", "socks5://[redacted]@a.test"),
        ("redis://a.test?db=1&password=x", "redis://a.test?db=1&password=[redacted]"),
        *[(each, each) for each in ("ann@a.test", r"C:\Users\ann@work\a.db", "https://a.test/@ann")],
    ],
)
def test_only_the_secret_in_a_url_is_masked(text, shown):
    assert masked_url(text) == shown
