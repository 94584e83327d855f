"""How well and how fast `direct` reads a folder of HTML pages, and how it stands up to hostile bodies.

    uv run --with trafilatura python -m benchmarks.direct /usr/share/doc/python3.11/html

Pages are served from loopback and read through the plugin's fetch hook, so its times include HTTP and the worker
process. trafilatura is handed the same bytes in this process. Exits 1 if a target is missed.
"""

import argparse
import asyncio
import multiprocessing
import re
import statistics
import sys
import time
import warnings
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from html.parser import HTMLParser
from pathlib import Path

from markdown_it import MarkdownIt

from searchweave import FetchRequest, ProviderError
from searchweave.net.client import client, tls_context
from searchweave.net.proxies import Proxies
from searchweave_direct.hooks import estimate, fetch
from standins import Reply, StandIn

HTML = {"Content-Type": "text/html"}
MIB = 2**20


class PreBlocks(HTMLParser):
    """The text of each <pre>, found by another parser than the plugin's."""

    def __init__(self, page):
        super().__init__()
        self.blocks, self._depth = [], 0
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        if tag == "pre":
            self.blocks += [""] * (self._depth == 0)
            self._depth += 1
        elif tag == "br":
            self.handle_data("\n")

    def handle_endtag(self, tag):
        if tag == "pre" and self._depth:
            self._depth -= 1

    def handle_data(self, data):
        if self._depth:
            self.blocks[-1] += data


def lines(code):
    return tuple(line.rstrip() for line in code.replace("\xa0", " ").splitlines() if line.strip())


def code_in_html(body):
    blocks = PreBlocks(body.decode(errors="replace")).blocks
    return Counter(lines(block) for block in blocks if not re.fullmatch(r"\s*|\s*1\s+2[\d\s]*", block))


def code_in_markdown(text):
    """What a CommonMark parser sees as fenced. A block is intact if its lines and their indentation are the same."""
    tokens = MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text)
    return Counter(lines(token.content) for token in tokens if token.type == "fence")


def new_client():
    return client("", "searchweave-benchmark", tls_context(None), Proxies({}))


async def read(url, http):
    """The page's text or why there is none, and the seconds that it took."""
    start = time.perf_counter()
    try:
        async with asyncio.timeout(estimate().timeout_s):
            outcome = (await fetch(FetchRequest(url=url, private_hosts=["127.0.0.1"]), http)).content
    except (ProviderError, TimeoutError) as error:
        outcome = error
    return outcome, time.perf_counter() - start


async def compare(pages, verbose):
    with warnings.catch_warnings(action="ignore"):
        import trafilatura

    blocks, unread, intact, seconds = 0, 0, Counter(), {"direct": [], "trafilatura": []}
    with StandIn() as site:
        async with new_client() as http:
            for page in pages:
                body = page.read_bytes()
                site.always = Reply(body, headers=HTML)
                ours, took = await read(f"{site.url}/{page.stem}", http)
                seconds["direct"].append(took)
                start = time.perf_counter()
                theirs = trafilatura.extract(body, output_format="markdown", include_comments=False) or ""
                seconds["trafilatura"].append(time.perf_counter() - start)

                wanted = code_in_html(body)
                lost = wanted - code_in_markdown(ours if isinstance(ours, str) else "")
                blocks += wanted.total()
                unread += not isinstance(ours, str)
                intact["direct"] += wanted.total() - lost.total()
                intact["trafilatura"] += (wanted & code_in_markdown(theirs)).total()
                if verbose and (lost or not isinstance(ours, str)):
                    print(f"{page}: {repr(next(iter(lost)))[:200] if isinstance(ours, str) else ours}")

    print(f"{len(pages):,} pages ({unread:,} unreadable) with {blocks:,} code blocks")
    median = {name: statistics.median(times) * 1000 for name, times in seconds.items()}
    for name in seconds:
        share = intact[name] / max(blocks, 1)
        print(f"{name:12} {intact[name]:6,} intact ({share:6.1%})   median {median[name]:5.1f} ms")
    print(f"direct takes {median['direct'] / median['trafilatura']:.2f} of trafilatura's time")
    return intact["direct"] == blocks and median["direct"] <= max(50, 1.25 * median["trafilatura"])


def bomb():
    """1 GiB of zeros in 1 MiB."""
    deflater = zlib.compressobj(wbits=31)
    body = b"".join(deflater.compress(bytes(MIB)) for _ in range(1024)) + deflater.flush()
    return Reply(body, headers={**HTML, "Content-Encoding": "gzip"})


def endless():
    async def chunks():
        while True:
            yield b"<p>more</p>" * 6000

    return Reply(chunks(), headers=HTML)


def endure(url):
    """Runs in a new process, so that the peak is this fetch's own."""

    async def attempt():
        async with new_client() as http:
            return await read(url, http)

    outcome, took = asyncio.run(attempt())
    return outcome, took, peak_mib()


def peak_mib():
    if sys.platform == "linux":  # There, getrusage would count the parent's peak too.
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MIB


def is_refused(make_reply):
    with StandIn() as site, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        site.always = make_reply()
        outcome, took, peak = process.submit(endure, site.url).result()
    print(f"{make_reply.__name__:12} {took:.2f} s, peak {peak:.0f} MiB: {str(outcome)[:80] or 'timed out'}")
    return isinstance(outcome, ProviderError) and peak < 300


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read only every Nth page")
    parser.add_argument("--verbose", action="store_true", help="name each page that lost code or was unreadable")
    arguments = parser.parse_args()
    pages = sorted(page for page in arguments.folder.rglob("*.html") if page.is_file())[:: arguments.every]
    if not pages:
        parser.error(f"no .html file under {arguments.folder}")
    met = [asyncio.run(compare(pages, arguments.verbose)), is_refused(bomb), is_refused(endless)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
