"""Fits the weights with which `direct` scores the blocks of a page.

    uv run --with lightgbm python -m benchmarks.fit_content --data DIR

DIR holds extraction-train.jsonl.gz (see `benchmarks.labelled`).
The same data gives the same weights. `benchmarks.cross_validate` measures them by cross-validation.
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np

from benchmarks.labelled import RUN, load, words
from searchweave_direct.parsers import UnreadableError
from searchweave_direct.parsers.html.features import FEATURES, is_part, name_rows, shape_rows
from searchweave_direct.parsers.html.layout import Layout
from searchweave_direct.parsers.html.page import Page
from searchweave_direct.parsers.html.scorer import MAX_LEAVES

CREDIT = (
    "Fitted on the article-extraction-benchmark by Scrapinghub (Zyte), MIT, and on the"
    " web-content-extraction-benchmark by Murrough Foley, CC BY 4.0 (creativecommons.org/licenses/by/4.0)."
)
TREES = 200
SETTINGS = {
    "objective": "cross_entropy",
    "num_leaves": MAX_LEAVES,
    "learning_rate": 0.07,
    "min_data_in_leaf": 200,
    "min_sum_hessian_in_leaf": 100,
    "feature_fraction": 0.3,
    "lambda_l2": 100,
    "max_bin": 31,
    "use_missing": False,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "seed": 0,
    "verbose": -1,
}
# A class word counts once it is on this many sites, and its weight is smoothed by as many neutral votes.
MIN_SITES = 5
# There are ten times as many mixed pages as news stories.
PAGE_WEIGHTS = {"wcxb": 100, "zyte": 250}


class Example(NamedTuple):
    """One page. `labels` has the share of each block that is content, and `names` that of the text under each word."""

    site: str
    layout: Layout
    shapes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    names: dict[str, float]


def site_of(url):
    """The name that its owner registered, so that subdomains and national domains stay in one fold."""
    labels = (urlsplit(url).hostname or "").split(".")[:-1]
    return labels[-2] if len(labels) > 1 and labels[-1] in ("co", "com", "org", "ac", "gov") else "".join(labels[-1:])


def fold_of(site, folds, salt=""):
    return zlib.crc32(f"{salt}{site}".encode()) // 7 % folds


def example(record):
    """None for a page that has no text."""
    try:
        page = Page(record["html"], record["url"])
    except UnreadableError:
        return None
    layout, content = page.layout, words(record["text"])
    scored = [not layout.is_menu_item(block) for block in layout.blocks]
    if not any(scored):
        return None
    labels = _labels([words(block.text) for block in layout.blocks], record["text"])
    sizes = np.array([block.own_size for block in layout.blocks], float)
    # Pages count alike, and within one a block counts as it would in the page's F1.
    weights = sizes / max(sizes @ labels, sum(map(len, content)), sizes.sum() / 10) * PAGE_WEIGHTS[record["set"]]
    shapes = np.array(shape_rows(layout, page.declared), np.float32)
    for box in layout.boxes:
        box.element = None  # Frees the page's tree.
    return Example(
        site_of(record["url"]), layout, shapes, labels[scored], weights[scored], _name_labels(layout, labels)
    )


def _labels(blocks, text):
    """The share of each block's words that stand in the text within a run of four, which may cross blocks."""
    content, stream = words(text), [word for block in blocks for word in block]
    runs = set(zip(*(content[start:] for start in range(RUN)), strict=False))
    found = np.zeros(len(stream))
    for start, run in enumerate(zip(*(stream[start:] for start in range(RUN)), strict=False)):
        if run in runs:
            found[start : start + RUN] = 1
    parts = np.split(found, np.cumsum([len(block) for block in blocks])[:-1])
    labels = np.array([part.mean() if len(part) else 0 for part in parts])
    # Where the page repeats a block and the text does not, the copies share the credit.
    joined, copies = f" {' '.join(content)} ", Counter(map(tuple, blocks))
    for index, block in enumerate(blocks):
        if labels[index] and copies[tuple(block)] > 1:
            labels[index] *= min(1, max(joined.count(f" {' '.join(block)} "), 1) / copies[tuple(block)])
    return labels


def _name_labels(layout, labels):
    content = Counter({block: label * block.own_size for block, label in zip(layout.blocks, labels, strict=True)})
    shares = defaultdict(list)
    for block, label in zip(layout.blocks, labels, strict=True):
        for name in block.inline_names:
            shares[name].append(label)
    for box in reversed(layout.boxes[1:]):
        content[box.parent] += content[box]
        for name in box.names if is_part(box, layout) else ():
            shares[name].append(content[box] / box.size)
    return {name: sum(each) / len(each) for name, each in shares.items()}


def lexicon(examples):
    """How much more often than usual each class word stands over content. Each site has one vote."""
    shares = defaultdict(lambda: defaultdict(list))
    for each in examples:
        for name, share in each.names.items():
            shares[name][each.site].append(share)
    votes = {
        name: [sum(pages) / len(pages) for pages in sites.values()]
        for name, sites in sorted(shares.items())
        if len(sites) >= MIN_SITES
    }
    usual = sum(map(sum, votes.values())) / sum(map(len, votes.values()))
    return {name: round((sum(each) - usual * len(each)) / (len(each) + MIN_SITES), 2) for name, each in votes.items()}


def fit(examples):
    import lightgbm

    # The trees learn how far to trust the lexicon from sites that it has not seen, as on the web.
    unseen = [lexicon([each for each in examples if fold_of(each.site, 5, "names") != fold]) for fold in range(5)]
    rows = np.vstack([
        np.hstack([each.shapes, np.array(name_rows(each.layout, unseen[fold_of(each.site, 5, "names")]), np.float32)])
        for each in examples
    ])  # fmt: skip
    labels, weights = (np.concatenate([getattr(each, part) for each in examples]) for part in ("labels", "weights"))
    dataset = lightgbm.Dataset(rows, labels, weight=weights, feature_name=list(FEATURES))
    booster = lightgbm.train(SETTINGS, dataset, TREES)
    trees = [_plain(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    return {"credit": CREDIT, "features": FEATURES, "lexicon": lexicon(examples), "trees": trees}


def _plain(node):
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    threshold = float(f"{node['threshold']:.5g}")
    return [node["split_feature"], threshold, _plain(node["left_child"]), _plain(node["right_child"])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    records = load(parser.parse_args().data / "extraction-train.jsonl.gz")
    weights = fit(list(filter(None, map(example, records))))
    path = Path(str(files("searchweave_direct.parsers.html") / "weights.json"))
    path.write_text(json.dumps(weights, separators=(",", ":")) + "\n")
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
