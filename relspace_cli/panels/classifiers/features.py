"""What a classifier reads in place of raw readings. Both kinds ignore the groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from relspace_cli.panels.calls import Calling

MAX_KNOTS = 128
_DECIMALS = 4  # keeps a saved classifier small


@dataclass(frozen=True, eq=False)
class Calls:
    calling: Calling

    def apply(self, readings: np.ndarray) -> np.ndarray:
        return self.calling.calls(readings)


@dataclass(frozen=True, eq=False)
class NormalScores:
    """Van der Waerden scores of the ranks among the training rows, with mean 0 and variance 1.

    Only the order of readings counts, so their logs give the same scores, and an outlier counts
    as the highest reading. A reading between two knots takes their mean score; a missing one, 0.
    """

    knots: np.ndarray  # [antigen, knot]: training readings, in order
    scores: np.ndarray  # [antigen, knot]

    @classmethod
    def learn(cls, readings: np.ndarray) -> Self:
        ranked = np.sort(readings.T, axis=1)  # the missing come last
        measured = ~np.isnan(ranked)
        counts = np.maximum(measured.sum(axis=1, keepdims=True), 1)
        scores = np.where(measured, ndtri(_midranks(ranked) / (counts + 1)), 0)
        scores = np.where(measured, scores - scores.sum(axis=1, keepdims=True) / counts, 0)
        spread = np.sqrt((scores**2).sum(axis=1, keepdims=True) / counts)
        scores = scores / np.where(spread > 1e-9, spread, np.inf)
        if len(readings) <= MAX_KNOTS:
            places = np.minimum(np.arange(len(readings)), counts - 1)
        else:  # evenly spaced in their scores, which puts more of them in the tails
            quantiles = ndtr(np.linspace(1, -1, MAX_KNOTS) * ndtri(1 / (counts + 1)))
            places = np.rint(quantiles * (counts + 1)).astype(int) - 1
        knots = np.nan_to_num(np.take_along_axis(ranked, places, axis=1))
        return cls(knots, np.take_along_axis(scores, places, axis=1).round(_DECIMALS))

    def apply(self, readings: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(readings.T)
        above = np.array(list(map(np.ndarray.searchsorted, self.knots, columns)))
        starts = np.arange(len(above))[:, None] * self.knots.shape[1]
        upper = starts + np.minimum(above, self.knots.shape[1] - 1)
        lower = np.where(
            self.knots.take(upper) == columns, upper, starts + np.maximum(above - 1, 0)
        )
        scores = (self.scores.take(lower) + self.scores.take(upper)) / 2
        return np.ascontiguousarray(np.where(np.isnan(columns), 0, scores.round(_DECIMALS + 1)).T)


def _midranks(ranked: np.ndarray) -> np.ndarray:
    """Ranks from 1 along sorted rows, with ties sharing their mean."""
    places = np.arange(1, ranked.shape[1] + 1)
    edge = np.ones((len(ranked), 1), bool)
    differs = ranked[:, 1:] != ranked[:, :-1]
    first = np.maximum.accumulate(np.where(np.hstack([edge, differs]), places, 0), axis=1)
    ends = np.where(np.hstack([differs, edge]), places, len(places))
    return (first + np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]) / 2


Features = Calls | NormalScores
