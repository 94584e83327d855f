"""searchweave's speed and memory over stdio, beside a bare SDK server in the same run.

    python -m benchmarks.speed [MEASURE...] [--rounds N]

Providers are stand-ins on loopback, in another process. Rate limits are off, every query is new, the store is SQLite,
and all plugins are loaded. Figures are medians of interleaved rounds after a warm-up. Exits 1 if a target is missed.
The last four measures are in pressure.py, and keep the default rate limits. Where Node is present, `launch` also
installs Exa's own server into .nox, and asks it for its tools.
"""

import asyncio
import itertools
import os
import shutil
import subprocess
import sys
import time
from statistics import median

from benchmarks.driver import (
    BASELINE,
    ROOT,
    SEARCHWEAVE,
    Row,
    command_line,
    interleaved,
    launched,
    new_user,
    opened,
    print_table,
)
from benchmarks.pressure import paid_and_shown, shared_limit, stall, stopped
from benchmarks.upstream import RESULTS, upstream_process
from searchweave.config.settings import Settings

EXA_SERVER = "exa-mcp-server@3.4.1"
NEVER_S = 3600
FLAT = 1.05

query_numbers = itertools.count()


async def search(client, **arguments):
    return await client.call("search", query=f"tide tables for day {next(query_numbers)}", count=RESULTS, **arguments)


async def searches(client, calls, at_once):
    turns = iter(range(calls))

    async def caller():
        return [await search(client) for _ in turns]

    return [answer for answers in await asyncio.gather(*(caller() for _ in range(at_once))) for answer in answers]


def is_whole(answer):
    """Whether text from both providers is there, so that a quick failure cannot pass for speed."""
    return not answer.is_error and "Survey by Exa" in answer.text and "Survey by DeepSeek" in answer.text


async def whole_searches(client, calls, at_once=1):
    answers = await searches(client, calls, at_once)
    if lacking := next((answer for answer in answers if not is_whole(answer)), None):
        raise RuntimeError(f"a reply lacks a provider:\n{lacking.text}")
    return answers


async def beside_baseline(variables, rounds, measure):
    async with launched(SEARCHWEAVE, variables) as ours, launched(BASELINE, variables) as bare:
        return await interleaved(rounds, lambda: measure(ours), lambda: measure(bare))


async def median_ms(client, calls=1):
    return median(answer.seconds for answer in await whole_searches(client, calls)) * 1000


async def fanout(providers, rounds):
    ours, bare = await beside_baseline(providers(0.3, 0.9), rounds, median_ms)
    row = Row.at_most(1.03, "Search with providers at 300 and 900 ms", ours, 900, "ms", "the slower one")
    yield row._replace(against=f"{row.against}; baseline: {bare:,.1f} ms")


async def hung(providers, rounds):
    """A pause ends the waiting, so it takes several servers to see enough calls that wait."""
    waited, paused = [], []
    while len(waited) < rounds:
        async with launched(SEARCHWEAVE, providers(0.3, NEVER_S)) as client:
            await search(client, provider="exa")
            give_up = time.monotonic() + 90
            while "paused" not in (answer := await search(client)).text:
                if time.monotonic() > give_up:
                    raise RuntimeError("the hung provider was never paused")
                waited.append(answer)
            later = await searches(client, rounds, at_once=1)
            paused += [answer for answer in later if "paused" in answer.text]  # The others are probes.
    if any(answer.is_error for answer in waited + paused):
        raise RuntimeError("the healthy provider's results were lost")
    waited_ms, paused_ms = (median(answer.seconds for answer in answers) * 1000 for answers in (waited, paused))
    allowed_ms = 300 + Settings().straggler_ms + 200
    yield Row.at_most(1, "One provider hung", waited_ms, allowed_ms, "ms", "the healthy one + `STRAGGLER_MS` + 0.2 s")
    yield Row.at_most(1.05, "The same, once paused", paused_ms, 300, "ms", "the healthy one")


async def flaky(providers, rounds):
    async with launched(SEARCHWEAVE, providers(failing=0.2)) as client:
        answers = await searches(client, 1000, at_once=50)
    answered, whole = sum(not answer.is_error for answer in answers), sum(map(is_whole, answers))
    measure, measured = "20% of attempts fail at each of two providers", f"{answered:,} answered, {whole:,} by both"
    yield Row(measure, measured, "1,000 searches", f"{answered / 1000:.1%}", "at least 99.9%", answered >= 999)


async def overhead(providers, rounds):
    ours, bare = await beside_baseline(providers(), rounds, lambda client: median_ms(client, calls=100))
    yield Row.at_most(2.5, "Median call with instant providers", ours, bare, "ms")


