"""Measures whether one call with `site` answers a question from a manual's first page, through the real server.

    python -m benchmarks.sites QUESTIONS.jsonl ROOT [--rounds N]

A row has `folder`, `kind`, `query` and `answer`, and ROOT holds the folders. The exit code is 1 if a target is missed.
"""

import asyncio
import json
import re
import sys
import time
from contextlib import asynccontextmanager
from itertools import groupby
from pathlib import Path
from statistics import mean, median

from benchmarks.driver import SEARCHWEAVE, Row, command_line, interleaved, launched, print_table
from standins import Reply
from standins.site import Site

MAX_CHARS = 4000
DELAY_S = 0.02
SIZES = (2000, 20_000, None)
NOT_PAGES = ("robots.txt", "llms.txt", ".xml", ".js", ".json")


def letters(text):
    return re.sub(r"\]\((?:[^()\s]|\([^()]*\))*\)|[\W_]", "", text).lower()


@asynccontextmanager
async def serving(site):
    with site:
        site.delay = DELAY_S
        variables = {"SEARCHWEAVE_PRIVATE_HOSTS": site.host, "SEARCHWEAVE_OUTPUT": "json"}
        async with launched(SEARCHWEAVE, variables) as client:
            yield client


async def ask(client, site, query, path="/docs/"):
    """The reply of a call that reuses nothing. The site keeps only this call's requests."""
    site.requests.clear()
    return await client.call("fetch", url=site.url + path, site=True, query=query, max_chars=MAX_CHARS, fresh=True)


async def slowest_other_call_ms(client, call):
    working, times = asyncio.create_task(call), []
    while not working.done():
        times.append((await client.call("status")).seconds * 1000)
        await asyncio.sleep(0.01)
    return max(times)


async def time_beside_plain_fetches(client, site, query, path, rounds):
    await ask(client, site, query, path)
    urls = [site.url + target for target in site.targets if not target.endswith(NOT_PAGES)]

    async def walk():
        return (await ask(client, site, query, path)).seconds

    async def plain():
        started = time.perf_counter()
        for first in range(0, len(urls), 4):
            await client.call("fetch", urls=urls[first : first + 4], fresh=True)
        return time.perf_counter() - started

    return await interleaved(rounds, walk, plain)


async def manual_rows(questions, root, rounds):
    answered, requests, at_once, stalls, times = [], [], [], [], []
    for folder, group in groupby(questions, key=lambda row: row["folder"]):
        rows, site, path = list(group), Site(folder=root), f"/{folder}/"
        async with serving(site) as client:
            for row in rows:
                pages = json.loads((await ask(client, site, row["query"], path)).text)["pages"]
                answered.append((row["kind"], letters(row["answer"]) in letters(" ".join(p["content"] for p in pages))))
                requests.append(len(site.requests))
            at_once.append(site.most_at_once)
            stalls.append(await slowest_other_call_ms(client, ask(client, site, rows[0]["query"], path)))
            times.append(await time_beside_plain_fetches(client, site, rows[0]["query"], path, rounds))
    for measure, kinds, share in (
        ("Answers", ("question", "name", "error"), 50 / 62),
        ("Definitions", ("name",), 0.95),
    ):
        found = [is_found for kind, is_found in answered if kind in kinds]
        yield Row(measure, f"{sum(found)} of {len(found)}", "", "", f"at least {share:.0%}", mean(found) >= share)
    yield Row("Requests in a call", f"{max(requests)}, mean {mean(requests):.0f}", "", "", "30", max(requests) <= 30)
    yield Row("Requests at once", str(max(at_once)), "", "", "4", max(at_once) <= 4)
    by_ratio = sorted(times, key=lambda pair: pair[0] / pair[1])
    for which, (walk_s, plain_s) in (("median", by_ratio[len(times) // 2]), ("worst", by_ratio[-1])):
        yield Row.at_most(1.5, f"Time of a call, {which} site", walk_s * 1000, plain_s * 1000, "ms", "plain fetches")
    for which, stall_ms in (("median", median(stalls)), ("worst", max(stalls))):
        yield Row.at_most(1, f"Slowest other call, {which} site", stall_ms, 100, "ms", "limit")


class MadeUp(Site):
    """Each page links to 50 more. With a `size` it has a sitemap of that many, and without one it has no end."""

    def __init__(self, size):
        super().__init__()
        self.size = size

    def respond(self, request):
        if request.path == "/sitemap.xml" and self.size:
            rows = (f"<url><loc>{self.url}/docs/mill-{number}</loc></url>" for number in range(self.size))
            return Reply(f"<urlset>{''.join(rows)}</urlset>")
        if not (found := re.fullmatch(r"/docs/(?:mill-(\d+))?", request.path)):
            return Reply(status=404)
        own = int(found[1] or 0)
        others = [(own * 50 + step) % (self.size or 10**30) for step in range(1, 51)]
        text = "".join(f"<p>In year {year} mill {own} ground the barley and the rye.</p>" for year in range(200))
        links = "".join(f'<li><a href="mill-{other}">Mill {other}</a></li>' for other in others)
        return Reply(f"<h1>Mill {own}</h1>{text}<ul>{links}</ul>", headers={"Content-Type": "text/html"})


async def size_rows():
    for size in SIZES:
        async with serving(site := MadeUp(size)) as client:
            await ask(client, site, "which mill ground barley")
            seconds = (await ask(client, site, "which mill ground barley")).seconds
            measured = f"{len(site.requests)} requests, {seconds:.1f} s, {client.memory_mib:.0f} MiB"
        measure = f"A site of {size:,} pages" if size else "An endless site"
        yield Row(measure, measured, "", "", "30 requests, 15 s", len(site.requests) <= 30 and seconds <= 15)


async def rows(questions, root, rounds):
    async for row in manual_rows(questions, root, rounds):
        yield row
    async for row in size_rows():
        yield row


def main():
    parser = command_line(__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("root", type=Path)
    parser.set_defaults(rounds=3)
    given = parser.parse_args()
    questions = [json.loads(line) for line in given.questions.read_text("utf-8").splitlines()]
    return asyncio.run(print_table(rows(questions, given.root, given.rounds), given.rounds))


if __name__ == "__main__":
    sys.exit(main())
