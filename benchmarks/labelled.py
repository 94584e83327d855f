"""Pages whose main content is labelled, and how closely a text matches the label."""

import gzip
import json
import re
from collections import Counter
from statistics import fmean

RUN = 4
# Link targets, fence labels, list numbers and the line breaks of cells are not the page's words.
_MARKUP = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)|```.*|^[ >]*\d+\. |<br>|\\", re.MULTILINE)


def load(path):
    """A page a line, with `set`, `type`, `url`, `html`, and its main content as `text`."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def words(text):
    return re.findall(r"\w+", text.lower())


def words_in_markdown(markdown):
    return words(_MARKUP.sub(" ", markdown))


def runs(sequence, length=RUN):
    return Counter(zip(*(sequence[start:] for start in range(length)), strict=False))


def overlap(record, markdown):
    """Precision and recall: of runs of four words for news, as its benchmark has it, and else of words."""
    length = RUN if record["set"] == "zyte" else 1
    got, wanted = runs(words_in_markdown(markdown), length), runs(words(record["text"]), length)
    common = (got & wanted).total()
    return common / max(got.total(), 1), common / max(wanted.total(), 1)


def f1(precision, recall):
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def figures(records, texts):
    """The mixed pages' F1 is a mean over pages, and that of news is of the mean precision and recall."""
    scored = [(record, *overlap(record, text)) for record, text in zip(records, texts, strict=True)]
    mixed, news = ([each[1:] for each in scored if each[0]["set"] == name] for name in ("wcxb", "zyte"))
    return {
        "recall": fmean(recall for _, _, recall in scored),
        "F1": fmean(f1(*each[1:]) for each in scored),
        "mixed recall": fmean(recall for _, recall in mixed),
        "mixed F1": fmean(f1(*each) for each in mixed),
        "news F1": f1(*map(fmean, zip(*news, strict=True))),
        "documentation F1": fmean(f1(*each[1:]) for each in scored if each[0]["type"] == "documentation"),
        "lose over half": fmean(recall < 0.5 for _, _, recall in scored),
    }
