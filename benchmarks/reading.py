"""Measures whether a search with `read` holds the answer, beside plain search and search followed by fetch.

    python -m benchmarks.reading QUESTIONS.jsonl.gz [--rounds N]

docs/performance.md describes the file. The exit code is 1 if a target is missed.
"""

import asyncio
import gzip
import json
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import mean
from urllib.parse import quote

from benchmarks.answers import words
from benchmarks.driver import SEARCHWEAVE, Row, command_line, interleaved, launched, print_table
from benchmarks.sites import slowest_other_call_ms
from standins import Reply
from standins.brave import Brave
from standins.exa import Exa
from standins.site import Site

# A name, the set of questions, the recorded list, and the share of replies that must hold the answer.
RUNS = (
    ("Manuals", "manuals", "serp", 0.89),
    ("Facts, Brave", "facts", "brave", 0.95),
    ("Facts, Exa", "facts", "exa", 0.95),
)
MOST_BYTES = 8000
DELAYS_S = (0.2, 0.4, 0.6, 0.8, 1.0)


def path_of(url):
    """With the loopback address before it, this is about as long as the real URL."""
    return "/" + quote(url.partition("//")[2][-max(len(url) - 22, 20) :].lstrip("/."))


def holds_answer(question, reply):
    shown = words(re.sub(r"\]\([^()\s]*\)", "]", reply.replace(question["query"], "", 1)))
    if "answers" in question:
        text = f" {' '.join(shown)} "
        return any(
            all(f" {' '.join(words(part))} " in text for part in each.split(" & ")) for each in question["answers"]
        )
    wanted = triples(words(re.sub(r"\]\([^()\s]*\)", "]", question["evidence"])))
    return len(wanted & triples(shown)) >= len(wanted) / 2


def triples(items):
    return set(zip(items, items[1:], items[2:], strict=False))


class Web:
    """The recorded pages, and a provider that gives one recorded list at a time."""

    def __init__(self, texts, run):
        pages = {path_of(url): Reply(text, headers={"Content-Type": "text/markdown"}) for url, text in texts.items()}
        self.site, self.run = Site(pages), run
        self.provider = Exa() if run == "exa" else Brave()

    @asynccontextmanager
    async def served(self):
        with self.site, self.provider:
            variables = self.provider.environment | {
                "SEARCHWEAVE_PRIVATE_HOSTS": self.site.host,
                "BRAVE_RATE_LIMIT": "0",
            }
            async with launched(SEARCHWEAVE, variables) as client:
                yield client

    def answer_with(self, question, with_text):
        """Returns the results' URLs. A page with no recorded text answers 403."""
        rows = question["runs"][self.run]
        for row in rows:
            self.site.pages.setdefault(path_of(row["url"]), Reply(status=403))
        rows = [row | {"url": self.site.url + path_of(row["url"])} for row in rows]
        if self.run == "exa":
            self.provider.rows = [
                row | {"highlights": [row["snippet"]], "text": row.get("text") if with_text else None} for row in rows
            ]
        else:
            self.provider.always = Reply(
                {"type": "search", "web": {"results": [r | {"description": r["snippet"]} for r in rows]}}
            )
        return [row["url"] for row in rows]


async def replies_to(question, web, client):
    """Of plain search, of search and a fetch of three results, and of a search that reads."""
    query, urls = question["query"], web.answer_with(question, with_text=False)
    plain = (await client.call("search", query=query)).text
    fetched = (await client.call("fetch", urls=urls[:3], query=query, provider="direct")).text
    web.answer_with(question, with_text=True)
    return plain, plain + fetched, (await client.call("search", query=query, read=True, fresh=True)).text


async def answer_row(name, questions, web, target):
    async with web.served() as client:
        replies = [await replies_to(question, web, client) for question in questions]
    plain, fetched, read = (
        (mean(map(holds_answer, questions, texts)), mean(len(text.encode()) for text in texts))
        for texts in zip(*replies, strict=True)
    )
    figures = ["{:.0%} in {:,.0f} bytes".format(*each) for each in (read, plain, fetched)]
    against = f"search: {figures[1]}; then fetch: {figures[2]}"
    is_met = round(read[0], 2) >= target and read[1] <= MOST_BYTES
    return Row(name, figures[0], against, "", f"{target:.0%} in {MOST_BYTES:,} bytes", is_met)


async def time_rows(question, web, rounds):
    """Five long manuals, each of which its site sends after a delay of its own."""

    async def read():
        return (await client.call("search", query=question["query"], read=True, fresh=True)).seconds * 1000

    async def slowest():
        return (await client.call("fetch", url=urls[-1], query=question["query"], fresh=True)).seconds * 1000

    async def stall():
        return await slowest_other_call_ms(client, read())

    async with web.served() as client:
        urls = web.answer_with(question, with_text=False)
        for url, delay_s in zip(urls, DELAYS_S, strict=True):
            web.site.pages[url.removeprefix(web.site.url)].delay = delay_s
        read_ms, slowest_ms, stall_ms = await interleaved(rounds, read, slowest, stall)
    yield Row.at_most(1.5, "Five pages", read_ms, slowest_ms, "ms", "a fetch of the slowest")
    yield Row.at_most(1, "Slowest other call meanwhile", stall_ms, 100, "ms", "limit")


async def rows(lines, rounds):
    texts = {line["url"]: line["text"] for line in lines if "url" in line}
    for name, kind, run, target in RUNS:
        yield await answer_row(name, [line for line in lines if line.get("set") == kind], Web(texts, run), target)
    async for row in time_rows(
        next(line for line in lines if line.get("set") == "manuals"), Web(texts, "serp"), rounds
    ):
        yield row


def main():
    parser = command_line(__doc__)
    parser.add_argument("questions", type=Path)
    parser.set_defaults(rounds=5)
    given = parser.parse_args()
    with gzip.open(given.questions, "rt", encoding="utf-8") as file:
        lines = [json.loads(line) for line in file]
    return asyncio.run(print_table(rows(lines, given.rounds), given.rounds))


if __name__ == "__main__":
    sys.exit(main())
