"""What the Python API and the JSON route cost, beside the entrances that they mirror.

    python -m benchmarks.entrances

Both providers answer at once, and no query is asked twice. Exits 1 if a target is missed.
"""

import asyncio
import itertools
import json
import os
import sys
import time
from contextlib import closing
from statistics import median
from unittest import mock

from benchmarks.driver import Row, command_line, interleaved, new_user, print_table
from benchmarks.http_load import META, MODERN, post
from benchmarks.upstream import upstream_process
from searchweave.client import AsyncClient, Client
from standins.processes import HttpServer

SEARCHES = 50
CONNECTIONS = 20
MOST_ADDED_MS = 5

queries = (f"tides {number}" for number in itertools.count())


def checked(reply):
    if reply.failures or not reply.results:
        raise RuntimeError(f"a search failed: {reply.failures}")


def blocking_ms(client):
    times = []
    for query in itertools.islice(queries, SEARCHES):
        started = time.perf_counter()
        checked(client.search(query))
        times.append(time.perf_counter() - started)
    return median(times) * 1000


async def awaited_ms(client):
    times = []
    for query in itertools.islice(queries, SEARCHES):
        started = time.perf_counter()
        checked(await client.search(query))
        times.append(time.perf_counter() - started)
    return median(times) * 1000


async def through_mcp(reader, writer):
    params = {"name": "search", "arguments": {"query": next(queries)}, "_meta": META}
    _, body = await post(reader, writer, MODERN, id=1, method="tools/call", params=params)
    return b"from exa + deepseek" in body


async def through_v1(reader, writer):
    body = json.dumps({"query": next(queries)})
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    writer.write(f"POST /v1/search HTTP/1.1\r\n{head}\r\n{body}".encode())
    length = (await reader.readuntil(b"\r\n\r\n")).partition(b"content-length:")[2].split()[0]
    return b'"failures":[]' in await reader.readexactly(int(length))


async def calls_a_second(port, search):
    async def keep_searching():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            for _ in range(SEARCHES // 5):
                if not await search(reader, writer):
                    raise RuntimeError("a search lacked a provider")

    started = time.perf_counter()
    await asyncio.gather(*(keep_searching() for _ in range(CONNECTIONS)))
    return CONNECTIONS * (SEARCHES // 5) / (time.perf_counter() - started)


async def rows(variables, rounds):
    with new_user(variables) as environment, mock.patch.dict(os.environ, environment, clear=True), Client() as client:
        async with AsyncClient() as other:
            blocking, awaited = await interleaved(
                rounds, lambda: asyncio.to_thread(blocking_ms, client), lambda: awaited_ms(other)
            )
    figures = f"{blocking:.2f} ms", f"AsyncClient: {awaited:.2f} ms", f"{blocking / awaited:.3f}"
    yield Row(
        "A search through Client", *figures, f"at most {MOST_ADDED_MS} ms more", blocking - awaited <= MOST_ADDED_MS
    )

    with new_user(variables) as environment, HttpServer(environment) as server:
        v1, mcp = await interleaved(
            rounds, lambda: calls_a_second(server.port, through_v1), lambda: calls_a_second(server.port, through_mcp)
        )
    figures = f"{v1:,.0f}", f"/mcp: {mcp:,.0f}", f"{v1 / mcp:.3f}"
    yield Row(f"/v1/search calls a second, {CONNECTIONS} connections", *figures, "at least 1 x", v1 >= mcp)


def main():
    rounds = command_line(__doc__).parse_args().rounds
    with upstream_process() as providers:
        return asyncio.run(print_table(rows(providers(), rounds), rounds))


if __name__ == "__main__":
    sys.exit(main())
