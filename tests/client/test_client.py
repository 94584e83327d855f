"""The Python API."""

import asyncio
import gc
import inspect
import json
import os
import pickle
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from pydantic import SecretStr

import searchweave.client
from searchweave.arguments.models import FetchArguments, SearchArguments
from searchweave.client import AsyncClient, Client, FetchReply, NoAnswerError, SearchReply
from standins import Reply
from standins.corpus import page_text
from standins.exa import KEY, Exa
from tests.examples import examples
from tests.harness import cli, wait_until

URL = "https://example.org/tides"


@pytest.fixture
def web(exa):
    with Client(settings={"exa.rate_limit": 0}) as client:
        yield client


def run_program(source):
    ended = subprocess.run([sys.executable, "-c", textwrap.dedent(source)], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


def spent():
    return json.loads(cli("usage", "--json").stdout)["spend_usd"]


def test_the_exports():
    assert searchweave.client.__all__ == [
        "AsyncClient",
        "Client",
        "FetchReply",
        "NoAnswerError",
        "SearchReply",
        "Status",
    ]


@pytest.mark.parametrize("client", [Client, AsyncClient])
@pytest.mark.parametrize(
    ("tool", "model", "reply"), [("search", SearchArguments, SearchReply), ("fetch", FetchArguments, FetchReply)]
)
def test_each_method_has_its_tools_arguments_and_defaults(client, tool, model, reply):
    signature = inspect.signature(getattr(client, tool))
    defaults = {name: each.default for name, each in signature.parameters.items() if name not in ("self", "options")}
    expected = {name: field.default for name, field in model.model_fields.items()}
    expected |= {"max_chars": None} if tool == "fetch" else {}
    assert {name: value or None for name, value in defaults.items()} == {n: v or None for n, v in expected.items()}
    assert signature.return_annotation is reply
    assert inspect.iscoroutinefunction(getattr(client, tool)) == (client is AsyncClient)


def test_results_dump_to_what_the_commands_print(exa):
    with Client(settings={"reuse_ms": 0}) as web:
        replies = web.search("tides", count=3), web.fetch(URL), web.status()
    commands = ["search", "tides", "--count=3"], ["fetch", URL, "--max-chars=99999"], ["status"]
    for reply, command in zip(replies, commands, strict=True):
        assert reply.model_dump(mode="json") == json.loads(cli(*command, "--json", reuse_ms=0).stdout)
    assert replies[0].results[0].published == date(2026, 3, 5)


def test_a_page_comes_whole_unless_a_size_is_given(web, exa):
    exa.pages[URL] = long = page_text(URL) * 20
    assert web.fetch(f"{URL}#springs-and-neaps").pages[0].content == long
    (first,) = web.fetch(URL, max_chars=500).pages
    assert len(first.content) <= 500
    assert first.content + web.fetch(cursor=first.pagination.next_cursor).pages[0].content == long


def test_python_values_and_a_providers_options_are_passed_on(web, exa):
    web.search("tides", include_domains=("example.org",), start_published_date=date(2026, 1, 2), type="fast")
    asked = exa.requests[0].json
    assert (asked["includeDomains"][0], asked["type"]) == ("example.org", "fast")
    assert asked["startPublishedDate"].startswith("2026-01-02")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"query": " "}, "query"),
        ({"count": "many"}, "count: expected a whole number"),
        ({"cuont": 3}, "did you mean count"),
        ({"provider": "brave"}, "BRAVE_API_KEY"),
        ({"type": "quick"}, "type: expected one of"),
        ({"end_published_date": "03/04/2026"}, "ambiguous"),
        ({"query": "see http://10.0.0.5/wiki?token=abc123def456ghi789"}, "not sent to a remote service"),
    ],
)
def test_a_bad_argument_is_a_value_error_and_costs_nothing(web, exa, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        web.search(**{"query": "tides"} | arguments)
    assert not exa.requests


def test_no_results_is_an_empty_list_and_no_answer_an_error_without_the_key(web, exa):
    exa.rows = []
    assert web.search("nothing").results == []
    exa.always = Reply({"error": f"{KEY} is not allowed"}, 403)
    for call in (lambda: web.search("tides"), lambda: web.fetch(URL, provider="exa")):
        with pytest.raises(NoAnswerError, match=r"^exa: HTTP 403: \[redacted\]") as raised:
            call()
        (failure,) = pickle.loads(pickle.dumps(raised.value)).failures
        assert (failure.provider, failure.kind) == ("exa", "auth")


@pytest.mark.parametrize(
    "spell",
    [
        lambda url: {"EXA_API_KEY": KEY, "EXA_BASE_URL": url},
        lambda url: {"exa_api_key": SecretStr(KEY), "exa.base_url": url},
        lambda url: {"Exa": {"API_KEY": KEY, "base-url": url, "weight": None}, "direct": {"api_key": "disabled"}},
    ],
)
def test_settings_in_any_spelling_override_the_environment_and_the_file(spell, tmp_path):
    (tmp_path / "home" / "config.toml").write_text('[exa]\napi_key = "from-the-file"\n')
    before = dict(os.environ)
    with Exa() as exa, Client(settings=spell(exa.url)) as web:
        assert len(web.search("tides").results) == 8
    assert os.environ == before


def test_settings_take_numbers_booleans_lists_and_paths(exa, deepseek, tmp_path, monkeypatch):
    monkeypatch.setenv("SEARCHWEAVE_PRIVATE_HOSTS", "example.org")
    settings = {"SEARCHWEAVE_STORE": tmp_path / "own.db", "daily_budget_usd": 0.01, "MERGE_DEDUPE": False}
    with Client(settings=settings | {"default_search_provider": ["exa"], "private_hosts": []}) as web:
        assert web.fetch(URL, provider="exa").pages
        assert web.search("one").providers == ["exa"]
        with pytest.raises(NoAnswerError, match=r"daily budget of \$0.01"):
            web.search("two")
    assert (tmp_path / "own.db").exists()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"daily_budget": 1}, "did you mean daily_budget_usd"),
        ({"exa": {"apikey": "secret"}}, "did you mean EXA_API_KEY"),
        ({"PATH": "secret"}, "PATH is no setting"),
        ({"daily_budget_usd": "secret"}, "SEARCHWEAVE_DAILY_BUDGET_USD: "),
        ({"store": object()}, "must be text"),
        ({"store": "memory", "SEARCHWEAVE_STORE": "memory"}, "are the same"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(settings, complaint):
    with pytest.raises(ValueError, match=complaint) as raised:
        Client(settings=settings)
    assert "secret" not in str(raised.value)


def test_threads_share_a_client_and_its_answers(web, exa):
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(web.search, ["ebb", "flood"] * 8))
    assert [reply.query for reply in replies] == ["ebb", "flood"] * 8
    assert len(exa.requests) == 2


