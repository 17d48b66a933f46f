"""A relational classifier with no bit order or cut-offs: join the group that strains pairs least.

Every pair of subjects has a similarity. The strain is what it takes for similar subjects to carry
their groups' labels: the least value of a kernel ridge objective. Joining a group raises it in
proportion to the squared gap between that group's label and the one that the pairs imply, so one
solve answers for every new subject.

Three similarities are averaged, since no one of them suits every panel:

- a linear one, for groups that differ a little in many antigens (a quarter of the score);
- a Gaussian one, for curved boundaries (a quarter);
- a Gaussian one in which each antigen counts by its relevance, for a few among many (half).

The first two ignore the groups, so shuffled groups reuse their factors. The third is solved afresh,
with the ridge that suited the second: its own left-out rows have helped to set the relevance.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from relspace_cli.panels.classifiers.classifier import Classifier, Numbers, Training
from relspace_cli.panels.classifiers.ridge import Ridge, RidgeFit, inverse_root

MAX_EXACT = 600  # rows; with more, similarities go through landmarks (Nyström)
LANDMARKS = 160
LINEAR, EQUAL, RELEVANT = 0.25, 0.25, 0.5  # their shares of the score
# A linear fit needs full centring, and a fit of the exact probabilities none. This lies between.
CENTRING = 0.5
_BLOCK = 256  # rows at a time, so that their similarities stay in the cache
_JITTER = 1e-6  # of the trace; it keeps the landmarks' equations solvable in single precision


def similarity(features: np.ndarray, landmarks: np.ndarray, relevance: np.ndarray) -> np.ndarray:
    """[row, landmark]: e to the minus half their weighted squared distance."""
    relevance = relevance.astype(landmarks.dtype)
    # Two further columns bring in the squared lengths, which spares two passes.
    weighted = landmarks * relevance
    lengths = np.einsum("ij,ij->i", weighted, landmarks)
    right = np.vstack([weighted.T, lengths / -2, np.ones_like(lengths)])
    left = np.ones((len(features), len(right)), right.dtype)
    left[:, :-2], left[:, -1] = features, (features * features) @ relevance / -2
    result = np.empty((len(features), len(landmarks)), right.dtype)
    for start in range(0, len(features), _BLOCK):
        rows = slice(start, start + _BLOCK)
        np.exp(np.matmul(left[rows], right, out=result[rows]), out=result[rows])
    return result


@dataclass(frozen=True, eq=False)
class Similarity:
    relevance: Numbers  # [antigen]
    coefficients: Numbers  # [landmark, group]


@dataclass(frozen=True, eq=False)
class AllPairs(Classifier):
    weights: Numbers  # [antigen, group]
    intercept: Numbers  # [group]
    landmarks: Numbers  # [landmark, antigen]: training rows
    similarities: tuple[Similarity, ...]

    @classmethod
    def _fit(cls, training: Training) -> Self:
        pairs, members = Pairs(training.features, training.units), training.members[:, None]
        linear, equal = pairs.solve(members)
        relevance = _relevance(pairs.features, members)
        relevant = pairs.solve_relevant(members, relevance, equal.ridges)[0]
        return cls(
            linear.coefficients[:, 0],
            linear.intercept[0] + equal.intercept[0] + relevant.intercept[0],
            pairs.landmarks,
            (
                Similarity(pairs.equal_relevance, equal.coefficients[:, 0]),
                Similarity(relevance[0], relevant.coefficients[:, 0]),
            ),
        )

    def _scores(self, features: np.ndarray) -> np.ndarray:
        features = features.astype(float)
        scores = features @ self.weights + self.intercept
        for part in self.similarities:
            scores += similarity(features, self.landmarks, part.relevance) @ part.coefficients
        return scores * len(self.intercept)  # the slope of the logit at equal odds


class Pairs:
    """The part of a fit that does not depend on the groups. Features have variance 1.

    Any rows of `features` beyond those of `units` are new ones, to be scored.
    """

    def __init__(self, features: np.ndarray, units: np.ndarray) -> None:
        rows, antigens = len(units), features.shape[1]
        self.everyone, self.features, self.new = features, features[:rows], features[rows:]
        self.exact, self.wide = rows <= MAX_EXACT, antigens > rows
        landmarks = rows if self.exact else LANDMARKS
        self.chosen = np.linspace(0, rows - 1, landmarks).round().astype(int)
        self.landmarks = features[self.chosen]
        self.equal_relevance = np.full(antigens, 1 / antigens)
        if self.wide:
            self.linear = Ridge(self.features @ self.features.T / antigens, None, units)
        else:
            self.linear = Ridge(self.features, np.eye(antigens) / np.sqrt(antigens), units)
        basis, self.new_basis = self._similarities(self.equal_relevance)
        root = None if self.exact else inverse_root(basis[self.chosen])
        self.gaussian = Ridge(basis, root, units)

    def _similarities(self, relevance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """To the landmarks: those of the training rows, and of the new ones."""
        rows = len(self.features)
        if self.exact:  # a matrix times its own transpose is half the work of another product
            scaled = self.everyone * np.sqrt(relevance).astype(self.everyone.dtype)
            basis = scaled @ scaled.T
            halves = basis.diagonal() / 2
            basis -= halves
            basis -= halves[:, None]
            basis = np.exp(basis, out=basis)[:, :rows]
        else:
            basis = similarity(self.everyone, self.landmarks, relevance)
        return basis[:rows], basis[rows:]

    def solve(self, members: np.ndarray) -> tuple[RidgeFit, RidgeFit]:
        """The linear fit, on the antigens, and the Gaussian one, each times its share."""
        linear, equal = self.linear.solve(members), self.gaussian.solve(members, CENTRING)
        weights = linear.coefficients
        if self.wide:
            weights = np.tensordot(self.features.T, weights, 1) / self.features.shape[1]
        return (
            RidgeFit(LINEAR * weights, LINEAR * linear.intercept, linear.ridges),
            RidgeFit(EQUAL * equal.coefficients, EQUAL * equal.intercept, equal.ridges),
        )

    def solve_relevant(
        self, members: np.ndarray, relevance: np.ndarray, ridges: np.ndarray
    ) -> tuple[RidgeFit, np.ndarray]:
        """The third fit, and the new rows' scores, with each labelling's relevance and ridge."""
        sizes = members.sum(axis=0)
        present = np.count_nonzero(sizes, axis=1)[:, None]
        weights = np.einsum("rlg,lg->lr", members, len(members) / (present * np.maximum(sizes, 1)))
        targets = RELEVANT * (members - (sizes > 0) / present).swapaxes(0, 1)
        parts = map(self._similarities, relevance)
        if self.exact:
            kernels, new = map(np.array, zip(*parts, strict=True))
            coefficients, intercept = _solve_exactly(kernels, targets, ridges[:, None] / weights)
            scores = new @ coefficients
        else:  # one at a time, since each is large
            fits = []
            for i, (basis, new) in enumerate(parts):
                fit = _solve_on_landmarks(
                    basis, targets[i], weights[i], ridges[i] * basis[self.chosen]
                )
                fits.append((*fit, new @ fit[0].astype(new.dtype)))
            coefficients, intercept, scores = map(np.array, zip(*fits, strict=True))
        solution = RidgeFit(coefficients.swapaxes(0, 1), intercept, ridges)
        return solution, scores.swapaxes(0, 1) + intercept

    def scores_for_each(self, members: np.ndarray) -> np.ndarray:
        """[new row, labelling, group] scores of `AllPairs` for [row, labelling, group] members."""
        linear, equal = self.solve(members)
        scores = self.solve_relevant(members, _relevance(self.features, members), equal.ridges)[1]
        for basis, fit in ((self.new, linear), (self.new_basis, equal)):
            scores += np.tensordot(basis, fit.coefficients.astype(basis.dtype), 1) + fit.intercept
        return np.where(members.any(axis=0), scores * members.shape[2], -np.inf)


def _relevance(features: np.ndarray, members: np.ndarray) -> np.ndarray:
    """[labelling, antigen]: the squared ratio of the variance between groups to that within.

    Each labelling's sum to 1. A group counts by the root of its size, so that a tiny one's chance
    differences do not rule.
    """
    sizes = members.sum(axis=0)[:, :, None]
    means = np.tensordot(members.astype(features.dtype), features, (0, 0)) / np.maximum(sizes, 1)
    counts = np.sqrt(sizes) if members.shape[2] > 2 else np.ones_like(sizes)
    counts /= counts.sum(axis=1, keepdims=True)
    between = (counts * (means - (counts * means).sum(axis=1, keepdims=True)) ** 2).sum(axis=1)
    within = np.maximum(1 - (sizes * means**2).sum(axis=1) / len(members), 0.05)
    relevance = (between / within) ** 2
    relevance += relevance.mean(axis=1, keepdims=True) / 10 + 1e-30
    return relevance / relevance.sum(axis=1, keepdims=True)


def _solve_exactly(
    kernels: np.ndarray, targets: np.ndarray, ridges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each labelling's coefficients and free intercept, with a ridge for each row.

    `kernels` is used up. numpy would solve in double precision, and without Cholesky's factors.
    """
    rows = np.arange(kernels.shape[1])
    kernels[:, rows, rows] += ridges
    solved = np.dstack([targets, np.ones_like(ridges)])
    for kernel, sides in zip(kernels, solved, strict=True):
        factors = linalg.cho_factor(kernel.T, overwrite_a=True, check_finite=False)
        sides[:] = linalg.cho_solve(factors, sides.astype(kernel.dtype), check_finite=False)
    totals = solved.sum(axis=1)
    intercept = totals[:, :-1] / totals[:, -1:]
    return solved[:, :, :-1] - solved[:, :, -1:] * intercept[:, None], intercept


def _solve_on_landmarks(
    basis: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One labelling's, by weighted least squares, for centred targets. `basis` is used up."""
    centre = (weights / len(weights)).astype(basis.dtype) @ basis
    roots = np.sqrt(weights).astype(basis.dtype)[:, None]
    basis -= centre
    basis *= roots
    system = (basis.T @ basis).astype(float) + penalty
    system[np.diag_indices_from(system)] += _JITTER * system.trace()
    coefficients = np.linalg.solve(system, basis.T @ (targets * roots).astype(basis.dtype))
    return coefficients, -centre @ coefficients
