"""Which URLs and queries of the data would be withheld from remote services. No name is looked up.

A URL counts if it is a field's value. Those inside pages are counted apart, since some of them do hold a secret.
"""

import argparse
import asyncio
import gzip
import html
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from searchweave.net.urls import parse_url
from searchweave.privacy.check import Privacy

LINK = re.compile(r"""(?:href="|\]\()(https?://[^\s"<>)]+)""")


class WithoutLookUps(Privacy):
    async def _resolves_privately(self, hosts):
        return None


def records(folder):
    for path in sorted(folder.rglob("*.json*")):
        text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
        yield from map(json.loads, text.strip().split("\n") if ".jsonl" in path.name else [text])


def gather(value, found, name=""):
    if isinstance(value, dict):
        for key, each in value.items():
            gather(each, found, key)
    elif isinstance(value, list):
        for each in value:
            gather(each, found, name)
    elif isinstance(value, str) and name in ("query", "question", "q"):
        found["queries"].add(value)
    elif isinstance(value, str) and re.fullmatch(r"https?://\S+", value):
        found["URLs"].add(value)
    elif isinstance(value, str):
        found["links in pages"].update(map(html.unescape, LINK.findall(value)))


async def reason(privacy, kind, text):
    if kind == "queries":
        return await privacy.check_text(text)
    try:
        return await privacy.check_url(parse_url(text))
    except ValueError:
        return None


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="list what is withheld")
    arguments, found, privacy = parser.parse_args(), defaultdict(set), WithoutLookUps([], [])
    for record in records(arguments.data):
        gather(record, found)
    for kind, texts in found.items():
        withheld = {text: why for text in sorted(texts) if (why := await reason(privacy, kind, text))}
        print(f"{kind}: {len(withheld)} of {len(texts):,} withheld", dict(Counter(withheld.values())))
        for text in withheld if arguments.show else ():
            print("   ", text[:300])


if __name__ == "__main__":
    asyncio.run(main())
