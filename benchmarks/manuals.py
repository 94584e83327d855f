"""Measures whether one call reaches a place in a long manual, through the real server.

    python -m benchmarks.manuals FOLDER... [--seed N] [--samples N]

Each folder holds the HTML of one manual, or RFCs named as rfc9051.txt is. The exit code is 1 if a target is missed.
"""

import argparse
import asyncio
import json
import random
import re
import sys
from itertools import islice, takewhile
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from urllib.parse import quote, unquote

import lxml.html

from benchmarks.driver import SEARCHWEAVE, Row, launched, print_table
from standins import Reply, StandIn
from standins.exa import Exa

DEFAULT_CHARS = 6000
SHORT_ENTRY_CHARS, SHORT_REPLY_CHARS = 1200, 2000
HEADINGS = ("h1", "h2", "h3", "h4", "h5")
# Where the content and the definitions are in manuals made by Sphinx, Node, DocBook, Javadoc and rustdoc.
CONTENT = ("//*[@id='apicontent']", "//*[@role='main']", "//main", "//body/div[not(contains(@class, 'nav'))]")
DEFINITIONS = (
    "//dt[@id][.//*[contains(@class, 'sig-name') or @class='varname']]"
    " | //*[@id='apicontent']//*[self::h3 or self::h4 or self::h5][code]"
    " | //*[@id='method-detail']//section[@class='detail'] | //*[@id='implementations-list']//section[h4]"
)
UNSHOWN = (
    "//script | //style | //button | //section/*[@class='rightside']"
    " | //a[@class='headerlink' or @class='mark' or @class='test-arrow' or contains(@class, 'srclink')]"
)
# In Javadoc and rustdoc, tabs or a link to the source follow these headings, so the heading alone is compared.
HEADING_BEFORE_CONTROLS = (
    "self::section[contains(@class, 'summary') or contains(@class, 'has-srclink')]/*[self::h2 or self::h3 or self::h4]"
)
# A line of an RFC's table of contents.
LISTED_SECTION = re.compile(r"(?m)^ +(?:Appendix )?((?:\d+|[A-Z])(?:\.\d+)*)\.? +(\S.*?)(?: ?\.){3,} *\d+$")


class Entry(NamedTuple):
    signature: str
    texts: list[str]


def letters(text):
    """Text as it can be compared across HTML and Markdown: without link targets, fence labels and list numbers."""
    return re.sub(r"\]\((?:[^()\s]|\([^()]*\))*\)|`{3,}\w*|(?m:^[ >]*\d+\. )|\d+|[\W_]", "", text).lower()


def anchors_of(page):
    """Each anchor in the content, with the text that follows it."""
    content = next(filter(None, map(page.xpath, CONTENT)), [])
    for element in (each for root in content for each in root.xpath(".//*[@id] | .//a[@name]")):
        yield element.get("id") or element.get("name"), element


def text_from(element):
    if heading := element.xpath(HEADING_BEFORE_CONTROLS):
        return letters(heading[0].text_content())[:25]
    texts = element.xpath("(.//text() | following::text()[position() < 40])[position() < 80]")
    return letters(" ".join(texts))[:25]


def entries_of(page):
    """Each defined name as a programmer would ask for it, with its signature and the elements of its entry."""
    for element in page.xpath(DEFINITIONS):
        signature, entry = element, [element]
        if element.get("class") == "detail":
            name, signature = element.xpath("string(h3)"), element.find_class("member-signature")[0]
        elif element.tag == "section":
            name, signature = element.xpath("string(.//*[@class='fnname'])"), element.find("h4")
            entry += element.xpath("parent::summary/following-sibling::div")
        elif element.tag == "dt" and not element.xpath(".//*[@class='varname']"):
            name = ".".join(element.get("id").removeprefix("c.").split(".")[-2:])
            is_shown = element.xpath("string(.//*[contains(@class, 'sig-name')])").endswith(name.split(".")[-1])
            name = name if is_shown else ""
        else:
            name = element.xpath("string(.//code)").removeprefix("new ").partition("(")[0]
        if element.tag == "dt":
            entry += element.xpath("following-sibling::dd[1]")
        elif element.tag != "section":
            entry += under(element)
        if re.fullmatch(r"[A-Za-z_][\w.]*", name):
            yield (
                name,
                Entry(letters(signature.text_content())[:40], [text for each in entry for text in each.itertext()]),
            )


