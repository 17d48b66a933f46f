"""From a classifier's scores to probabilities, by temperature scaling (Guo et al. 2017)."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

# Log odds for each standard deviation of the scores. The least is above 0 to keep their order.
_SLOPES = 0.05, 50.0
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Calibration:
    """The odds of a group are its share of the study, times e to the slope times its score.

    So the highest score is the group whose probability most exceeds its share.
    """

    slope: _Positive
    shares: tuple[_Positive, ...]

    @classmethod
    def learn(cls, scores: np.ndarray, groups: np.ndarray, shares: np.ndarray) -> Self:
        """The likeliest slope for [row, group] scores from fits that had not seen those rows.

        As in Platt (1999), each group lends one row's weight to the others, so that a few rows
        that were all classified correctly do not give certainty.
        """
        usable = np.isfinite(scores).all(axis=1)  # or the fit had not seen some group
        if not usable.any():
            usable, scores = ~usable, np.where(np.isfinite(scores), scores, 0)
        scores, groups = scores[usable], groups[usable]
        scores = scores - scores.mean(axis=1, keepdims=True)
        spread = float(np.sqrt(np.mean(scores**2))) or 1.0
        count = scores.shape[1]
        sizes = np.bincount(groups)[groups, None]
        targets = (np.eye(count)[groups] * sizes + 2 / count) / (sizes + 2)
        low, high = np.log(_SLOPES) - np.log(spread)
        for _ in range(20):  # the log likelihood is concave in the slope
            middle = (low + high) / 2
            rising = np.sum((targets - softmax(np.exp(middle) * scores)) * scores / sizes) > 0
            low, high = (middle, high) if rising else (low, middle)
        return cls(float(np.exp(middle)), tuple(shares.tolist()))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.slope * scores + np.log(self.shares))