async def burst(providers, rounds):
    """Every round counts, the first too: it has all its connections to open."""
    async with launched(SEARCHWEAVE, providers(0.5, 0.9)) as client:
        answers = [answer for _ in range(rounds) for answer in await searches(client, 500, at_once=500)]
    lacking, slowest = sum(not is_whole(answer) for answer in answers), max(answer.seconds for answer in answers)
    measured = f"{lacking:,} fail or lack a provider; the slowest takes {slowest:.1f} s"
    measure = "500 calls at once, providers at 500 and 900 ms"
    yield Row(measure, measured, f"{len(answers):,} replies", f"{lacking / len(answers):.1%}", "none", not lacking)


async def launch(providers, rounds):
    async def listing_ms(command):
        async with opened(command, providers()) as client:
            return client.launch_s * 1000

    async def answer_ms(command):
        async with opened(command, providers()) as client:
            return client.launch_s * 1000 + await median_ms(client)

    async def beside(other, measure):
        return await interleaved(rounds, lambda: measure(SEARCHWEAVE), lambda: measure(other))

    yield Row.at_most(0.5, "Launch to the tool list", *await beside(BASELINE, listing_ms), "ms")
    if exa_server := exa_server_command():
        ours, exas = await beside(exa_server, listing_ms)
        yield Row("The same", f"{ours:,.1f} ms", f"{EXA_SERVER}: {exas:,.1f} ms", f"{ours / exas:.3f}", "", True)
    measure = "Launch to the answer of a search that is sent at once"
    yield Row.at_most(1.15, measure, *await beside(BASELINE, answer_ms), "ms")


def exa_server_command():
    """Exa's own server, or None if it cannot be run here. It sends analytics, so it gets no network."""
    if not all(map(shutil.which, ["node", "npm", "unshare"])):
        print(f"{EXA_SERVER} is left out: it needs Node and Linux's unshare", file=sys.stderr)
        return None
    folder = ROOT / ".nox" / EXA_SERVER
    script = folder / "node_modules/.bin/exa-mcp-server"
    if not script.exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, EXA_SERVER], check=True)
    return ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else []), "node", script]


async def first_search(providers, rounds):
    async def cpu_ms(command):
        async with launched(command, providers()) as client:
            idle_ms = await client.cpu_ms_once_idle()
            await whole_searches(client, 1)
            return client.cpu_ms - idle_ms

    ours, bare = await interleaved(rounds, lambda: cpu_ms(SEARCHWEAVE), lambda: cpu_ms(BASELINE))
    yield Row.at_most(0.25, "CPU of the first search, after a pause", ours, bare, "ms")


async def status(providers, rounds):
    async def status_ms():
        with new_user(providers()) as environment:
            started = time.perf_counter()
            subprocess.run([*SEARCHWEAVE, "status"], env=environment, capture_output=True, check=True)
            return (time.perf_counter() - started) * 1000

    async def bare_launch_ms():
        async with launched(BASELINE, providers()) as client:
            return client.launch_s * 1000

    ours, bare = await interleaved(rounds, status_ms, bare_launch_ms)
    yield Row.at_most(0.5, "`searchweave status`", ours, bare, "ms", "the baseline's launch")


async def memory(providers, rounds):
    async with launched(SEARCHWEAVE, providers()) as ours, launched(BASELINE, providers()) as bare:
        for client in (ours, bare):
            await whole_searches(client, 1)
        yield Row.at_most(1.2, "Memory after the first answer", ours.memory_mib, bare.memory_mib, "MiB")


async def growth(providers, rounds):
    async with launched(SEARCHWEAVE, providers()) as ours:
        await whole_searches(ours, 1000, at_once=10)
        early = ours.memory_mib
        for _ in range(9):
            await whole_searches(ours, 1000, at_once=10)
        yield Row.at_most(FLAT, "Memory after 10,000 calls", ours.memory_mib, early, "MiB", "after 1,000")


MEASURES = {each.__name__: each for each in (launch, first_search, status, memory, growth)}
MEASURES |= {each.__name__: each for each in (fanout, hung, flaky, overhead, burst)}
MEASURES |= {each.__name__: each for each in (shared_limit, paid_and_shown, stopped, stall)}


async def rows(names, providers, rounds):
    for command in (SEARCHWEAVE, BASELINE):  # Leaves bytecode for all that a call imports.
        async with launched(command, providers()) as client:
            await whole_searches(client, 1)
    for name in names:
        async for row in MEASURES[name](providers, rounds):
            yield row


def main():
    parser = command_line(__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - MEASURES.keys():
        parser.error(f"no measure is named {', '.join(sorted(unknown))}; there are {', '.join(MEASURES)}")
    with upstream_process() as providers:
        measured = rows(arguments.measures or MEASURES, providers, arguments.rounds)
        return asyncio.run(print_table(measured, arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
