"""How well `direct` chooses a page's content, on sites that its scorer has not seen, beside trafilatura.

    uv run --with lightgbm --with trafilatura python -m benchmarks.extraction --data DIR

DIR holds extraction-train.jsonl.gz (see `benchmarks.fit_content`). The sites are split into folds, and each is read
with weights fitted on the others. `--shipped FILE` reads that file in DIR with the shipped weights instead, which is a
fair test only for pages from other sites. Times are CPU time for extraction alone. Exits 1 if a target is missed.
"""

import argparse
import re
import statistics
import sys
import time
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.fit_content import RUN, example, fit, fold_of, load, site_of, words
from searchweave_direct.parsers import UnreadableError
from searchweave_direct.parsers.html.page import read_html
from searchweave_direct.parsers.html.scorer import Scorer, fitted_scorer

FOLDS = 4
# Link targets, fence labels, list numbers and the line breaks of cells are not the page's words.
_MARKUP = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)|```.*|^[ >]*\d+\. |<br>|\\", re.MULTILINE)


class Result(NamedTuple):
    set: str
    type: str
    precision: float
    recall: float
    seconds: float


def f1(precision, recall):
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def overlap(record, markdown):
    """Precision and recall: of runs of four words for news, as its benchmark has it, and else of words."""
    run = RUN if record["set"] == "zyte" else 1
    got, wanted = (
        Counter(zip(*(each[start:] for start in range(run)), strict=False))
        for each in (words(_MARKUP.sub(" ", markdown)), words(record["text"]))
    )
    common = (got & wanted).total()
    return common / max(got.total(), 1), common / max(wanted.total(), 1)


def measured(record, read, *arguments):
    start = time.process_time()
    markdown = read(record, *arguments)
    seconds = time.process_time() - start
    return Result(record["set"], record["type"], *overlap(record, markdown), seconds)


def by_direct(record, scorer):
    try:
        return read_html(record["html"], record["url"], scorer).content
    except UnreadableError:
        return ""


def by_trafilatura(record):
    import trafilatura

    return trafilatura.extract(record["html"], output_format="markdown", include_comments=False) or ""


def fold_scorers(records):
    examples = list(filter(None, map(example, records)))
    return [Scorer(fit([each for each in examples if fold_of(each.site, FOLDS) != fold])) for fold in range(FOLDS)]


def figures(results):
    mean = statistics.fmean
    mixed, news = ([each for each in results if each.set == name] for name in ("wcxb", "zyte"))
    by_type = defaultdict(list)
    for each in mixed:
        by_type[each.type].append(f1(each.precision, each.recall))
    return {
        "mixed F1": mean(f1(each.precision, each.recall) for each in mixed),
        "mixed recall": mean(each.recall for each in mixed),
        "news F1": f1(mean(each.precision for each in news), mean(each.recall for each in news)),
        **{f"{kind} F1": mean(scores) for kind, scores in sorted(by_type.items())},
        "lose over half": mean(each.recall < 0.5 for each in results),
        "median ms": statistics.median(each.seconds for each in results) * 1000,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--shipped", metavar="FILE", help="read this file with the shipped weights, and fit nothing")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    records = load(arguments.data / (arguments.shipped or "extraction-train.jsonl.gz"))
    scorers = [fitted_scorer()] * FOLDS if arguments.shipped else fold_scorers(records)
    pairs = [
        (measured(record, by_direct, scorers[fold_of(site_of(record["url"]), FOLDS)]), measured(record, by_trafilatura))
        for record in records
    ]
    ours, theirs = map(figures, zip(*pairs, strict=True))
    least = {"mixed F1": 0.85, "mixed recall": 0.93, "news F1": 0.96, "documentation F1": 0.94}
    most = {"lose over half": 0.025, "median ms": 1.25 * theirs["median ms"]}
    missed = {name for name, value in ours.items() if not least.get(name, 0) <= value <= most.get(name, value)}
    print(f"{f'{len(records):,} pages':18}{'direct':>8}{'trafilatura':>13}{'target':>9}")
    for name, value in ours.items():
        target = f"{(least | most)[name]:9.3f}" if name in least | most else ""
        print(f"{name:18}{value:8.3f}{theirs[name]:13.3f}{target}{'  missed' * (name in missed)}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
