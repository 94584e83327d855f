"""How time and memory grow from a 1 MB page to a 10 MB one, through the real server.

    python -m benchmarks.paging [--rounds N]

DeepSeek's stand-in serves the pages, since Exa cuts a text at 1,000,000 characters. Each fetch gets a new server,
warmed up on a short page. Peak memory is the rise over what it held before, and is read from /proc, so this needs
Linux. Exits 1 if a target is missed.
"""

import asyncio
import json
import random
import re
import string
import sys
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.driver import SEARCHWEAVE, Row, command_line, interleaved, launched, print_table
from standins import Reply, Request
from standins.deepseek import KEY, DeepSeek

SHORT, SMALL, LARGE = 50_000, 1_000_000, 10_000_000
QUERY = "when does the harbour gate close"
ANSWER = "The harbour gate will close two hours after high water."
ABOUT_THE_SAME = 1.5
CURSOR = re.compile(r'fetch\(cursor="([\w-]+)"\)')
CODE_URL = "https://example.org/code"
VIEWS = {
    "a query": {"query": QUERY},
    "find": {"find": "harbour GATE"},
    "the outline": {"view": "outline"},
    "the links": {"view": "links"},
}


def page(chars):
    """Paragraphs of invented words, as unevenly common as real ones, with the answer near the end."""
    pick = random.Random(0)
    invented = ["".join(pick.choices(string.ascii_lowercase, k=pick.randint(2, 10))) for _ in range(30_000)]
    words = ["the", *invented[:20], "when", "does", *invented[20:]]
    drawn = iter(pick.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=chars // 3))
    paragraphs, length = [], 0
    while length < chars:
        sentences = (" ".join(next(drawn) for _ in range(pick.randint(8, 24))).capitalize() for _ in range(5))
        heading = f"## {next(drawn)} {len(paragraphs)}\n\n" * (len(paragraphs) % 8 == 0)
        paragraphs.append(f"{heading}{'. '.join(sentences)}. [More](/{len(paragraphs)})")
        length += len(paragraphs[-1]) + 2
    paragraphs.insert(len(paragraphs) * 9 // 10, ANSWER)
    return "\n\n".join(paragraphs)[: chars - 1] + "."


def url_of(chars):
    return f"https://example.org/{chars}"


def prepared_stand_in():
    """With its replies made in advance, so that making them is not timed."""
    deepseek, bodies = DeepSeek(), {}
    deepseek.pages |= {url_of(chars): page(chars) for chars in (SHORT, SMALL, LARGE)}
    deepseek.pages[CODE_URL] = f"```\n{deepseek.pages[url_of(SMALL)]}\n```"
    for url in deepseek.pages:
        asked = Request("POST", "/v1/tools/fetch", {"authorization": f"Bearer {KEY}"}, json.dumps({"url": url}))
        bodies[url] = json.dumps(deepseek.respond(asked).body).encode()
    deepseek.respond = lambda request: Reply(bodies[request.json["url"]])
    return deepseek


def peak_mib(client):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())[1]) / 1024


async def fetch(client, chars, **arguments):
    answer = await client.call("fetch", url=url_of(chars), provider="deepseek", **arguments)
    expected = {"outline": " chars) #", "links": "[More](https://", None: ANSWER if arguments else f"of {chars:,}"}
    if expected[arguments.get("view")] not in answer.text:
        raise RuntimeError(f"this is not what was asked for:\n{answer.text}")
    return answer


async def fetch_rows(measure, variables, rounds, **arguments):
    rises = {SMALL: [], LARGE: []}

    async def fetch_ms(chars):
        async with launched(SEARCHWEAVE, variables) as client:
            await fetch(client, SHORT, **arguments)
            before = client.memory_mib
            answer = await fetch(client, chars, **arguments)
            rises[chars].append(peak_mib(client) - before)
            return answer.seconds * 1000

    small, large = await interleaved(rounds, partial(fetch_ms, SMALL), partial(fetch_ms, LARGE))
    small_mib, large_mib = (median(values[1:]) for values in rises.values())
    return [
        Row.at_most(LARGE // SMALL, f"{measure}: time", large, small, "ms", "1 MB"),
        Row.at_most(LARGE // SMALL, f"{measure}: peak memory", large_mib, small_mib, "MiB", "1 MB"),
    ]


async def cursor_row(variables, rounds):
    async def read_ms(chars):
        """The median read on the way to the end of the page."""
        answer, times = await fetch(client, chars), []
        while cursor := CURSOR.search(answer.text):
            answer = await client.call("fetch", cursor=cursor[1])
            times.append(answer.seconds * 1000)
        if f"-{chars:,} of {chars:,}" not in answer.text:
            raise RuntimeError(f"the cursors stopped short:\n{answer.text}")
        return median(times)

    async with launched(SEARCHWEAVE, variables) as client:
        small, large = await interleaved(rounds, partial(read_ms, SMALL), partial(read_ms, LARGE))
    return Row.at_most(ABOUT_THE_SAME, "Cursor read in 10 MB: time", large, small, "ms", "1 MB")


async def stall_row(measure, variables, rounds, url, **arguments):
    """The slowest of the calls that are made one after another while a saved page is being searched."""

    async def slowest_ms():
        working, times = asyncio.create_task(client.call("fetch", cursor=cursor, max_chars=50_000, **arguments)), []
        while not working.done():
            times.append((await client.call("status")).seconds * 1000)
            await asyncio.sleep(0.01)
        assert not working.result().is_error, working.result().text
        return max(times)

    async with launched(SEARCHWEAVE, variables) as client:
        cursor = CURSOR.search((await client.call("fetch", url=url, provider="deepseek")).text)[1]
        (slowest,) = await interleaved(min(rounds, 3), slowest_ms)
    return Row.at_most(1, f"Slowest other call during {measure}", slowest, 100, "ms", "limit")


async def rows(variables, rounds):
    for measure, arguments in {"no view": {}, **VIEWS}.items():
        for row in await fetch_rows(f"Fetch of 10 MB with {measure}", variables, rounds, **arguments):
            yield row
    yield await cursor_row(variables, rounds)
    for measure, arguments in VIEWS.items():
        yield await stall_row(f"{measure} in 10 MB", variables, rounds, url_of(LARGE), **arguments)
    yield await stall_row("a query in 1 MB of code", variables, rounds, CODE_URL, query=QUERY)


def main():
    rounds = command_line(__doc__).parse_args().rounds
    with prepared_stand_in() as deepseek:
        return asyncio.run(print_table(rows(deepseek.environment, rounds), rounds))


if __name__ == "__main__":
    sys.exit(main())
