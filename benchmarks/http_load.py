"""Many HTTP clients at once on one server: whether a call fails, and whether memory grows.

    python -m benchmarks.http_load [--redis]

Each client has a connection of its own and searches without pause, never twice for the same words. Half keep a legacy
session and half speak 2026-07-28. Both providers answer in 100 ms. Exits 1 if a call fails, or if memory at the end
is more than 1.1 times what it was a third of the way through.
"""

import argparse
import asyncio
import itertools
import json
import sys
import time
from collections import Counter
from contextlib import closing, nullcontext
from statistics import quantiles

import psutil

from benchmarks.driver import HELLO, MIB, new_user
from benchmarks.upstream import upstream_process
from standins.processes import HttpServer, RedisServer

MODERN = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "search"}
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
COMMON = {"Host": "localhost", "Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
MOST_GROWTH = 1.1
PATIENCE_S = 30


async def post(reader, writer, headers, **message):
    """The reply's headers and body. A full HTTP client would take as much of the machine as the server does."""
    body = json.dumps({"jsonrpc": "2.0", **message})
    head = "".join(f"{name}: {value}\r\n" for name, value in (COMMON | headers | {"Content-Length": len(body)}).items())
    writer.write(f"POST /mcp HTTP/1.1\r\n{head}\r\n{body}".encode())
    async with asyncio.timeout(PATIENCE_S):
        _, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().strip().splitlines()
        received = dict(line.split(": ", 1) for line in lines)
        if "content-length" in received:
            return received, await reader.readexactly(int(received["content-length"]))
        chunks = []
        while size := int(await reader.readline(), 16):
            chunks.append((await reader.readexactly(size + 2))[:-2])
        await reader.readline()
        return received, b"".join(chunks)


async def keep_searching(port, client, until, times, failures):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        headers, meta = MODERN, {"_meta": META}
        if client % 2:
            received, _ = await post(reader, writer, {}, id=0, method="initialize", params=HELLO)
            headers, meta = {"Mcp-Session-Id": received["mcp-session-id"]}, {}
            await post(reader, writer, headers, method="notifications/initialized")
        numbers = itertools.count(1)
        while (started := time.monotonic()) < until:
            number = next(numbers)
            params = {"name": "search", "arguments": {"query": f"tides {client} {number}"}, **meta}
            _, body = await post(reader, writer, headers, id=number, method="tools/call", params=params)
            times.append(time.monotonic() - started)
            if b"from exa + deepseek" not in body or b"fetch(cursor=" not in body:
                failures[body[-200:].decode(errors="replace")] += 1


async def measure(server, clients, seconds):
    times, failures, memory = [], Counter(), []
    until = time.monotonic() + seconds
    searching = (keep_searching(server.port, client, until, times, failures) for client in range(clients))
    ended = asyncio.gather(*searching, return_exceptions=True)
    for _ in range(3):
        await asyncio.sleep(seconds / 3)
        memory.append(psutil.Process(server.process.pid).memory_info().rss / MIB)
    calls_in_time = len(times)
    failures.update(repr(error) for error in await ended if error)
    percentiles, growth = quantiles(times, n=100), memory[-1] / memory[0]
    print(f"{clients} clients for {seconds} s: {len(times):,} calls, {calls_in_time / seconds:.0f} a second")
    print(f"Time: median {percentiles[49] * 1000:,.0f} ms, 99th percentile {percentiles[98] * 1000:,.0f} ms")
    print(f"Memory after each third: {', '.join(f'{mib:.1f}' for mib in memory)} MiB ({growth:.3f} x)")
    print(f"Failed, or lacking a provider or a cursor: {failures.total()}")
    for reason, count in failures.most_common(3):
        print(f"  {count} x {reason!r}")
    return int(bool(failures) or growth > MOST_GROWTH)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--redis", action="store_true", help="start a redis-server and use it instead of SQLite")
    arguments = parser.parse_args()
    with upstream_process() as providers, RedisServer() if arguments.redis else nullcontext() as redis:
        variables = providers(0.1, 0.1) | {"SEARCHWEAVE_HTTP_MAX_SESSIONS": str(arguments.clients)}
        variables |= {"SEARCHWEAVE_DISABLE": "direct"} | ({"SEARCHWEAVE_STORE": redis.url} if redis else {})
        with new_user(variables) as environment, HttpServer(environment) as server:
            return asyncio.run(measure(server, arguments.clients, arguments.seconds))


if __name__ == "__main__":
    sys.exit(main())
