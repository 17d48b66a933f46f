"""Matched sets of cases and controls: the baseline of conditional logistic regression."""

import numpy as np

from relspace_cli.stats.loglinear import Baseline
from relspace_cli.stats.variance import Structure


class MatchedSets(Baseline):
    """A row's expected events are its chance of being a case, given its set's number of cases.

    With one case that is its share of the set's odds, as for a rate. Sets with more are exact too.
    """

    def __init__(self, events: np.ndarray, structure: Structure) -> None:
        super().__init__(events, structure, None)
        sizes, cases = np.bincount(self.strata), np.bincount(self.strata, events).astype(int)
        self._size, self._several = sizes[self.strata], cases[self.strata] > 1
        order, starts = np.argsort(self.strata, kind="stable"), np.cumsum(sizes) - sizes
        self._alike = [
            (k, order[starts[(sizes == n) & (cases == k), None] + np.arange(n)])
            for n, k in np.unique(np.column_stack([sizes, cases])[cases > 1], axis=0)
        ]

    def expected(self, ratio: np.ndarray) -> np.ndarray:
        expected = super().expected(ratio)
        for cases, rows in self._alike:
            expected[rows] = case_chances(ratio[rows], cases)
        return expected

    def variance(self, expected: np.ndarray) -> np.ndarray:
        """Exact for one case, and by Hájek's (1964) approximation for more."""
        several = expected * (1 - expected).clip(min=0) * self._size / (self._size - 1).clip(min=1)
        return np.where(self._several, several, expected)


def case_chances(odds: np.ndarray, cases: int) -> np.ndarray:
    """[set, member]: the chance of being among `cases` cases, for sets of one size."""
    sets, size = odds.shape
    odds = odds / np.median(odds, axis=1, keepdims=True) * cases / max(size - cases, 1)
    risk = odds / (1 + odds)

    def laws(risks: np.ndarray) -> np.ndarray:
        """[member, set, k]: the chance of k cases among the members before this one."""
        law = np.zeros((size, sets, cases))
        law[0, :, 0] = 1
        for i in range(1, size):
            law[i] = law[i - 1] * (1 - risks[:, i - 1, None])
            law[i, :, 1:] += law[i - 1, :, :-1] * risks[:, i - 1, None]
        return law

    before, after = laws(risk), laws(risk[:, ::-1])[::-1]
    chances = risk * (before * after[:, :, ::-1]).sum(axis=2).T
    return cases * chances / chances.sum(axis=1, keepdims=True)
