"""Plain k-NN, on calls or on the values of codes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import PositiveInt

from relspace_cli.panels.classifiers.baselines.svm import squared_distances
from relspace_cli.panels.classifiers.classifier import Classifier, Integers, Training
from relspace_cli.panels.encoding.codes import Code, Tally, encode

_BLOCK = 500  # new rows at a time


@dataclass(frozen=True, eq=False)
class Neighbours(Classifier):
    """Rows at the k-th distance share the votes left. A tied vote goes to the larger group."""

    patterns: Integers  # [pattern, antigen] calls
    counts: Integers  # [group, pattern] rows
    codes: tuple[Code, ...]
    k: PositiveInt

    @classmethod
    def _fit(cls, training: Training) -> Self:
        tally = Tally.of(training.features, training.groups, training.group_count)
        k = min(training.settings.neighbours, len(training.groups))
        return cls(tally.patterns, tally.counts, training.codes, k)

    def _scores(self, features: np.ndarray) -> np.ndarray:
        known, new = self.patterns, features
        if self.codes:
            known, new = encode(known, self.codes), encode(new, self.codes)
        blocks = np.array_split(new, 1 + len(new) // _BLOCK)
        votes = np.vstack([self._votes(squared_distances(block, known)) for block in blocks])
        sizes = self.counts.sum(axis=1)
        return votes + 1e-9 * sizes / sizes.sum()

    def _votes(self, distances: np.ndarray) -> np.ndarray:
        counts = self.counts.T.astype(float)
        each_row = np.repeat(distances, np.minimum(self.counts.sum(axis=0), self.k), axis=1)
        radius = np.partition(each_row, self.k - 1, axis=1)[:, [self.k - 1]]
        inside, edge = (distances < radius) @ counts, (distances == radius) @ counts
        left, sharers = self.k - inside.sum(axis=1)[:, None], edge.sum(axis=1)[:, None]
        return (inside * sharers + edge * left) / (sharers * self.k)
