"""How well `direct` chooses a page's content, on sites that its scorer has not seen, beside trafilatura.

    uv run --with lightgbm --with trafilatura python -m benchmarks.cross_validate --data DIR

DIR holds extraction-train.jsonl.gz (see `benchmarks.labelled`). The sites are split into folds, and each is read
with weights fitted on the others. `--shipped FILE` reads that file in DIR with the shipped weights instead, which is a
fair test only for pages from other sites. Times are CPU time for extraction alone. Exits 1 if a target is missed.
"""

import argparse
import statistics
import sys
import time
import warnings
from pathlib import Path

from benchmarks.fit_content import example, fit, fold_of, site_of
from benchmarks.labelled import figures, load
from searchweave_direct.parsers import UnreadableError
from searchweave_direct.parsers.html.page import read_html
from searchweave_direct.parsers.html.scorer import Scorer, fitted_scorer

FOLDS = 4


def measured(record, read, *arguments):
    start = time.process_time()
    return read(record, *arguments), time.process_time() - start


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


def summary(records, results):
    texts, seconds = zip(*results, strict=True)
    return figures(records, texts) | {"median ms": statistics.median(seconds) * 1000}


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
    ours, theirs = (summary(records, results) for results in zip(*pairs, strict=True))
    least = {"mixed F1": 0.85, "mixed recall": 0.97, "documentation F1": 0.94}
    most = {"lose over half": 0.025, "median ms": 1.6 * theirs["median ms"]}
    missed = {name for name, value in ours.items() if not least.get(name, 0) <= value <= most.get(name, value)}
    print(f"{f'{len(records):,} pages':18}{'direct':>8}{'trafilatura':>13}{'target':>9}")
    for name, value in ours.items():
        target = f"{(least | most)[name]:9.3f}" if name in least | most else ""
        print(f"{name:18}{value:8.3f}{theirs[name]:13.3f}{target}{'  missed' * (name in missed)}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
