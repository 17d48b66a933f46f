"""From a classifier's scores to probabilities, by temperature scaling (Guo et al. 2017)."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

# The standard deviation of a normal prior on the log of the slope, whose centre is a slope of 1.
# On a small panel a free slope is mostly noise, and highest in the folds that will be wrong.
PRIOR_SPREAD = 0.5
_WIDEST = 12.0  # log slope, either way
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def softmax(scores: np.ndarray, axis: int = 1) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


@dataclass(frozen=True)
class Calibration:
    """The odds of a group are its share of the study, times e to the slope times its score.

    So the highest score is the group whose probability most exceeds its share.
    """

    slope: _Positive
    shares: tuple[_Positive, ...]

    @classmethod
    def learn(cls, scores: np.ndarray, groups: np.ndarray, shares: np.ndarray) -> Self:
        """The most probable slope for [row, group] scores from fits that had not seen those rows.

        As in Platt (1999), each group lends one row's weight to the others, so that a few rows
        that were all classified correctly do not give certainty.
        """
        usable = np.isfinite(scores).all(axis=1)  # or the fit had not seen some group
        if not usable.any():
            usable, scores = ~usable, np.where(np.isfinite(scores), scores, 0)
        scores, groups = scores[usable], groups[usable]
        scores = scores - scores.mean(axis=1, keepdims=True)
        count = scores.shape[1]
        sizes = np.bincount(groups)[groups, None]
        targets = (np.eye(count)[groups] * sizes + 2 / count) / (sizes + 2)
        weights, low, high = len(groups) / (count * sizes), -_WIDEST, _WIDEST
        for _ in range(24):
            middle = (low + high) / 2
            scaled = np.exp(middle) * scores
            rising = (
                np.sum(weights * (targets - softmax(scaled)) * scaled) > middle / PRIOR_SPREAD**2
            )
            low, high = (middle, high) if rising else (low, middle)
        return cls(float(np.exp(middle)), tuple(shares.tolist()))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.slope * scores + np.log(self.shares))
