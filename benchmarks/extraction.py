"""Measures whether reading an HTML page loses anything, through the real server, beside an earlier release.

    python -m benchmarks.extraction --data DIR --against PYTHON

DIR holds extraction-dev.jsonl.gz (see `benchmarks.labelled`), and PYTHON is the earlier release's interpreter.
The manuals are those of Debian's openjdk-17-doc and libeigen3-doc. The shipped weights were fitted on these labelled
pages too, so see `benchmarks.cross_validate` for the default view of other sites. Exits 1 if a target is missed.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean, median
from urllib.parse import urlsplit

import lxml.html

from benchmarks.driver import Row, launched, print_table
from benchmarks.labelled import figures, load, runs, words, words_in_markdown
from standins import Reply, StandIn

# The pages of each manual, and the parts of them that are counted.
MANUALS = {
    "Javadoc's parameters, results and exceptions": (
        "/usr/share/doc/openjdk-17-jre-headless/api/java.base/java/util",
        "*.html",
        "//dl[@class='notes']/dd[preceding-sibling::dt[1][.='Parameters:' or .='Returns:' or .='Throws:']]",
    ),
    "Doxygen's rows of members": (
        "/usr/share/doc/libeigen3-dev/html",
        "class*.html",
        "//tr[starts-with(@class, 'memitem')]/td[last()]",
    ),
}
SENTENCE_WORDS = 6
SENTENCES_A_PAGE = 10
ROUNDS = 3
# Prints the CPU seconds that each page on its input takes.
TIMER = """
import json, sys, time
from searchweave_direct.parsers.html.page import read_html
read_html("<p>Warm up.", "https://h.example/")
for url, html in json.load(sys.stdin):
    start = time.process_time()
    read_html(html, url)
    print(time.process_time() - start)
"""


class Reader:
    """One release's server, and a site for it to read."""

    def __init__(self, client, site):
        self._client, self._site, self._count = client, site, 0

    def serve(self, html, path):
        self._count += 1
        self._site.always = Reply(html, headers={"Content-Type": "text/html; charset=utf-8"})
        return f"{self._site.url}{path or '/'}?{self._count}"

    async def fetch(self, url, **arguments):
        """The page's text and the whole reply, both empty if the call fails."""
        answer = await self._client.call("fetch", url=url, **arguments)
        return ("", "") if answer.is_error else (json.loads(answer.text)["pages"][0]["content"], answer.text)


def squeezed(text):
    return "".join(text.casefold().split())


def dropped_sentences(record, content):
    """The labelled sentences of whose runs of words this text lacks most.

    Labels also have sentences that were reworded or punctuated anew. Those are not on the page, and do not count.
    """
    page = lxml.html.document_fromstring(record["html"].encode(), lxml.html.HTMLParser(encoding="utf-8"))
    on_page = squeezed("".join(page.xpath("//body//text()[not(ancestor::script or ancestor::style)]")))
    kept = runs(kept_words := words_in_markdown(content))
    kept_letters = "".join(kept_words)
    for sentence in dict.fromkeys(re.split(r"(?<=[.!?])\s+|\n", record["text"])):
        sentence = sentence.strip().removeprefix("- ")
        own = runs(words(sentence))
        is_dropped = len(own.keys() & kept.keys()) < len(own) / 2 and "".join(words(sentence)) not in kept_letters
        if is_dropped and len(words(sentence)) >= SENTENCE_WORDS and squeezed(sentence) in on_page:
            yield sentence


async def read_labelled(reader, records, show_misses):
    contents, wholes, found, selected, told, notes = [], [], [], [], [], []
    for record in records:
        url = reader.serve(record["html"], urlsplit(record["url"]).path)
        content, reply = await reader.fetch(url, max_chars=10**7)
        contents.append(content)
        wholes.append((await reader.fetch(url, view="full", max_chars=10**7))[0] or content)
        notes.append(r"view=\"full\"" in reply)
        dropped = list(dropped_sentences(record, content))
        told += notes[-1:] if dropped else []
        for sentence in dropped[:SENTENCES_A_PAGE]:
            matches, _ = await reader.fetch(url, find=" ".join(sentence.split()[:8]))
            passages, _ = await reader.fetch(url, query=" ".join(words(sentence)[:30]))
            found.append(bool(re.match(r"[\d,]+ match", matches)))
            selected.append("".join(words(sentence)) in "".join(words_in_markdown(passages)))
            if show_misses and not (found[-1] and selected[-1] and notes[-1]):
                print(record["id"], found[-1], selected[-1], notes[-1], sentence[:100], file=sys.stderr)
    return figures(records, contents) | {
        "full": figures(records, wholes)["recall"],
        "find": fmean(found),
        "query": fmean(selected),
        "told": fmean(told),
        "notes": fmean(notes),
        "drops": len(told) / len(records),
        "sentences": len(found),
    }


