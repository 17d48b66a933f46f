"""C4.5 on whole-number attributes: windowing trials, and the choice among their pruned trees."""

import math
from collections.abc import Sequence

import numpy as np

from relspace_cli.panels.classifiers.kernels import trees

# C4.5's own table of normal deviates, which gives a meaning to factors above one half.
_FACTORS = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


class C45:
    """The trees that one training set gives."""

    def __init__(self, attributes: np.ndarray, labels: np.ndarray, classes: int) -> None:
        self.values, self.labels, self.classes = _by_attribute(attributes), labels, classes
        order = np.argsort(self.values, axis=1)
        ranked = np.take_along_axis(self.values, order, axis=1)
        rank = np.cumsum(np.diff(ranked, prepend=ranked[:, :1]) > 0, axis=1).astype(np.int64)
        self.levels = np.empty_like(rank)
        np.put_along_axis(self.levels, order, rank, axis=1)
        self.scale = np.repeat(ranked[:, -1:], rank.max() + 1, axis=1)
        np.put_along_axis(self.scale, rank, ranked, axis=1)
        two_levels = self.scale.shape[1] <= 2
        self.flags = np.ascontiguousarray(self.levels.T[: None if two_levels else 0], np.uint8)

    def fit(self, confidence: float, trials: int, random: np.random.Generator) -> np.ndarray:
        """The best pruned tree of some windowing trials. With none, one tree sees every row."""
        grown = [self.windowed(random) for _ in range(trials)]
        return self.best_so_far(grown or [self._grow(np.arange(len(self.labels)))], confidence)[-1]

    def best_so_far(self, grown: Sequence[np.ndarray], confidence: float) -> list[np.ndarray]:
        """After each trial, the pruned tree with the fewest estimated errors up to then."""
        deviate = float(np.interp(confidence, _FACTORS, _DEVIATES))
        best: list[np.ndarray] = []
        fewest = math.inf
        for tree in map(np.copy, grown):
            errors = trees.prune(tree, self.values, self.labels, self.classes, confidence, deviate)
            best.append(tree if errors < fewest else best[-1])
            fewest = min(fewest, errors)
        return best

    def windowed(self, random: np.random.Generator) -> np.ndarray:
        """Grow on a window of rows, add rows that the tree gets wrong, and repeat."""
        rows = random.permutation(len(self.labels))
        size = min(len(rows), max(len(rows) // 5, int(2 * math.sqrt(len(rows)))))
        turn = np.cumsum(self.labels[rows, None] == np.arange(self.classes), axis=0)
        turn = turn[np.arange(len(rows)), self.labels[rows]]
        inside = np.zeros(len(rows), bool)
        inside[rows[np.argsort(turn, kind="stable")[:size]]] = True  # the classes take turns
        best, fewest = np.empty(0), math.inf
        while True:
            tree = self._grow(np.flatnonzero(inside))
            wrong = trees.apply(tree, self.values) != self.labels
            if wrong.sum() < fewest:
                best, fewest = tree, wrong.sum()
            exceptions = rows[(wrong & ~inside)[rows]]
            if not len(exceptions):
                return best
            inside[exceptions[: max(size // 5, len(exceptions) // 2, 1)]] = True

    def _grow(self, rows: np.ndarray) -> np.ndarray:
        data = self.values, self.levels, self.scale, self.flags
        return trees.grow(*data, self.labels, self.classes, rows)


def predict(tree: np.ndarray, attributes: np.ndarray) -> np.ndarray:
    return trees.apply(tree, _by_attribute(attributes))


def _by_attribute(attributes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(attributes.T, np.int64)
