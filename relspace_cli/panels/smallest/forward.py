"""Forward selection for a linear discriminant: every size of panel from one pass.

Each step adds the antigen that most lowers the expected error between pairs of groups, given those
already in. So a second antigen that only repeats the first adds nothing. The steps are those of a
Cholesky factorisation of the covariance within groups, and cost rows times antigens each.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_ndtr


@dataclass(frozen=True, eq=False)
class ForwardPath:
    """The discriminants on the first one, two, three and so on of `order`, with equal priors."""

    order: np.ndarray  # the columns, as they were added
    whitening: np.ndarray  # [step, step], upper triangular: to uncorrelated features
    means: np.ndarray  # [step, group] of those
    absent: np.ndarray  # the groups that had no training row

    @classmethod
    def fit(cls, features: np.ndarray, groups: np.ndarray, group_count: int, steps: int) -> Self:
        sizes = np.bincount(groups, minlength=group_count)
        present = np.flatnonzero(sizes)
        means = (np.eye(group_count)[groups] / np.maximum(sizes, 1)).T @ features
        # All groups weigh the same in the covariance, as they do in balanced accuracy.
        spread = (features - means[groups]) / np.sqrt(len(present) * sizes[groups, None])
        variance = (spread**2).sum(axis=0)
        ridge = shrinkage(*features.shape) * max(variance.mean(), 1e-6)
        variance += ridge  # from here on, the part that the chosen antigens leave unexplained
        first, second = (present[side] for side in np.triu_indices(len(present), 1))
        distances = np.zeros((len(first), 1))  # Mahalanobis's, squared, between pairs of groups
        factor = np.zeros((steps, features.shape[1]))
        order, whitened = np.zeros(steps, int), np.zeros((steps, group_count))
        for step in range(steps):
            candidates = distances + (means[first] - means[second]) ** 2 / variance
            errors = np.logaddexp.reduce(log_ndtr(-np.sqrt(candidates) / 2), axis=0).round(10)
            errors = np.nan_to_num(errors)
            errors[order[:step]] = np.inf
            order[step] = best = errors.argmin()
            distances, scale = candidates[:, [best]], np.sqrt(variance[best])
            factor[step] = (spread[:, best] @ spread - factor[:step, best] @ factor[:step]) / scale
            factor[step, best] = scale
            whitened[step] = means[:, best] / scale
            means = means - np.outer(whitened[step], factor[step])
            variance = np.maximum(variance - factor[step] ** 2, ridge)
        return cls(order, np.linalg.inv(np.triu(factor[:, order])), whitened, sizes == 0)

    def scores(self, features: np.ndarray) -> np.ndarray:
        """[size less one, row, group]: log likelihoods, but for a constant."""
        whitened = (features[:, self.order] @ self.whitening).T[:, :, None]
        means = self.means[:, None]
        return np.where(self.absent, -np.inf, np.cumsum(whitened * means - means**2 / 2, axis=0))

    def linear(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The [antigen, group] weights and the intercepts that give the scores at one size."""
        means = self.means[:size]
        return self.whitening[:size, :size] @ means, -(means**2).sum(axis=0) / 2


def shrinkage(rows: int, antigens: int) -> float:
    """The ridge, as a share of the mean variance. The more antigens compete, the more it takes."""
    return 0.1 + min(antigens / rows, 1) / 2
