"""Follow-up times: the baseline of Cox's model, and Kaplan and Meier's curve."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.stats.loglinear import Baseline, ScoreTerms
from relspace_cli.stats.patterns import Terms, distinct
from relspace_cli.stats.variance import Structure


class RiskSets(Baseline):
    """A hazard that is free at each event time of each stratum.

    Ties are treated by Efron's method: d events at one time are d steps, and at each step those d
    rows have left the risk set by a further 1/d. A moment is one time in one stratum.
    """

    def __init__(self, events: np.ndarray, structure: Structure, time: np.ndarray) -> None:
        super().__init__(events, structure, time)
        times, rank = np.unique(time, return_inverse=True)
        keys, self._moment = distinct(self.strata * len(times) + rank)
        stratum = keys // len(times)
        self._first = np.searchsorted(stratum, stratum)
        self._end = np.searchsorted(stratum, stratum, side="right")
        self._tied = np.bincount(self._moment, self.events).astype(np.int64)
        self._step_moment = step = np.repeat(np.arange(len(keys)), self._tied)
        self._gone = (np.arange(len(step)) - np.searchsorted(step, step)) / self._tied[step]
        weights = np.bincount(self._moment, self.weights * self.events)
        self._step_weight = weights[step] / self._tied[step]

    def expected(self, ratio: np.ndarray) -> np.ndarray:
        return ratio * self._while_at_risk(self._hazard(ratio))

    def shared_information(self, ratio: np.ndarray, terms: Terms) -> np.ndarray:
        means = np.array([self._mean(ratio, term[terms.pattern]) for term in terms.matrix.T])
        return (means * self._step_weight) @ means.T

    def score(self, ratio: np.ndarray, expected: np.ndarray, term: np.ndarray) -> ScoreTerms:
        hazard, mean = self._hazard(ratio), self._mean(ratio, term)
        first, second = (ratio * self._while_at_risk(hazard * mean**k) for k in (1, 2))
        at_event = (self._by_moment(mean) / self._tied.clip(min=1))[self._moment]
        owed = term * expected - first
        return ScoreTerms(
            observed=self.events * (term - at_event) - owed,
            variance=np.maximum(term * (owed - first) + second, 0),
            centred=owed / expected.clip(min=1e-300),
        )

    def _hazard(self, ratio: np.ndarray) -> np.ndarray:
        return self._step_weight / self._at_risk(ratio).clip(min=1e-300)

    def _mean(self, ratio: np.ndarray, term: np.ndarray) -> np.ndarray:
        return self._at_risk(ratio * term) / self._at_risk(ratio).clip(min=1e-300)

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        """For each step, the weighted sum over its risk set."""
        leaving = np.bincount(self._moment, self.weights * values)
        failing = np.bincount(self._moment, self.weights * values * self.events)
        later = np.r_[np.cumsum(leaving[::-1], dtype=np.longdouble)[::-1], 0]
        at_risk = (later[:-1] - later[self._end]).astype(float)
        return at_risk[self._step_moment] - self._gone * failing[self._step_moment]

    def _while_at_risk(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum over the steps at which it was at risk."""
        earlier = np.r_[0, np.cumsum(self._by_moment(values), dtype=np.longdouble)]
        so_far = (earlier[1:] - earlier[self._first]).astype(float)
        missed = self._by_moment(values * self._gone)
        return so_far[self._moment] - self.events * missed[self._moment]

    def _by_moment(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._step_moment, values, minlength=len(self._tied))


@dataclass(frozen=True)
class Curve:
    """Kaplan and Meier's estimate, read off at given times."""

    survival: list[float | None]  # None once nobody is followed any more
    at_risk: list[int]


def kaplan_meier(
    events: np.ndarray, time: np.ndarray, weights: np.ndarray, times: np.ndarray
) -> Curve:
    from statsmodels.duration.survfunc import SurvfuncRight

    at_risk = len(time) - np.searchsorted(np.sort(time), times)
    survival = np.ones(len(times))
    if events.any():
        with np.errstate(divide="ignore", invalid="ignore"):  # in errors that are not used
            fitted = SurvfuncRight(time, events, freq_weights=weights)
        survival = np.r_[1, fitted.surv_prob][np.searchsorted(fitted.surv_times, times, "right")]
    known = (at_risk > 0) | (survival < 1e-9)
    return Curve(
        [float(x) if k else None for x, k in zip(survival, known, strict=True)], at_risk.tolist()
    )