async def share_kept(reader, folder, pattern, parts):
    kept = total = 0
    for path in sorted(Path(folder).glob(pattern)):
        wanted = Counter("".join(words(part.text_content())) for part in lxml.html.parse(path).xpath(parts))
        if wanted:
            content, _ = await reader.fetch(reader.serve(path.read_bytes(), f"/{path.name}"), max_chars=10**7)
            letters = "".join(words_in_markdown(content))
            kept += sum(min(count, letters.count(text)) for text, count in wanted.items())
            total += wanted.total()
    return kept / total


async def measure(python, records, show_misses):
    with StandIn() as site:
        settings = {"PRIVATE_HOSTS": f"127.0.0.1:{site.port}", "OUTPUT": "json", "MAX_REPLY_BYTES": "9000000"}
        variables = {f"SEARCHWEAVE_{name}": value for name, value in (settings | {"DISABLE": "browser"}).items()}
        async with launched([python, "-m", "searchweave"], variables) as client:
            reader = Reader(client, site)
            results = await read_labelled(reader, records, show_misses)
            return results | {name: await share_kept(reader, *manual) for name, manual in MANUALS.items()}


def cpu_seconds(python, pages):
    output = subprocess.run([python, "-c", TIMER], input=json.dumps(pages), capture_output=True, text=True, check=True)
    return list(map(float, output.stdout.split()))


def growth(python, pages):
    """The median cost of a page with its body ten times over, as a multiple of the page's own."""
    repeated = [(url, html + html[max(html.find("<body"), 0) :] * 9) for url, html in pages]
    pairs = zip(cpu_seconds(python, repeated), cpu_seconds(python, pages), strict=True)
    return median(large / small for large, small in pairs)


async def rows(records, against, show_misses):
    now, before = await measure(sys.executable, records, show_misses), await measure(against, records, False)

    def row(name, key, least=None):
        target = "" if least is None else f"at least {least:.3f}"
        return Row(name, f"{now[key]:.3f}", f"{before[key]:.3f}", "", target, now[key] >= (least or 0))

    yield row('Recall of `view="full"`', "full", 0.985)
    yield Row("Dropped sentences that were looked for", str(now["sentences"]), str(before["sentences"]), "", "", True)
    yield row("Those that `find` finds", "find", 0.9)
    yield row("Those that `query` finds", "query", 0.85)
    yield row("Pages that drop a sentence", "drops")
    yield row('Those of them whose reply names `view="full"`', "told", 0.9)
    yield row("All pages whose reply names it", "notes")
    yield row("Recall of the default view", "recall", before["recall"] + 0.01)
    yield row("F1 of the default view", "F1", before["F1"] - 0.01)
    yield row("The same on mixed pages", "mixed F1")
    yield row("The same on news", "news F1")
    for name, least in zip(MANUALS, (0.98, 0.95), strict=True):
        yield row(name, name, least)

    pages, pythons = [(record["url"], record["html"]) for record in records], (sys.executable, against)
    rounds = [[fmean(cpu_seconds(python, pages)) * 1000 for python in pythons] for _ in range(ROUNDS)]
    yield Row.at_most(1.6, "CPU for a page", *map(median, zip(*rounds, strict=True)), "ms", "earlier")
    ours, theirs = (growth(python, pages[::10]) for python in pythons)
    yield Row("CPU for ten times the size", f"{ours:.1f} x", f"{theirs:.1f} x", "", "at most 12 x", ours <= 12)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--against", required=True, metavar="PYTHON")
    parser.add_argument("--misses", action="store_true", help="name each dropped sentence that is not found or told of")
    arguments = parser.parse_args()
    for folder, _, _ in MANUALS.values():
        if not Path(folder).is_dir():
            parser.error(f"{folder} is missing: install openjdk-17-doc and libeigen3-doc")
    records = load(arguments.data / "extraction-dev.jsonl.gz")
    return asyncio.run(print_table(rows(records, arguments.against, arguments.misses), ROUNDS))


if __name__ == "__main__":
    sys.exit(main())
