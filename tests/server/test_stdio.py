"""The real process, on a pipe."""

import json
import os
import re
import signal
import subprocess
import sys
from functools import partial

import pytest
from mcp import Client, StdioServerParameters

from standins import Reply
from standins.environment import with_site_readers
from standins.exa import KEY
from tests.harness import PROGRAM, Tools, cli, piped, wait_until

NOISY = """
    import os, subprocess, sys
    print("noise at import")
    os.write(1, b"raw noise")

    @hookimpl
    def provider():
        return Provider(name="noisy")

    @hookimpl
    async def search(request):
        print("noise in a call", file=sys.__stdout__, flush=True)
        subprocess.run([sys.executable, "-c", "import sys; print('noise from a child', sys.stdin.read())"])
        return SearchResponse(hits=[Hit(url="https://a.test/")])
"""
STUCK = """
    import asyncio, pathlib, time

    @hookimpl
    def provider():
        return Provider(name="stuck")

    @hookimpl
    async def search(request):
        pathlib.Path(request.query).touch()
        {how}
"""


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_both_protocol_generations_call_all_three_tools(exa, deepseek, mode):
    server = StdioServerParameters(command=sys.executable, args=PROGRAM[1:], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        tools, steps = Tools(client), []

        async def progress(done, total, message):
            steps.append(done)

        assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
        found = await client.call_tool("search", {"query": "tides"}, progress_callback=progress)
        assert found.content[0].text.startswith('8 results for "tides" from exa + deepseek (4 found by both)')
        assert steps == [1, 2]
        assert "Heights are given" in (await tools.fetch("https://example.org/tides")).text
        assert "exa: ready" in (await tools.status()).text


def test_nothing_a_plugin_prints_reaches_the_protocol_stream_or_the_json(install_plugin):
    install_plugin("noisy", NOISY)
    with piped() as server:
        assert "https://a.test/" in server.call("search", query="x").text
        rest, log = server.process.communicate(timeout=30)
    assert rest == b""
    assert all(noise in log for noise in (b"noise at import", b"raw noise", b"in a call", b"from a child"))
    assert json.loads(cli("search", "y", "--json").stdout)["providers"] == ["noisy"]


@pytest.mark.parametrize(
    "how", ["await asyncio.sleep(600)", "await asyncio.to_thread(time.sleep, 600)", "time.sleep(600)"]
)
def test_the_process_ends_when_stdin_closes_whatever_a_plugin_is_doing(install_plugin, tmp_path, how):
    install_plugin("stuck", STUCK.format(how=how))
    with piped(search_http_timeout_ms=600_000, request_timeout_ms=600_000) as server:
        server.send("tools/call", {"name": "search", "arguments": {"query": str(tmp_path / "called")}})
        wait_until((tmp_path / "called").exists)
        server.process.stdin.close()
        assert server.process.wait(timeout=20) == 0


def test_a_call_that_was_accepted_is_answered_after_input_ends(exa):
    patient = (
        "from searchweave.server import stdio; stdio.FINISH_S = 600; from searchweave.__main__ import main; main()"
    )
    exa.delay = 0.2
    with piped([sys.executable, "-c", patient]) as server:
        server.send("tools/call", {"name": "search", "arguments": {"query": "tides"}})
        cancelled = server.send("tools/call", {"name": "search", "arguments": {"query": "never mind"}})
        server.send("notifications/cancelled", {"requestId": cancelled}, notification=True)
        (reply,) = server.process.communicate(timeout=60)[0].splitlines()
    assert "8 results" in json.loads(reply)["result"]["content"][0]["text"]


def spend_usd():
    return json.loads(cli("usage", "--json").stdout)["spend_usd"]


@pytest.mark.parametrize(("number", "settings"), [(signal.SIGTERM, {}), (signal.SIGKILL, {"daily_budget_usd": 1})])
def test_requests_on_their_way_are_recorded_when_the_server_is_stopped(exa, number, settings):
    exa.delay = 600
    with piped(search_http_timeout_ms=600_000, **settings) as server:
        for query in "abc":
            server.send("tools/call", {"name": "search", "arguments": {"query": query}})
        wait_until(lambda: len(exa.requests) == 3)
        server.process.send_signal(number)
        assert server.process.wait(timeout=20) in (-number, 128 + number)
    assert spend_usd() == 0.021


def test_a_request_is_recorded_when_the_command_gets_ctrl_c(exa):
    exa.delay = 600
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell starts a background job with it ignored.
    with subprocess.Popen([*PROGRAM, "search", "tides"], stderr=subprocess.PIPE, preexec_fn=heed) as command:
        wait_until(lambda: exa.requests)
        command.send_signal(signal.SIGINT)
        assert (command.communicate(timeout=20)[1], command.returncode) == (b"", 130)
    assert spend_usd() == 0.007


def test_a_signal_ends_the_process_and_records_the_spend_while_a_plugin_blocks_the_loop(install_plugin, tmp_path):
    priced = "time.sleep(600)\n\n    @hookimpl\n    def estimate():\n        return Estimate(cost_usd=0.5)"
    install_plugin("stuck", STUCK.format(how=priced))
    with piped() as server:
        server.send("tools/call", {"name": "search", "arguments": {"query": str(tmp_path / "called")}})
        wait_until((tmp_path / "called").exists)
        server.process.terminate()
        assert server.process.wait(timeout=20) == 128 + signal.SIGTERM
    assert spend_usd() == 0.5


def test_a_client_that_never_reads_the_log_cannot_stop_the_server(exa):
    with piped(debug=True) as server:
        for _ in range(10):  # Far more than a pipe holds.
            assert "exa: ready" in server.call("status", padding="x" * 90_000).text
        server.process.stdin.close()
        assert server.process.wait(timeout=20) == 0


def test_the_process_ends_when_stdout_closes(exa):
    with piped() as server:
        server.process.stdout.close()
        server.send("tools/list")
        assert server.process.wait(timeout=20) == 0


def test_a_cancelled_call_gets_no_reply_and_the_server_goes_on(exa):
    exa.script.append(Reply(delay=600))
    with piped() as server:
        slow = server.send("tools/call", {"name": "search", "arguments": {"query": "slow"}})
        wait_until(lambda: exa.requests)
        server.send("notifications/cancelled", {"requestId": slow}, notification=True)
        assert '"quick"' in server.call("search", query="quick").text
        assert re.search(rb"search time=\d+ms outcome=cancelled", server.process.communicate(timeout=30)[1])


@pytest.mark.parametrize("encoding", ["gbk", "cp1252"])
def test_any_script_survives_a_legacy_console(exa, encoding):
    query = "東京 café 🙂"
    with piped(PYTHONIOENCODING=encoding, reuse_ms=0) as server:
        assert query in server.call("search", query=query).text
    assert json.loads(cli("search", query, "--json", PYTHONIOENCODING=encoding, reuse_ms=0).stdout)["query"] == query
    assert cli("search", query, PYTHONIOENCODING="ascii", reuse_ms=0).returncode == 0
    assert [request.json["query"] for request in exa.requests] == [query] * 3


@pytest.mark.parametrize("debug", [False, True])
def test_each_call_logs_one_line_with_no_key_and_no_query_unless_debugging(exa, debug):
    with piped(debug=debug) as server:
        server.call("search", query="private matter")
        server.call("search", query=f"401 {KEY} postgres://ann:hunter2secret@db/prod")
        line, refused = server.process.communicate(timeout=30)[1].decode().splitlines()
    assert "search providers=exa time=" in line
    assert "cost=$0.007 outcome=ok" in line
    assert ("private matter" in line) == debug
    assert ("outcome=refused" in refused, KEY in refused, "hunter2" in refused) == (True, False, False)


def test_an_idle_server_prepares_for_a_search_and_a_search_loads_no_code_for_reading(exa, tmp_path):
    imports = tmp_path / "imports"
    program = f"""if True:
        import sys
        imports = open({str(imports)!r}, "w", buffering=1)
        sys.addaudithook(lambda event, details: event == "exec" and print(details[0].co_filename, file=imports))
        from searchweave.__main__ import main
        main()
    """
    with piped([sys.executable, "-c", program], with_site_readers(os.environ)) as server:
        wait_until(lambda: "httpcore" in imports.read_text())
        assert not exa.requests
        assert not server.call("search", query="tides").is_error
    files = imports.read_text()
    assert not re.findall(r"pdfium|anydoc|lxml|selectolax|protego|PIL|searchweave_direct.(?:parsers|workers)", files)
    assert not re.findall(r"searchweave.reading|searchweave_(?:github|stackexchange|npm).(?!__init__|hooks)\w+", files)