def under(heading):
    ends = HEADINGS[: HEADINGS.index(heading.tag) + 1]
    return takewhile(lambda each: each.tag not in ends, heading.xpath("following-sibling::*"))


def long_pages(folder):
    for path in sorted(folder.rglob("*.html")):
        if DEFAULT_CHARS * 4 < path.stat().st_size < 2_000_000 and not path.name.startswith(("genindex", "bookindex")):
            page = lxml.html.parse(path).getroot()
            for element in page.xpath(UNSHOWN):
                if element.get("id"):
                    element.text = ""
                else:
                    element.drop_tree()
            yield path.relative_to(folder).as_posix(), page


async def content_of(client, url, **arguments):
    answer = await client.call("fetch", url=url, **arguments)
    assert not answer.is_error, answer.text
    return json.loads(answer.text)["pages"][0]["content"]


async def opens_anchor(client, url, name, element):
    content = await content_of(client, f"{url}#{quote(name)}")
    is_whole = len(content) < DEFAULT_CHARS and content == await content_of(client, url)
    wanted, shown = text_from(element), letters(content)
    return 0 <= shown.find(wanted[: len(shown)]) <= (len(shown) if is_whole else len(letters(content[:500])))


async def outline_entries_open(client, url, rng):
    outline = await content_of(client, url, view="outline", max_chars=10**6)
    entries = re.findall(r"(?m)^#+ (.*) \([\d,]+ chars\) (#\S+)$", outline)
    whole, opened = await content_of(client, url, max_chars=10**7), []
    for index in rng.sample(range(len(entries)), min(len(entries), 8)):
        title, fragment = entries[index]
        (page,) = json.loads((await client.call("fetch", url=url + fragment, max_chars=1000)).text)["pages"]
        # Titles repeat, so the section is also told by how many of that title come before it.
        earlier = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?ms)^(`{3,}).*?^\1", "", whole[: page["pagination"]["offset"]]))
        is_right_one = [letters(each) for each in earlier].count(letters(title)) == [
            letters(each) for each, _ in entries[:index]
        ].count(letters(title))
        opened.append((f"{url}{fragment}", is_right_one and letters(page["content"]).startswith(letters(title)[:40])))
    return opened


async def sections_open(client, site_url, path):
    for number, title in LISTED_SECTION.findall(path.read_text("utf-8")):
        url = f"{site_url}/{path.name}#{'section' if number[0].isdigit() else 'appendix'}-{number}"
        line = (await content_of(client, url, max_chars=300)).partition("\n")[0]
        is_heading = re.match(rf"(Appendix )?{re.escape(number)}\.? ", line)
        yield url, bool(is_heading) and letters(title)[:20] in letters(line)


async def entry_rows(client, site_url, folder, names, show_misses):
    """By the text reply to each name. A name's entry takes in its overloads."""
    trials, sizes = [], []
    for (path, name), entries in names.items():
        reply = (await client.call("fetch", url=f"{site_url}/{path}", query=name)).text
        texts, shown = [text for entry in entries for text in entry.texts], letters(reply)
        trials.append((f"{path} {name}", all(letters(text) in shown for text in texts)))
        if len(" ".join("".join(texts).split())) < SHORT_ENTRY_CHARS:
            sizes.append(len(reply))
    if sizes:
        yield row(f"{folder}: names that give their whole entry", trials, 0.9, show_misses)
        measure = f"{folder}: mean reply to {len(sizes)} names with a short entry"
        yield Row.at_most(1, measure, mean(sizes), SHORT_REPLY_CHARS, "characters", "limit")


def row(measure, trials, target, show_misses):
    misses = [name for name, passed in trials if not passed]
    if show_misses and misses:
        print(*misses, sep="\n", file=sys.stderr)
    share = 1 - len(misses) / len(trials)
    return Row(measure, f"{share:.1%}", f"{len(trials):,} samples", "", f"at least {target:.0%}", share >= target)


async def rows(folder, samples, rng, show_misses):
    pages = dict(long_pages(folder))
    anchors = [(path, *each) for path, page in pages.items() for each in anchors_of(page)]
    names = {}
    for path, page in pages.items():
        for name, entry in entries_of(page):
            names.setdefault((path, name), []).append(entry)

    def serve(request):
        path = folder / unquote(request.path[1:])
        kind = "plain" if path.suffix == ".txt" else "html"
        return Reply(path.read_bytes(), headers={"Content-Type": f"text/{kind}; charset=utf-8"})

    with StandIn(serve) as site, Exa() as exa:
        settings = {
            "PRIVATE_HOSTS": f"127.0.0.1:{site.port}",
            "OUTPUT": "json",
            "MAX_REPLY_BYTES": "9000000",
            "DISABLE": "browser",
        }
        variables = {f"SEARCHWEAVE_{name}": value for name, value in settings.items()}
        async with (
            launched(SEARCHWEAVE, variables) as direct,
            launched(SEARCHWEAVE, variables | exa.environment | {"SEARCHWEAVE_DISABLE": "direct,browser"}) as remote,
            launched(SEARCHWEAVE, variables | {"SEARCHWEAVE_OUTPUT": "text"}) as in_text,
        ):
            if rfcs := sorted(folder.glob("rfc*.txt")):
                trials = [each for path in rfcs async for each in sections_open(direct, site.url, path)]
                yield row(f"{folder}: numbered sections that open in place", trials, 0.98, show_misses)
                return
            chosen = islice((each for each in rng.sample(anchors, len(anchors)) if text_from(each[2])), samples)
            trials = [
                (f"{path}#{name}", await opens_anchor(direct, f"{site.url}/{path}", name, element))
                for path, name, element in chosen
            ]
            yield row(f"{folder}: anchors that open within 500 characters", trials, 0.98, show_misses)

            async def as_markdown(path):
                exa.pages[url := f"https://manual.test/{path}"] = await content_of(
                    direct, f"{site.url}/{path}", max_chars=10**7
                )
                return url

            asked, outlined = (
                rng.sample(sorted(names), min(samples, len(names))),
                rng.sample(sorted(pages), min(samples // 8, len(pages))),
            )
            async for each in entry_rows(in_text, site.url, folder, {each: names[each] for each in asked}, show_misses):
                yield each
            for reader, client in (("direct", direct), ("Markdown only", remote)):
                urls = {
                    path: f"{site.url}/{path}" if client is direct else await as_markdown(path)
                    for path in {*outlined, *(path for path, _ in asked)}
                }
                trials = []
                for path, name in asked:
                    content = await content_of(client, urls[path], query=name)
                    shown = letters(
                        content
                        if content == await content_of(client, urls[path])
                        else re.sub(r"(?m)^\[…\].*", "", content[:3000])
                    )
                    trials.append((f"{path} {name}", any(each.signature in shown for each in names[path, name])))
                if trials:
                    yield row(f"{folder}: definitions within 3,000 characters, {reader}", trials, 0.95, show_misses)
                trials = [each for path in outlined for each in await outline_entries_open(client, urls[path], rng)]
                yield row(f"{folder}: outline entries that open their section, {reader}", trials, 1, show_misses)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--misses", action="store_true", help="List the samples that fail.")
    arguments = parser.parse_args()

    async def all_rows():
        for folder in arguments.folders:
            async for each in rows(folder, arguments.samples, random.Random(arguments.seed), arguments.misses):
                yield each

    return asyncio.run(print_table(all_rows(), 1))


if __name__ == "__main__":
    sys.exit(main())
