"""How likely each block is to be content, by boosted trees whose weights are plain data."""

import json
from bisect import bisect_left
from collections import defaultdict
from functools import cache, reduce
from importlib.resources import files
from itertools import accumulate
from math import exp
from operator import and_, getitem, or_
from struct import unpack
from typing import Any

from searchweave_direct.parsers.html.declared import Declared
from searchweave_direct.parsers.html.features import FEATURES, Row, name_rows, shape_rows
from searchweave_direct.parsers.html.layout import Layout

# A leaf's value, or `[feature, threshold, at_most, above]`, where `feature` is an index into the weights' names.
Tree = Any
MAX_LEAVES = 32


class Scorer:
    """Walking each tree in Python is slow, so all are evaluated at once, as in QuickScorer.

    Every leaf is one bit of a large integer. A feature's value rules out some leaves, and what all the features leave
    is one leaf of each tree.
    """

    def __init__(self, weights: dict[str, Any]) -> None:
        self._lexicon: dict[str, float] = weights["lexicon"]
        self._leaves: list[dict[int, float]] = []
        # For each feature and threshold, the leaves on either side.
        self._splits = [defaultdict[float, list[int]](lambda: [0, 0]) for _ in weights["features"]]
        every_leaf = 0
        for tree in weights["trees"]:
            self._leaves.append({})
            every_leaf |= self._add(tree)
        self._thresholds = [sorted(splits) for splits in self._splits]
        self._masks = []
        for splits, thresholds in zip(self._splits, self._thresholds, strict=True):
            passed = accumulate((splits[each][0] for each in thresholds), or_, initial=0)
            unreached = list(accumulate((splits[each][1] for each in reversed(thresholds)), or_, initial=0))[::-1]
            self._masks.append([every_leaf & ~(low | high) for low, high in zip(passed, unreached, strict=True)])

    def scores(self, layout: Layout, declared: Declared) -> list[float]:
        rows = zip(shape_rows(layout, declared), name_rows(layout, self._lexicon), strict=True)
        scores = (self.score(shape + names) for shape, names in rows)
        return [0 if layout.is_menu_item(block) else next(scores) for block in layout.blocks]

    def score(self, row: Row) -> float:
        reached: int = reduce(and_, map(getitem, self._masks, map(bisect_left, self._thresholds, row)))
        count = len(self._leaves)
        bits = unpack(f"<{count}I", reached.to_bytes(count * MAX_LEAVES // 8, "little"))
        return 1 / (1 + exp(-sum(map(getitem, self._leaves, bits))))

    def _add(self, tree: Tree) -> int:
        """Record a part of the last tree, and return the bits of its leaves."""
        if not isinstance(tree, list):
            bit = 1 << len(self._leaves[-1])
            self._leaves[-1][bit] = tree
            return bit << MAX_LEAVES * (len(self._leaves) - 1)
        feature, threshold, at_most, above = tree
        low, high = self._add(at_most), self._add(above)
        sides = self._splits[feature][threshold]
        sides[0] |= low
        sides[1] |= high
        return low | high


@cache
def fitted_scorer() -> Scorer:
    weights = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    if tuple(weights["features"]) != FEATURES:
        raise ValueError("the weights were fitted on other features")
    return Scorer(weights)
