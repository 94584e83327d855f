"""The session cap, silent connections and the log, each without a server process."""

import asyncio
import itertools
import logging
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvicorn
from starlette.datastructures import Headers
from starlette.responses import Response

from searchweave.config.redaction import Redactor
from searchweave.server import connections
from searchweave.server.log import MOST_WAITING_LINES, LogWriter
from searchweave.server.session_cap import SessionCap, discard
from tests.harness import wait_until


async def test_the_session_that_is_evicted_has_been_idle_longest_and_for_a_second():
    now, names, deleted = 0, iter("abcdefgh"), []

    async def sdk(scope, receive, send):
        session = Headers(scope=scope).get("mcp-session-id") or next(names)
        deleted.extend(session * (scope["method"] == "DELETE"))
        await Response(headers={"mcp-session-id": session})(scope, receive, send)

    async def request(method="POST", **headers):
        raw = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
        await cap({"type": "http", "method": method, "headers": raw}, None, discard)

    cap = SessionCap(sdk, 3, lambda: now)
    for now in (0, 0.1, 0.2):  # noqa: B007
        await request()
    await request(mcp_session_id="a")
    await request("DELETE", mcp_session_id="c")
    now = 5
    await request()
    await request(mcp_protocol_version="2026-07-28")
    assert deleted == ["c"]
    for _ in range(3):
        await request()
    assert deleted == ["c", "b", "a"]


@pytest.mark.parametrize("sent", [b"", b"GET / HT", b"POST / HTTP/1.0\r\nContent-Length: 2\r\n\r\n{"])
async def test_a_connection_whose_request_stops_arriving_is_closed_and_one_that_awaits_its_reply_is_not(
    monkeypatch, sent
):
    monkeypatch.setattr(connections, "SILENCE_S", 0.2)
    release = asyncio.Event()

    async def app(scope, receive, send):
        await release.wait()
        await Response("late")(scope, receive, send)

    config = uvicorn.Config(app, http=connections.HttpProtocol, lifespan="off", log_config=None)
    config.load()
    state, loop = uvicorn.server.ServerState(), asyncio.get_running_loop()

    async def connect(data):
        ours, theirs = socket.socketpair()
        ours.sendall(data)
        await loop.connect_accepted_socket(lambda: connections.HttpProtocol(config, state, {}), theirs)
        return await asyncio.open_connection(sock=ours)

    asking, silent = await connect(b"GET / HTTP/1.0\r\n\r\n"), await connect(sent)
    assert await asyncio.wait_for(silent[0].read(), 30) == b""
    release.set()
    assert (await asking[0].read()).endswith(b"late")
    asking[1].close(), silent[1].close()


def test_log_lines_that_nobody_reads_are_dropped_and_counted():
    reading, writing = os.pipe()
    writer = LogWriter(Redactor([], []), writing)

    def log(text):
        writer.handle(logging.makeLogRecord({"msg": text}))

    for _ in range(5 * MOST_WAITING_LINES):
        log("x" * 1000)
    with os.fdopen(reading) as lines, ThreadPoolExecutor(1) as reader:
        reading_all = reader.submit(list, itertools.takewhile(lambda line: "read again" not in line, lines))
        wait_until(writer._waiting.empty)
        log("read again")
        read = reading_all.result()
    os.close(writing)
    dropped = sum(int(line.split()[1].replace(",", "")) for line in read if line.startswith("dropped"))
    assert dropped == 5 * MOST_WAITING_LINES - sum("xxx" in line for line in read) > 0
