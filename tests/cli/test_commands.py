"""The command line."""

import json
import os
import re
import sqlite3
from contextlib import closing
from importlib import metadata

import pytest

from standins import Reply
from tests.harness import cli


def test_flags_go_anywhere_and_mean_what_the_arguments_mean(exa, deepseek):
    flags = ["--count=3", "--domain", "example.org", "--domain", "example.com", "--after", "2026", "--category", "NEWS"]
    run = cli("search", "--json", "tide", "--content", "tables", "-site:github.com", *flags, "--ori-question", "Why?")
    found = json.loads(run.stdout)
    assert list(found) == ["query", "providers", "results", "failures", "notes", "cost_usd", "next_cursor", "queries"]
    assert list(found["results"][0]) == [
        "url", "title", "snippet", "summary", "published", "author", "site", "sources", "ranks", "snippets", "extras",
        "content", "pagination", "queries",
    ]  # fmt: skip
    assert (run.returncode, run.stderr, found["query"]) == (0, "", "tide tables -site:github.com")
    sent = exa.requests[0].json
    assert (sent["numResults"], sent["category"], sent["includeDomains"][:2]) == (3, "news", flags[2:5:2])
    assert deepseek.requests[0].json["ori_question"] == "Why?"
    assert len(found["results"][0]["content"]) == 4000


def test_output_has_no_size_limit(exa):
    exa.pages["https://a.test"] = "tide " * 20_000
    assert cli("fetch", "a.test", "--max-chars", "100000", max_reply_bytes=1000).stdout.count("tide ") > 20_000


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["search"], 2, "query: it is required"),
        (["search", "x", "--cuont", "3"], 2, "did you mean --count?"),
        (["search", "x", "--before", "03/05/2026"], 2, "--before: '03/05/2026' is ambiguous"),
        (["search", "x", "--provider", "deepseek"], 1, "set DEEPSEEK_API_KEY"),
        (["fetch"], 2, "give a url"),
        (["--port", "0"], 2, "--port"),
    ],
)
def test_an_expected_error_has_its_exit_code_and_no_traceback(exa, arguments, code, message):
    run = cli(*arguments)
    assert (run.returncode, run.stdout, exa.requests) == (code, "", [])
    assert message in run.stderr
    assert "Traceback" not in run.stderr


def test_only_retrieving_nothing_exits_1_and_usage_keeps_the_score(exa, deepseek):
    assert cli("search", "private words").returncode == 0
    exa.always = Reply(status=400)
    assert cli("search", "partial").returncode == 0
    failed = cli("search", "x", "--provider", "exa", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["failures"][0]["kind"]) == (1, "rejected")

    assert cli("cache", "clear").returncode == 0
    keys = ("name", "calls", "failures", "spend_usd", "only_found", "only_found_per_usd")
    assert [[each[key] for key in keys] for each in json.loads(cli("usage", "--json").stdout)["providers"]] == [
        ["deepseek", 2, 0, 0.0015, 12, 8000],
        ["exa", 3, 2, 0.007, 4, 571.4],
    ]
    assert "Today (UTC): $0.0085 of a budget of $2" in cli("usage", daily_budget_usd=2).stdout
    with closing(sqlite3.connect(os.environ["SEARCHWEAVE_STORE"])) as store:
        assert not any(word in "".join(store.iterdump()) for word in ("private", "example"))


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        *((spelling, metadata.version("searchweave") + "\n") for spelling in ("--version", "-v", "version")),
        *((spelling, "Usage: searchweave") for spelling in ("-h", "help")),
        ("--instructions", "Use search"),
    ],
)
def test_the_older_spellings_of_version_and_help_work_with_no_key(argument, expected):
    run = cli(argument)
    assert run.returncode == 0
    assert run.stdout.startswith(expected)


def test_a_pipe_gets_utf_8_in_any_locale_unless_another_encoding_is_asked_for(exa):
    exa.pages["https://a.test"] = "昆布 grows in cold water. " * 20
    ascii_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": 0, "PYTHONUTF8": 0}
    assert "昆布" in cli("fetch", "a.test", **ascii_locale).stdout
    assert "\\u6606\\u5e03" in cli("fetch", "a.test", PYTHONIOENCODING="ascii").stdout


def test_the_name_of_a_file_here_is_not_sent_as_a_host(exa, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.org").touch()
    run = cli("fetch", "notes.org#top")
    assert (run.returncode, "is a file here" in run.stderr, exa.requests) == (2, True, [])
    assert cli("fetch", "https://notes.org").returncode == 0


@pytest.mark.parametrize("command", ["fetch", "config set", "serve"])
def test_help_shows_no_python_types(command):
    text = cli(*command.split(), "--help").stdout
    assert text.startswith(f"Usage: searchweave {command}")
    assert not re.search(r"<\w|\{[A-Z]", text)
