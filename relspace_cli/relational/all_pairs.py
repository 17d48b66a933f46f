"""A relational classifier with no bit order: join the group that strains all pairs least.

Every pair of subjects has a similarity, which falls with the antigens on which they differ. The
strain is what it takes for similar subjects to carry their groups' labels: the least value of a
kernel ridge objective in which each group weighs the same. Joining a group raises it in
proportion to the squared gap between that group's label and the one that the pairs imply, so one
solve answers for every new subject.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relspace_cli.relational.codes import Tally
from relspace_cli.runtime.tasks import Runner

RIDGE = 0.5
MAX_EXACT = 1500  # distinct patterns; with more, similarities go through landmarks (Nyström)
LANDMARKS = 750


@dataclass(frozen=True, eq=False)
class AllPairs:
    tally: Tally

    def predict(self, calls: np.ndarray) -> np.ndarray:
        return self._strongest(self.similarity(calls) @ self._coefficients)

    def left_out(self, _runner: Runner) -> np.ndarray:
        """The [true, chosen] counts with each row left out, but all weights kept as they are."""
        similarity = self.similarity(self.tally.patterns)
        implied = similarity @ self._coefficients
        leverage = (similarity * self._solve().T).sum(axis=1) / self._mass.sum(axis=1)
        groups = len(self.tally.counts)
        confusion = np.zeros((groups, groups), np.int64)
        for group, counts in enumerate(self.tally.counts):
            own_pull = np.outer(leverage * self.row_weights[group], np.arange(groups) == group)
            np.add.at(confusion[group], self._strongest(implied - own_pull), counts)
        return confusion

    def similarity(self, calls: np.ndarray) -> np.ndarray:
        """[row, landmark]: e to the minus half their distance, plus 1 for an intercept."""
        result = np.column_stack([calls, np.ones(len(calls))]) @ self._exponents
        np.exp(result, out=result)
        result += 1
        return result

    @cached_property
    def _exponents(self) -> np.ndarray:
        """[antigen, landmark]: what a positive call adds to the exponent; last, where it starts."""
        landmarks, half = self.tally.patterns[self._landmarks], self._relevance / 2
        return np.column_stack([np.where(landmarks, half, -half), -(landmarks @ half)]).T

    @cached_property
    def row_weights(self) -> np.ndarray:
        """By group. Each group weighs the same, and small groups leave less weight in all."""
        sizes = self.tally.counts.sum(axis=1)
        inverse = (sizes > 0) / np.maximum(sizes, 1)
        return inverse / inverse[sizes > 0].mean()

    @cached_property
    def _mass(self) -> np.ndarray:
        return self.tally.counts.T * self.row_weights

    @cached_property
    def _relevance(self) -> np.ndarray:
        """What a difference in each antigen adds to a distance. The mean distance is 1."""
        counts = self.tally.counts[self.row_weights > 0]
        means = (counts / counts.sum(axis=1, keepdims=True)) @ self.tally.patterns
        separation = means.var(axis=0) / ((means * (1 - means)).mean(axis=0) + 0.02)
        relevance = separation + separation.mean() / 10 + 1e-9
        overall = means.mean(axis=0)
        return relevance / max(relevance @ (2 * overall * (1 - overall)), 1e-9)

    @cached_property
    def _landmarks(self) -> np.ndarray:
        """Every pattern; or those at even steps of the weight, which favours small groups."""
        if len(self._mass) <= MAX_EXACT:
            return np.arange(len(self._mass))
        running = np.cumsum(self._mass.sum(axis=1))
        return np.unique(np.searchsorted(running, np.linspace(0, running[-1], LANDMARKS)))

    @cached_property
    def _coefficients(self) -> np.ndarray:
        return self._solve(self._mass / self._mass.sum(axis=1, keepdims=True))

    def _solve(self, labels: np.ndarray | None = None) -> np.ndarray:
        """The landmarks' coefficients for [pattern, group] labels; or the map that gives them."""
        similarity, mass = self.similarity(self.tally.patterns), self._mass.sum(axis=1)
        if len(self._landmarks) == len(mass):
            similarity[np.diag_indices_from(similarity)] += RIDGE / mass
            return np.linalg.solve(similarity, np.eye(len(mass)) if labels is None else labels)
        penalty = RIDGE * similarity[self._landmarks] + 1e-6 * np.eye(len(self._landmarks))
        root = np.sqrt(mass)[:, None]
        similarity *= root  # a matrix times its own transpose is half the work of another product
        right = (similarity * root).T if labels is None else ((labels * root).T @ similarity).T
        return np.linalg.solve(similarity.T @ similarity + penalty, right)

    def _strongest(self, implied: np.ndarray) -> np.ndarray:
        return np.where(self.row_weights > 0, implied, -np.inf).argmax(axis=1)
