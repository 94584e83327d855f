"""Measures URL identity, merging and passage selection on public data.

    python -m benchmarks.quality --data DIR

docs/performance.md describes the files in DIR. The exit code is 1 if a target is missed.
"""

import argparse
import itertools
import json
import math
import re
import sys
from contextlib import suppress
from pathlib import Path
from statistics import mean

from searchweave import Hit
from searchweave.pages.page import Page
from searchweave.pages.views import View, show
from searchweave.pages.walls import detect_wall
from searchweave.search.identity import page_key
from searchweave.search.merge import merge

ENGINES = ("exa", "brave", "tavily", "parallel")
DEPTH = 10
BUDGET_CHARS = 2000


def rows(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def url_identity(data):
    pairs = rows(data / "url-pairs.jsonl")
    same, different = (
        [page_key(pair["a"]) == page_key(pair["b"]) for pair in pairs if pair["same"] is wanted]
        for wanted in (True, False)
    )
    yield f"Same-page pairs merged, of {len(same)}", f"{mean(same):.1%}", "at least 92%", mean(same) >= 0.92
    yield f"Different-page pairs merged, of {len(different)}", sum(different), "none", not any(different)


def ndcg(ids, grades):
    """A page counts once; a repeat that the merge missed takes up a place."""

    def gain(values):
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:DEPTH]))

    found = [grades.get(each, 0) * (each not in ids[:rank]) for rank, each in enumerate(ids)]
    return gain(found) / gain(sorted(grades.values(), reverse=True))


def hits_of(run):
    hits = []
    for row in run[:DEPTH]:
        with suppress(ValueError):  # A relative link, which a plugin would drop too.
            hits.append(Hit(url=row["url"], extras={"id": row["id"]}))
    return hits


def merging(data):
    scores = {"merged": [], "concatenated": [], **{engine: [] for engine in ENGINES}}
    for question in rows(data / "fusion-apis2026.jsonl"):
        lists = {engine: hits_of(question["runs"][engine]) for engine in ENGINES}
        trials = {engine: [(engine,)] for engine in ENGINES}
        trials |= dict.fromkeys(("merged", "concatenated"), tuple(itertools.permutations(ENGINES, 2)))
        for name, groups in trials.items():
            for group in groups:
                chosen = {engine: lists[engine] for engine in group}
                results = merge(chosen, dict.fromkeys(group, 1), by_rank=name == "merged")
                scores[name].append(ndcg([result.first("extras")["id"] for result in results], question["qrels"]))
    merged, alone = mean(scores["merged"]), [mean(scores[engine]) for engine in ENGINES]
    yield "nDCG@10, two engines merged", f"{merged:.3f}", "at least 0.475", merged >= 0.475
    yield "nDCG@10, the same lists concatenated", f"{mean(scores['concatenated']):.3f}", "", True
    yield "nDCG@10, the average and the best engine alone", f"{mean(alone):.3f} and {max(alone):.3f}", "", True


def holds(text, answers):
    """Whether an answer appears, other than as a part of a longer word or number."""
    edge = r"(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))"
    return any(re.search(edge + re.escape(answer) + edge, text) for answer in answers)


def passages(data):
    for name, label, target in (("squad", "SQuAD", 0.88), ("drcd", "DRCD", 0.98)):
        pages = {page["id"]: page["text"] for page in rows(data / f"pages-{name}.jsonl")}
        asked, head = [], []
        for question in rows(data / f"questions-{name}.jsonl"):
            text = pages[question["page"]]
            shown = show(Page("", "", "", text), View(query=question["question"])).page.excerpt(BUDGET_CHARS).content
            assert len(shown) <= BUDGET_CHARS
            asked.append(holds(shown, question["answers"]))
            head.append(holds(text[:BUDGET_CHARS], question["answers"]))
        measure = f"{label}: answer within {BUDGET_CHARS:,} characters, of {len(asked):,} questions"
        yield measure, f"{mean(asked):.1%}", f"at least {target:.0%}", mean(asked) >= target
        yield f"{label}: the same for the head of the page", f"{mean(head):.1%}", "", True
        short_pages = [part for text in pages.values() for part in text.split("\n") if part.strip()]
        doubted = sum(bool(detect_wall(part)) for part in short_pages)
        yield (
            f"{label}: paragraphs taken for a wall when read as short pages, of {len(short_pages):,}",
            doubted,
            "",
            True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    data = parser.parse_args().data
    print("| Measure | Result | Target |\n|---|---|---|")
    all_met = True
    for measure, result, target, met in itertools.chain(url_identity(data), merging(data), passages(data)):
        print(f"| {measure} | {result} | {target}{'' if met else ' (missed)'} |")
        all_met &= met
    return not all_met


if __name__ == "__main__":
    sys.exit(main())
