"""The opening that is answered before the SDK loads. tests/package runs this at both ends of the SDK's versions."""

import asyncio
import json
import logging
import os
import subprocess
import sys

import pytest
from mcp.server.stdio import stdio_server
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from searchweave.server.opening import Opening
from searchweave.server.protocol import build_server
from searchweave.tools.toolbox import Toolbox
from tests.harness import PROGRAM, serving

PREFIX = "io.modelcontextprotocol/"
CLIENT = {"name": "tests", "version": "0"}
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method} | ({"params": params} if params else {})


def initialize(version="2025-06-18", **changes):
    return request("initialize", 0, **{"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT} | changes)


def enveloped(method, version="2026-07-28", **changes):
    meta = {"protocolVersion": version, "clientCapabilities": {"roots": {}}} | changes
    return request(method, method, _meta={PREFIX + name: value for name, value in meta.items()})


LIST, DISCOVER = request("tools/list"), enveloped("server/discover")
# What a client sends, and how many of its requests are answered without the SDK.
OPENINGS = [
    *(([initialize(version), INITIALIZED, LIST], 2) for version in HANDSHAKE_PROTOCOL_VERSIONS),
    *(([enveloped("server/discover", each), enveloped("tools/list", each)], 2) for each in MODERN_PROTOCOL_VERSIONS),
    ([enveloped("server/discover", clientInfo=CLIENT), enveloped("tools/list", clientInfo=CLIENT)], 2),
    ([initialize(), request("tools/list", "東京", cursor=None, _meta={"progressToken": 0})], 2),
    ([initialize(), INITIALIZED, request("ping")], 1),
    ([initialize(), request("tools/list", cursor=5)], 1),
    ([initialize(), request("tools/list", cursor="next")], 1),
    ([initialize(), request("tools/list", _meta=5)], 1),
    ([initialize(), enveloped("tools/list")], 1),
    ([initialize(), DISCOVER], 1),
    ([DISCOVER, LIST], 1),
    ([DISCOVER, initialize()], 1),
    ([LIST], 0),
    ([enveloped("tools/list")], 0),
    ([initialize("2099-01-01")], 0),
    ([initialize(clientInfo=5)], 0),
    ([initialize(capabilities={"roots": 5})], 0),
    ([initialize() | {"id": True}], 0),
    ([enveloped("server/discover", "2099-01-01")], 0),
    ([enveloped("server/discover", clientCapabilities=None)], 0),
    ([request("server/discover")], 0),
]


async def early_replies(toolbox, messages):
    lines, written = [*map(json.dumps, messages), ""], []

    async def read():
        return lines.pop(0)

    await (opening := Opening(toolbox, written.append)).answer(read)
    return opening, [json.loads(line) for line in written]


async def sdk_replies(toolbox, messages):
    server, written = build_server(toolbox), asyncio.Queue()
    replies = []

    class Output:
        write = written.put

        async def flush(self):
            pass

    async def lines():
        for message in messages:
            yield json.dumps(message)
            if "id" in message:
                replies.append(json.loads(await asyncio.wait_for(written.get(), 30)))

    async with stdio_server(lines(), Output()) as streams:
        await server.run(*streams, server.create_initialization_options())
    return replies


@pytest.mark.parametrize("output", ["text", "json"])
async def test_each_early_reply_equals_the_sdks_and_the_rest_is_left_to_it(exa, deepseek, output):
    async with serving(output=output) as tools:
        toolbox = Toolbox(tools.app)
        for messages, count in OPENINGS:
            _, early = await early_replies(toolbox, messages)
            assert len(early) == count, messages
            assert early == (await sdk_replies(toolbox, messages))[:count]


async def test_a_reply_of_the_sdks_is_dropped_once_and_a_difference_is_logged(exa, caplog):
    async with serving() as tools:
        opening, (greeting, listing) = await early_replies(Toolbox(tools.app), [initialize(), LIST])
    with caplog.at_level(logging.WARNING):
        assert [opening.has_sent(json.dumps(greeting)) for _ in range(2)] == [True, False]
        assert not caplog.text
        assert opening.has_sent(json.dumps(listing | {"result": {}}))
        assert "differently" in caplog.text


def run(messages, command=PROGRAM):
    lines = "".join(json.dumps(message) + "\n" for message in messages)
    done = subprocess.run(command, input=lines, env=os.environ, capture_output=True, encoding="utf-8", timeout=60)
    return done, [json.loads(line) for line in done.stdout.splitlines()]


def test_requests_that_are_piped_in_at_once_get_one_reply_each(exa):
    done, replies = run([initialize(), INITIALIZED, LIST, request("ping", 2), request("tools/list", "1")])
    assert sorted(repr(reply["id"]) for reply in replies if "result" in reply) == ["'1'", "0", "1", "2"]
    assert (done.returncode, done.stderr) == (0, "")


def test_the_tools_are_listed_without_the_sdk_and_a_broken_one_ends_the_server_with_a_message(exa):
    broken = "import sys; sys.modules['mcp'] = None; from searchweave.__main__ import main; main()"
    done, (_, listing) = run([DISCOVER, enveloped("tools/list")], [sys.executable, "-c", broken])
    assert [tool["name"] for tool in listing["result"]["tools"]] == ["search", "fetch", "status"]
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "the MCP SDK cannot be loaded" in line) == (1, True)
