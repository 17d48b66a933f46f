"""A relational classifier with no bit order: join the group that strains all pairs least.

Every pair of subjects has a similarity, which falls with the antigens on which they differ. The
strain is what it takes for similar subjects to carry their groups' labels: the least value of a
kernel ridge objective in which each group weighs the same. Joining a group raises it in
proportion to the squared gap between that group's label and the one that the pairs imply, so one
solve answers for every new subject.
"""

import numpy as np

from relspace_cli.panels.encoding.codes import Tally
from relspace_cli.runtime.tasks import Runner

RIDGE = 0.5
MAX_EXACT = 1500  # distinct patterns; with more, similarities go through landmarks (Nyström)
LANDMARKS = 750
_BLOCK = 1024  # patterns at a time, so that their similarities stay in the cache


class AllPairs:
    """Everything is worked out at once: Python 3.11 would let only one thread at a time into a
    cached property, whichever model it belonged to."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.row_weights = _row_weights(tally)
        self._mass = tally.counts.T * self.row_weights
        self._relevance = _relevance(tally)
        self._landmarks = tally.patterns[_landmarks(self._mass)]
        # [antigen, landmark]: what a positive call adds to the exponent; last, where it starts.
        half = self._relevance / 2
        changes = np.where(self._landmarks, half, -half)
        self._exponents = np.column_stack([changes, -(self._landmarks @ half)]).T
        self._coefficients = self._solve(self._mass / self._mass.sum(axis=1, keepdims=True))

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

    def _solve(self, labels: np.ndarray | None = None) -> np.ndarray:
        """The landmarks' coefficients for [pattern, group] labels; or the map that gives them."""
        system, mass = self.similarity(self._landmarks), self._mass.sum(axis=1)
        if len(system) == len(mass):
            system[np.diag_indices_from(system)] += RIDGE / mass
            return np.linalg.solve(system, np.eye(len(mass)) if labels is None else labels)
        system, rights = RIDGE * system + 1e-6 * np.eye(len(system)), []
        for start in range(0, len(mass), _BLOCK):
            rows = slice(start, start + _BLOCK)
            scaled, root = self.similarity(self.tally.patterns[rows]), np.sqrt(mass[rows, None])
            scaled *= root  # a matrix times its own transpose is half the work of another product
            system += scaled.T @ scaled
            rights.append(scaled * root if labels is None else (labels[rows] * root).T @ scaled)
        right = np.vstack(rights) if labels is None else np.sum(rights, axis=0)
        return np.linalg.solve(system, right.T)

    def _strongest(self, implied: np.ndarray) -> np.ndarray:
        return np.where(self.row_weights > 0, implied, -np.inf).argmax(axis=1)


def _row_weights(tally: Tally) -> np.ndarray:
    """By group. Each group weighs the same, and small groups leave less weight in all."""
    sizes = tally.counts.sum(axis=1)
    inverse = (sizes > 0) / np.maximum(sizes, 1)
    return inverse / inverse[sizes > 0].mean()


def _relevance(tally: Tally) -> np.ndarray:
    """What a difference in each antigen adds to a distance. The mean distance is 1."""
    counts = tally.counts[tally.counts.any(axis=1)]
    means = (counts / counts.sum(axis=1, keepdims=True)) @ tally.patterns
    separation = means.var(axis=0) / ((means * (1 - means)).mean(axis=0) + 0.02)
    relevance = separation + separation.mean() / 10 + 1e-9
    overall = means.mean(axis=0)
    return relevance / max(relevance @ (2 * overall * (1 - overall)), 1e-9)


def _landmarks(mass: np.ndarray) -> np.ndarray:
    """Every pattern; or those at even steps of the weight, which favours small groups."""
    if len(mass) <= MAX_EXACT:
        return np.arange(len(mass))
    running = np.cumsum(mass.sum(axis=1))
    return np.unique(np.searchsorted(running, np.linspace(0, running[-1], LANDMARKS)))
