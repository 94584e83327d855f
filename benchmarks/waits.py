"""The waits that come from the network and from the parser's start, through a real server on stdio.

    python -m benchmarks.waits [MEASURE...] [--rounds N]

Sites and providers are stand-ins on loopback. `pause` takes 70 s, and `dead_route` needs IPv6 on loopback.
Exits 1 if a target is missed.
"""

import asyncio
import socket
import ssl
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import trustme

from benchmarks.driver import BASELINE, SEARCHWEAVE, Row, command_line, interleaved, launched, print_table
from standins import Reply, StandIn
from standins.exa import Exa

PAUSE_S = 70
HTML = {"Content-Type": "text/html"}
SENTENCE = "The range is greatest just after a new or full moon."
PAGE = "<title>Tides</title><main><h1>Tides</h1>" + f"<p>{SENTENCE}</p>" * 40
# searchweave, with a resolver that gives dual.test an IPv6 address before its IPv4 one.
DUAL_STACK = """
import runpy, socket
resolve = socket.getaddrinfo
def dual(name, *rest, **options):
    names = ["::1", "127.0.0.1"] if name == "dual.test" else [name]
    return [record for name in names for record in resolve(name, *rest, **options)]
socket.getaddrinfo = dual
runpy.run_module("searchweave", run_name="__main__")
"""


async def fetch(client, url):
    answer = await client.call("fetch", url=url, provider="direct")
    if SENTENCE not in answer.text:
        raise RuntimeError(f"the page was not read:\n{answer.text}")
    return answer


def connections_row(measure, stand_in):
    count = stand_in.connections
    return Row(measure, str(count), f"{len(stand_in.requests)} requests", "", "1", count == 1)


async def site(rounds):
    replies = {
        "/old": Reply("<p>Moved</p>", 301, {"Location": "/new"}),
        "/twin": Reply(f"<link rel=alternate type=text/markdown href=twin.md>{PAGE}", headers=HTML),
        "/twin.md": Reply(f"{SENTENCE}\n\n" * 40, headers={"Content-Type": "text/markdown"}),
    }
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with (
        tempfile.TemporaryDirectory() as folder,
        StandIn(lambda request: replies.get(request.path, Reply(PAGE, headers=HTML)), tls) as served,
    ):
        authority.cert_pem.write_to_path(bundle := Path(folder, "ca.pem"))
        variables = {"SEARCHWEAVE_PRIVATE_HOSTS": "127.0.0.1", "SEARCHWEAVE_CA_BUNDLE": str(bundle)}
        async with launched(SEARCHWEAVE, variables) as client:
            for path in ("/a", "/old", "/twin", "/b", "/c"):
                await fetch(client, served.url + path)
    return connections_row("Connections for five pages of one HTTPS site, with a redirect and a Markdown twin", served)


async def pause(rounds):
    with Exa() as exa:
        async with launched(SEARCHWEAVE, exa.environment) as client:
            await client.call("search", query="spring tides")
            await asyncio.sleep(PAUSE_S)
            await client.call("search", query="neap tides")
    if len(exa.requests) != 2:
        raise RuntimeError("a search did not reach the provider")
    return connections_row(f"Connections for two searches {PAUSE_S} s apart", exa)


async def dead_route(rounds):
    with StandIn(lambda request: Reply(PAGE, headers=HTML)) as served, ExitStack() as stack:
        # A listener whose queue is full ignores new connections, as a dead route does.
        stack.enter_context(socket.create_server(("::1", served.port), family=socket.AF_INET6, backlog=0))
        with suppress(TimeoutError):
            while True:
                stack.enter_context(socket.create_connection(("::1", served.port), timeout=0.2))
        seconds = []
        for _ in range(rounds):
            async with launched(
                [sys.executable, "-c", DUAL_STACK], {"SEARCHWEAVE_PRIVATE_HOSTS": "dual.test"}
            ) as client:
                seconds.append((await fetch(client, f"http://dual.test:{served.port}/")).seconds)
    measure = "A server's first page, from a host whose IPv6 route is dead"
    return Row(measure, f"{median(seconds):.2f} s", "", "", "at most 1.5 s", median(seconds) <= 1.5)


async def first_page(rounds):
    async def after_arrival_ms():
        released = threading.Event()

        async def held_page():
            await asyncio.to_thread(released.wait, 20)
            yield PAGE.encode()

        with StandIn(lambda request: Reply(held_page(), headers=HTML)) as served:
            async with launched(SEARCHWEAVE, {"SEARCHWEAVE_PRIVATE_HOSTS": "127.0.0.1"}) as client:
                fetching = asyncio.create_task(fetch(client, served.url))
                while not (served.requests or fetching.done()):
                    await asyncio.sleep(0.01)
                idle_ms = await client.cpu_ms_once_idle()
                released.set()
                await fetching
                return client.cpu_ms - idle_ms

    async def bare_launch_ms():
        async with launched(BASELINE, {}) as client:
            return client.cpu_ms

    ours, bare = await interleaved(rounds, after_arrival_ms, bare_launch_ms)
    return Row.at_most(0.1, "CPU from the first page's arrival to the reply", ours, bare, "ms", "the baseline's launch")


MEASURES = {each.__name__: each for each in (site, pause, dead_route, first_page)}


async def rows(names, rounds):
    for name in names:
        yield await MEASURES[name](rounds)


def main():
    parser = command_line(__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - MEASURES.keys():
        parser.error(f"no measure is named {', '.join(sorted(unknown))}; there are {', '.join(MEASURES)}")
    return asyncio.run(print_table(rows(arguments.measures or MEASURES, arguments.rounds), arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
