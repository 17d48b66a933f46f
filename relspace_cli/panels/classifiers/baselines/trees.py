"""A random forest, and the paper's tuned C4.5."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.panels.classifiers import c45
from relspace_cli.panels.classifiers.baselines.tuning import by_accuracy, tuned
from relspace_cli.panels.classifiers.classifier import Classifier, Integers, Numbers, Training
from relspace_cli.panels.classifiers.kernels import forest
from relspace_cli.panels.classifiers.kernels.trees import ATTRIBUTE, CUT, LABEL, LEAF, LEFT

TREES = 100  # behind each row's answer, so repeated cross-validations share them
MIN_TREES = 10
MAX_DRAWS = 1000  # for one tree of the forest
MAX_ROWS = 2000  # for C4.5
MAX_TUNING_ROWS = 1000
C45_GRID = list(itertools.product(np.arange(1, 11) / 10, range(1, 11)))  # confidence, trials


@dataclass(frozen=True, eq=False)
class Trees(Classifier):
    """All trees' nodes in one list. A row at or below a node's cut goes to its first child."""

    roots: Integers  # [tree]
    feature: Integers  # [node]; negative at a leaf
    cut: Numbers  # [node]
    children: Integers  # [2, node]
    shares: Numbers  # [group, node]

    def __post_init__(self) -> None:
        if ((self.children <= np.arange(len(self.feature))) & (self.feature >= 0)).any():
            raise ValueError("a branch of a tree leads back up")

    def _scores(self, features: np.ndarray) -> np.ndarray:
        features = features.astype(np.float32)  # as they were when the trees grew
        nodes = np.tile(self.roots, len(features))
        moving = np.flatnonzero(self.feature[nodes] >= 0)
        while len(moving):
            at = nodes[moving]
            above = features[moving // len(self.roots), self.feature[at]] > self.cut[at]
            nodes[moving] = self.children[above.astype(int), at]
            moving = moving[self.feature[nodes[moving]] >= 0]
        shares = self.shares.T[nodes].reshape(len(features), len(self.roots), -1).mean(axis=1)
        return np.log(shares + 1e-3)


class Forest(Trees):
    """A balanced random forest: each tree's bootstrap sample draws the groups equally often.

    scikit-learn's trees take longer to set up than to grow on a small panel, and hold the GIL
    meanwhile. These cut each feature between equal bins of its range.
    """

    @classmethod
    def _fit(cls, training: Training) -> Self:
        features, (rows, antigens) = training.features.astype(np.float32), training.features.shape
        lowest, span = features.min(axis=0), np.ptp(features, axis=0)
        width = np.where(span > 0, span, 1) / (forest.LEVELS - 1)
        levels = np.ascontiguousarray(np.rint((features - lowest) / width).astype(np.uint8).T)
        shape = max(TREES // training.repeats, MIN_TREES), min(MAX_DRAWS, rows)
        draws = training.random.choice(rows, shape, p=training.weights / rows)
        grown = [cls._grow(levels, training, drawn, math.isqrt(antigens)) for drawn in draws]
        nodes, counts = (np.vstack(parts) for parts in zip(*grown, strict=True))
        sizes = np.array([len(tree) for tree, _ in grown])
        roots, feature = np.cumsum(sizes) - sizes, nodes[:, forest.FEATURE]
        cut = lowest[feature] + width[feature] * nodes[:, forest.TWICE_THE_CUT] / 2
        left = nodes[:, forest.LEFT] + np.repeat(roots, sizes)
        shares = (counts.T / counts.sum(axis=1)).round(4)
        return cls(
            roots, feature, np.where(feature < 0, 0, cut), np.array([left, left + 1]), shares
        )

    @staticmethod
    def _grow(
        levels: np.ndarray, training: Training, drawn: np.ndarray, tried: int
    ) -> tuple[np.ndarray, np.ndarray]:
        copies, rows = np.bincount(drawn), np.unique(drawn)
        tree = np.zeros((len(rows), forest.END + 1), np.int64)
        counts = np.zeros((len(rows), training.group_count), np.int64)
        size = forest.grow(
            levels, training.groups, copies, rows, training.random, tried, tree, counts
        )
        return tree[:size], counts[:size]


class TunedC45(Trees):
    @classmethod
    def _fit(cls, training: Training) -> Self:
        sample = training.sample(MAX_ROWS)
        return tuned(cls._fit_each, C45_GRID, sample, by_accuracy, MAX_TUNING_ROWS)

    @classmethod
    def _fit_each(cls, training: Training, grid: Sequence[tuple[float, int]]) -> list[Self]:
        """The trials are grown once, since fewer trials are the first few of more."""
        learner = c45.C45(training.features, training.groups, training.group_count)
        grown = [learner.windowed(training.random) for _ in range(max(n for _, n in grid))]
        best = {confidence: learner.best_so_far(grown, confidence) for confidence in dict(grid)}
        trees = [best[confidence][trials - 1] for confidence, trials in grid]
        fits = {id(tree): tree for tree in trees}
        distinct = {key: cls._of(tree, training.group_count) for key, tree in fits.items()}
        return [distinct[id(tree)] for tree in trees]

    @classmethod
    def _of(cls, tree: np.ndarray, group_count: int) -> Self:
        feature = np.where(tree[:, ATTRIBUTE] == LEAF, -1, tree[:, ATTRIBUTE])
        children = np.array([tree[:, LEFT], tree[:, LEFT] + 1])
        shares = np.eye(group_count)[:, tree[:, LABEL]]
        return cls(np.zeros(1, int), feature, tree[:, CUT].astype(float), children, shares)
