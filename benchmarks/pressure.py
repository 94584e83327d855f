"""The measures of `benchmarks.speed` that keep the default rate limits: processes, bursts, signals and large pages.

Each takes the worst of its rounds. The stand-ins run in this process, so that their requests can be counted.
"""

import asyncio
import itertools
import json
import shutil
import signal
import subprocess
import tempfile
import time
from collections import deque
from contextlib import AsyncExitStack, ExitStack, contextmanager
from pathlib import Path

from benchmarks.driver import SEARCHWEAVE, Row, launched, new_user
from benchmarks.http_load import META, MODERN, post
from benchmarks.paging import LARGE, QUERY, SHORT, prepared_stand_in, url_of
from standins.deepseek import DeepSeek
from standins.exa import Exa, error
from standins.processes import HttpServer, RedisServer

MOST_ROUNDS = 3
PRICE_USD = 0.007
QUERIES = (f"tide tables for port {number}" for number in itertools.count())


class StrictExa(Exa):
    """Refuses a request if it has accepted ten in the last second."""

    def __init__(self):
        super().__init__()
        self.refused = 0
        self._accepted = deque(maxlen=10)

    def respond(self, request):
        if len(self._accepted) == 10 and time.monotonic() - self._accepted[0] < 1:
            self.refused += 1
            return error(429, "RATE_LIMIT_EXCEEDED", "Slow down.")
        self._accepted.append(time.monotonic())
        return super().respond(request)


@contextmanager
def new_store():
    with tempfile.TemporaryDirectory() as folder:
        yield {"SEARCHWEAVE_STORE": str(Path(folder, "store.db"))}


async def failures_on_sqlite(exa):
    async with AsyncExitStack() as stack:
        variables = exa.environment | stack.enter_context(new_store())
        clients = [await stack.enter_async_context(launched(SEARCHWEAVE, variables)) for _ in range(5)]
        answers = await asyncio.gather(*(client.call("search", query=next(QUERIES)) for client in clients * 10))
    return sum(answer.is_error for answer in answers)


async def failures_on_redis(exa):
    async def fails(server):
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        params = {"name": "search", "arguments": {"query": next(QUERIES)}, "_meta": META}
        _, body = await post(reader, writer, MODERN, id=1, method="tools/call", params=params)
        writer.close()
        return b"from exa" not in body or b'"isError":true' in body

    with ExitStack() as stack:
        variables = exa.environment | {"SEARCHWEAVE_STORE": stack.enter_context(RedisServer()).url}
        environment = stack.enter_context(new_user(variables))
        servers = [stack.enter_context(HttpServer(environment, "--stateless")) for _ in range(5)]
        return sum(await asyncio.gather(*map(fails, servers * 10)))


async def shared_limit(providers, rounds):
    """The processes are new, so their first requests are slow to leave."""
    for name, failures in (("on SQLite", failures_on_sqlite), ("as replicas on Redis", failures_on_redis)):
        measure, target = f"Five processes, 50 searches, a limit of 10 a second, {name}", "none fails; at most 2 of 429"
        if "Redis" in name and not (shutil.which("redis-server") or shutil.which("valkey-server")):
            yield Row(measure, "not measured: redis-server is not installed", "", "", target, False)
            continue
        failed = refused = 0
        for _ in range(min(rounds, MOST_ROUNDS)):
            with StrictExa() as exa:
                failed, refused = max(failed, await failures(exa)), max(refused, exa.refused)
        yield Row(measure, f"{failed} fail; {refused} replies of 429", "", "", target, not failed and refused <= 2)


async def paid_and_shown(providers, rounds):
    counts = []
    for _ in range(min(rounds, MOST_ROUNDS)):
        with Exa() as exa, DeepSeek() as deepseek:
            exa.delay, deepseek.delay = 1.4, 0.6
            async with launched(
                SEARCHWEAVE, exa.environment | deepseek.environment | {"SEARCHWEAVE_OUTPUT": "json"}
            ) as client:
                answers = await asyncio.gather(*(client.call("search", query=next(QUERIES)) for _ in range(500)))
                await asyncio.sleep(2)  # A request that is still queued would be sent by now.
        replies = [json.loads(answer.text) for answer in answers]
        shown = sum(len({name for result in reply["results"] for name in result["sources"]}) for reply in replies)
        counts.append((shown, len(exa.requests) + len(deepseek.requests)))
    shown, paid = min(counts, key=lambda each: each[0] / each[1])
    measure = "500 searches at once, default rate limits, providers at 1,400 and 600 ms"
    yield Row(
        measure,
        f"{shown} answers shown",
        f"{paid} paid for",
        f"{shown / paid:.1%}",
        "at least 98%",
        shown >= 0.98 * paid,
    )


async def until_asked(exa, requests):
    async with asyncio.timeout(30):
        while len(exa.requests) < requests:
            await asyncio.sleep(0.001)


async def stop_server(exa, variables, number):
    async with launched(SEARCHWEAVE, variables) as client:
        calls = asyncio.gather(*(client.call("search", query=next(QUERIES)) for _ in range(8)), return_exceptions=True)
        await until_asked(exa, 4)
        client.process.send_signal(number)
        await calls
        await client.process.wait()


async def stop_command(exa, variables, number):
    with new_user(variables) as environment:
        command = await asyncio.create_subprocess_exec(*SEARCHWEAVE, "search", next(QUERIES), env=environment)
        await until_asked(exa, 1)
        command.send_signal(number)
        await command.wait()


async def stopped(providers, rounds):
    for name, stop, number, budget in (
        ("SIGTERM to a server", stop_server, signal.SIGTERM, {}),
        ("Ctrl+C to a command", stop_command, signal.SIGINT, {}),
        ("kill -9 to a server with a budget", stop_server, signal.SIGKILL, {"SEARCHWEAVE_DAILY_BUDGET_USD": "1"}),
    ):
        counts = []
        for _ in range(min(rounds, MOST_ROUNDS)):
            with Exa() as exa, new_store() as store, new_user(store) as environment:
                exa.delay = 600
                await stop(exa, exa.environment | store | budget, number)
                usage = json.loads(subprocess.check_output([*SEARCHWEAVE, "usage", "--json"], env=environment))
                counts.append((round(usage["spend_usd"] / PRICE_USD), len(exa.requests)))
        recorded, received = min(counts, key=lambda each: each[0] - each[1])
        measured, against = f"{recorded} recorded", f"{received} received"
        yield Row(f"Requests paid for, after {name}", measured, against, "", "never fewer", recorded >= received)


async def longest_ping_ms(client, call):
    call, longest = asyncio.create_task(call), 0
    while not call.done():
        started = time.perf_counter()
        await client.request("ping", {})
        longest = max(longest, time.perf_counter() - started)
        await asyncio.sleep(0.002)
    if call.result().is_error:
        raise RuntimeError(f"the page was not read:\n{call.result().text}")
    return longest * 1000


async def stall(providers, rounds):
    """The slowest ping while a page is read anew, reused, and searched for a query."""
    with prepared_stand_in() as deepseek:
        async with launched(SEARCHWEAVE, deepseek.environment) as client:
            await client.call("fetch", url=url_of(SHORT), provider="deepseek", query=QUERY)
            pings = [
                await longest_ping_ms(client, client.call("fetch", url=url_of(LARGE), provider="deepseek", **arguments))
                for arguments in [{"fresh": True}, {}, {"query": QUERY}] * min(rounds, MOST_ROUNDS)
            ]
    measure = "Longest stall while 10 MB pages are read"
    yield Row(measure, f"{max(pings):.0f} ms", "the slowest ping", "", "at most 100 ms", max(pings) <= 100)
