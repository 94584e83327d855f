"""Replays recorded search replies through the real server, and measures how early and cheaply the answer comes.

    python -m benchmarks.answers --data DIR

docs/performance.md describes answers-dev.jsonl.gz in DIR. The exit code is 1 if a target is missed.
"""

import argparse
import asyncio
import gzip
import html
import itertools
import json
import re
import sys
import unicodedata
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

from benchmarks.driver import SEARCHWEAVE, Row, interleaved, launched, print_table
from standins import Reply, StandIn
from standins.exa import Exa

PROVIDERS = ("exa", "brave", "tavily")
MIXES = [mix for size in (1, 2, 3) for mix in itertools.combinations(PROVIDERS, size)]
NEIGHBOURS = 3
ROUNDS = 5


def words(text):
    """Without case or accents."""
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower())))


def provider_texts(question, mix):
    """The titles and the snippets that these providers wrote, each as its words between spaces."""
    replies = question["replies"]
    rows = [row for name in mix for row in replies[name].get("web", replies[name])["results"]]
    snippets = [
        text for row in rows for text in (*row.get("highlights", []), row.get("content"), row.get("description"))
    ]
    return [
        [f" {' '.join(words(html.unescape(re.sub('</?strong>', '', text))))} " for text in texts if text]
        for texts in ([row.get("title") for row in rows], snippets)
    ]


def first_mention(answer, reply, titles, snippets):
    """The byte at which the answer first ends, with its neighbours as a provider wrote them or in a whole title."""
    tokens, wanted = (
        list(re.finditer(r"[^\W_]+", re.sub(r"https?://\S+", lambda url: " " * len(url[0]), reply))),
        words(answer),
    )
    shown = ["".join(words(token[0])) for token in tokens]
    for start in range(len(shown)):
        end = start + len(wanted)
        if shown[start:end] == wanted:
            windows = [shown[start - left : end + NEIGHBOURS - left] for left in range(min(NEIGHBOURS, start) + 1)]
            line_start = reply.rfind("\n", 0, tokens[start].start()) + 1
            line = " ".join(["", *words(reply[line_start:].partition("\n")[0]), ""])
            in_snippet = any(f" {' '.join(window)} " in text for window in windows for text in snippets)
            if in_snippet or any(title in line and f" {' '.join(wanted)} " in title for title in titles):
                return len(reply[: tokens[end - 1].end()].encode())
    return float("inf")


def answered_at(question, mix, reply):
    """Any one answer counts, and `a & b` needs both parts."""
    texts = provider_texts(question, mix)
    return min(max(first_mention(part, reply, *texts) for part in each.split(" & ")) for each in question["answers"])


async def replay(questions):
    """For each mix of providers, each question's reply size and where its answer ends."""
    with ExitStack() as stack:
        servers, variables = {name: stack.enter_context(StandIn()) for name in PROVIDERS}, {}
        for name, server in servers.items():
            variables |= {
                f"{name.upper()}_{key}": value
                for key, value in {"BASE_URL": server.url, "API_KEY": "recorded-key", "RATE_LIMIT": "0"}.items()
            }
        measured = {mix: [] for mix in MIXES}
        for mix in MIXES:
            async with launched(
                SEARCHWEAVE, variables | {"SEARCHWEAVE_DEFAULT_SEARCH_PROVIDER": ",".join(mix)}
            ) as client:
                for question in questions:
                    for name, server in servers.items():
                        server.always = Reply(question["replies"][name])
                    reply = (await client.call("search", query=question["query"])).text
                    measured[mix].append((len(reply.encode()), answered_at(question, mix, reply)))
        return measured


async def five_queries():
    numbers = itertools.count()
    with Exa() as exa:
        exa.delay = 1
        async with launched(SEARCHWEAVE, exa.environment | {"EXA_RATE_LIMIT": "0"}) as client:

            async def search(count):
                answer = await client.call("search", queries=[f"tides {next(numbers)}" for _ in range(count)])
                assert not answer.is_error, answer.text
                return answer.seconds * 1000

            five, one = await interleaved(ROUNDS, lambda: search(5), lambda: search(1))
    return Row.at_most(1.1, "Five queries in one call, provider at 1 s", five, one, "ms", "one query")


async def rows(questions, with_timing):
    measured = await replay(questions)
    of_all = f"{len(questions)} questions, {len(MIXES)} mixes"
    for measure, within, target in (
        ("in the reply", 10**9, 0.942),
        ("within 1,000 bytes", 1000, 0.78),
        ("within 2,000 bytes", 2000, 0.91),
    ):
        share = mean(end <= within for mix in MIXES for _, end in measured[mix])
        yield Row(
            f"The answer is {measure}", f"{share:.1%}", of_all, "", f"at least {target:.1%}", round(share, 3) >= target
        )
    for measure, mixes, target in (("Bytes", MIXES, 3400), ("Bytes with all three providers", MIXES[-1:], 4100)):
        size = mean(size for mix in mixes for size, _ in measured[mix])
        yield Row(measure, f"{size:,.0f}", "", "", f"at most {target:,}", size <= target)
    if with_timing:
        yield await five_queries()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--no-timing", action="store_true", help="Leave out the row that takes the time.")
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "answers-dev.jsonl.gz", "rt", encoding="utf-8") as lines:
        questions = [json.loads(line) for line in lines]
    return asyncio.run(print_table(rows(questions, not arguments.no_timing), ROUNDS))


if __name__ == "__main__":
    sys.exit(main())
