"""What a classifier reads in place of raw readings. Both kinds ignore the groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from relspace_cli.panels.calls import Calling, half_the_lowest, is_binary, mostly_positive
from relspace_cli.panels.classifiers.kernels.knots import look_up
from relspace_cli.panels.ranks import sorted_midranks

MAX_KNOTS = 128
WINSORISED = 0.01  # of the readings at each end
_DECIMALS = 4  # keeps a saved classifier small


@dataclass(frozen=True, eq=False)
class Calls:
    calling: Calling

    def apply(self, readings: np.ndarray) -> np.ndarray:
        return self.calling.calls(readings)


@dataclass(frozen=True, eq=False)
class ReadingScores:
    """A score for each reading, with mean 0 and variance 1 in the training rows, as a table.

    A reading between two knots takes their mean score, one beyond them that of the last, and a
    missing one 0.
    """

    knots: np.ndarray  # [antigen, knot]: training readings, in order
    scores: np.ndarray  # [antigen, knot]

    @classmethod
    def learn(cls, readings: np.ndarray) -> Self:
        """The mean of the normal score of a reading's rank, and its standardised log.

        Ranks are safe on any scale, but they close the gap between seronegative and seropositive
        samples. Logs keep it.
        """
        ranked = _ranked(readings)
        normal = ndtri(sorted_midranks(ranked) / (_counts(ranked) + 1))
        both = _standardised(np.where(np.isnan(ranked), np.nan, normal)) + _log_scores(ranked)
        return cls._table(ranked, _standardised(both))

    @classmethod
    def of_logs(cls, readings: np.ndarray) -> Self:
        ranked = _ranked(readings)
        return cls._table(ranked, _log_scores(ranked))

    @classmethod
    def _table(cls, ranked: np.ndarray, scores: np.ndarray) -> Self:
        counts = _counts(ranked)
        if ranked.shape[1] <= MAX_KNOTS:
            places = np.minimum(np.arange(ranked.shape[1]), counts - 1)
        else:  # evenly spaced in normal scores, which puts more of them in the tails
            quantiles = ndtr(np.linspace(1, -1, MAX_KNOTS) * ndtri(1 / (counts + 1)))
            places = np.rint(quantiles * (counts + 1)).astype(int) - 1
        knots, scores = (np.nan_to_num(np.take_along_axis(x, places, 1)) for x in (ranked, scores))
        return cls(knots, scores.round(_DECIMALS))

    def apply(self, readings: np.ndarray) -> np.ndarray:
        scores = np.array(readings, float, order="C")
        look_up(self.knots, self.scores, scores)
        return scores.round(_DECIMALS + 1, out=scores)


def _ranked(readings: np.ndarray) -> np.ndarray:
    """[antigen, rank], with the missing last. Each antigen's readings lie together in memory."""
    ranked = np.array(readings.T, float, order="C")
    ranked.sort()
    return ranked


def _counts(values: np.ndarray) -> np.ndarray:
    return np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True), 1)


def _standardised(values: np.ndarray) -> np.ndarray:
    """Along sorted rows. A constant one becomes 0, and NaN stays."""
    counts = _counts(values)
    values = values - values[:, :1]  # so that rounding leaves a constant row no spread
    centred = values - np.nansum(values, axis=1, keepdims=True) / counts
    spread = np.sqrt(np.nansum(centred**2, axis=1, keepdims=True) / counts)
    return centred / np.where(spread > 0, spread, 1)


def _log_scores(ranked: np.ndarray) -> np.ndarray:
    """Winsorised, logged and standardised, along sorted rows.

    An antigen with many negative readings is taken to be logged already.
    """
    counts = _counts(ranked)
    tail = (WINSORISED * counts).astype(int)
    low, high = (np.take_along_axis(ranked, x, axis=1) for x in (tail, counts - 1 - tail))
    values = ranked.clip(low, high)
    logged = mostly_positive(ranked.T) & ~is_binary(ranked.T) & (high[:, 0] > 0)
    floor = half_the_lowest(ranked.T)[:, None]
    values[logged] = np.log(np.maximum(values[logged], floor[logged]))
    return _standardised(values)


Features = Calls | ReadingScores