async def test_both_clients_work_inside_a_running_loop(web):
    async with AsyncClient() as other:
        assert (await other.search("tides")).results == web.search("tides").results
    with pytest.raises(RuntimeError, match="closed"):
        await other.status()


def test_an_async_client_outlives_its_event_loops_and_stops_when_dropped(exa):
    before, web = set(threading.enumerate()), AsyncClient()
    assert [asyncio.run(web.search(query)).query for query in ("ebb", "flood")] == ["ebb", "flood"]
    del web
    gc.collect()
    wait_until(lambda: set(threading.enumerate()) <= before)
    assert spent() == 0.014


def test_closing_ends_a_call_in_flight(web, exa):
    exa.delay = 600
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(web.search, "tides")
        wait_until(lambda: exa.requests)
        web.close()
        with pytest.raises(RuntimeError, match="closed"):
            waiting.result()


def test_a_program_that_never_closes_its_client_exits_with_its_spend_recorded_and_its_globals_untouched(exa):
    run_program("""
        import asyncio, gc, logging, signal, sys

        def state():
            handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
            logs = [(each.level, each.handlers[:]) for each in (logging.root, logging.getLogger("searchweave"))]
            return handlers, logs, gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), sys.getswitchinterval()

        before = state()
        from searchweave.client import AsyncClient, Client

        web, other = Client(), AsyncClient()
        web.search("ebb")
        asyncio.run(other.search("flood"))
        assert state() == before
        assert not {"mcp", "typer", "starlette"} & sys.modules.keys()
    """)
    assert spent() == 0.014


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not fork by default")
def test_a_forked_child_can_use_a_client_made_before_the_fork_and_one_of_its_own(exa):
    run_program("""
        import multiprocessing, warnings
        from searchweave.client import Client

        def use(client, word):
            assert client.search(word).results
            assert client.fetch(f"https://example.org/{word}", query="spring tides").pages[0].content

        warnings.simplefilter("ignore", DeprecationWarning)
        web = Client()
        use(web, "parent")
        child = multiprocessing.get_context("fork").Process(target=lambda: (use(web, "old"), use(Client(), "new")))
        child.start()
        child.join(30)
        child.kill()
        assert child.exitcode == 0
        use(web, "again")
    """)
    assert spent() == 0.032


@pytest.mark.parametrize(
    ("before", "late"),
    [
        ("from searchweave.client import Client; web = Client()", "web.search('tides')"),
        ("from searchweave.client import Client", "Client().search('tides')"),
    ],
)
def test_a_thread_that_outlives_the_main_one_is_told_why_at_once(exa, before, late):
    said = run_program(f"""
        import threading
        {before}

        def outlive():
            threading.main_thread().join()
            try:
                {late}
            except RuntimeError as error:
                print(error)

        threading.Thread(target=outlive).start()
    """)
    assert said.startswith("the main thread has ended")


def test_the_manuals_examples_run(exa):
    """Those that need an agent framework run with the real apps."""
    searching, awaiting, failing = (run_program(each) for each in examples("python.md") if "agent" not in each)
    assert "# Tide notes from https://example.org/reading-tide-tables" in searching
    assert awaiting == "Reading tide tables\n" * 2
    assert "daily budget" in failing
