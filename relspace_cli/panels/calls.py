"""From readings to positive and negative calls. A reading is positive above its cut-off."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.panels.classifiers.kernels.calls import count_calls, mixture_cutoffs

BINARY_CUTOFF = 0.5
_MOST_NEGATIVES_TO_LOG = 0.1  # more suggests readings that are logs or z-scores already


def is_binary(readings: np.ndarray) -> np.ndarray:
    """Which antigens hold calls already."""
    return ((readings == 0) | (readings == 1) | np.isnan(readings)).all(axis=0)


def mostly_positive(readings: np.ndarray) -> np.ndarray:
    """Which antigens have few enough negative readings for logs to be taken."""
    measured = (~np.isnan(readings)).sum(axis=0)
    return (readings < 0).sum(axis=0) <= _MOST_NEGATIVES_TO_LOG * measured


def half_the_lowest(readings: np.ndarray) -> np.ndarray:
    """Half of each antigen's lowest reading above zero. A zero counts as that in logs."""
    return np.where(readings > 0, readings, np.inf).min(axis=0) / 2


def control_cutoffs(controls: np.ndarray, sd: float, log: bool) -> np.ndarray:
    """The negative controls' mean plus `sd` standard deviations, for each antigen."""
    values = np.sort(np.log(controls) if log else controls, axis=0)  # sums then ignore row order
    cutoffs = np.nanmean(values, axis=0) + sd * np.nanstd(values, axis=0, ddof=1)
    # Rounding must not put a cut-off below controls that all sit at the detection limit.
    return np.maximum(np.exp(cutoffs) if log else cutoffs, np.nanmin(controls, axis=0))


@dataclass(frozen=True, eq=False)
class CutoffRule:
    """How to find one panel's cut-offs from any set of its rows."""

    fixed: np.ndarray  # [antigen]; NaN where it is learned from the rows
    values: np.ndarray  # [row, learned antigen], on the scale of the fit
    logged: np.ndarray  # [learned antigen]
    quantile: float | None  # None fits a mixture

    @classmethod
    def of(
        cls,
        readings: np.ndarray,
        given: np.ndarray | None = None,
        quantile: float | None = None,
        log: bool | None = None,
    ) -> Self:
        """Binary antigens stay as they are. The others take `given`, a quantile or a mixture."""
        fixed = np.where(is_binary(readings), BINARY_CUTOFF, np.nan if given is None else given)
        values = np.ascontiguousarray(readings[:, np.isnan(fixed)])
        logged = np.full(values.shape[1], bool(log))
        if log is None and quantile is None:
            logged = mostly_positive(values)
        with np.errstate(divide="ignore"):
            values[:, logged] = np.log(np.maximum(values[:, logged], 0))
        return cls(fixed, values, logged, quantile)

    def learn(self, rows: np.ndarray) -> np.ndarray:
        if not self.values.size:
            return self.fixed
        if self.quantile is None:
            learned = mixture_cutoffs(self.values, rows)
            learned[self.logged] = np.exp(learned[self.logged] + 1e-12)  # never rounded down
        else:
            learned = _quantiles(self.values[rows], self.quantile)
        cutoffs = self.fixed.copy()
        cutoffs[np.isnan(cutoffs)] = learned
        return cutoffs


def _quantiles(values: np.ndarray, quantile: float) -> np.ndarray:
    """`np.nanquantile` by columns, which itself loops over them in Python."""
    ranked, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    place = quantile * np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    below, above = (ranked[end(place).astype(int), columns] for end in (np.floor, np.ceil))
    return below + (above - below) * (place % 1)


@dataclass(frozen=True, eq=False)
class Calling:
    """What training rows have settled about calls."""

    cutoffs: np.ndarray
    fill: np.ndarray  # the call that a missing reading gets

    def of(self, antigens: np.ndarray) -> "Calling":
        return Calling(self.cutoffs[antigens], self.fill[antigens])

    def calls(self, readings: np.ndarray) -> np.ndarray:
        return (readings > self.cutoffs) | (np.isnan(readings) & self.fill)


def learn_calls(
    readings: np.ndarray, rows: np.ndarray, groups: np.ndarray, group_count: int, rule: CutoffRule
) -> tuple[Calling, np.ndarray, np.ndarray]:
    """Cut-offs and fills, blind to the groups; [group, antigen] positive and missing readings."""
    cutoffs = rule.learn(rows)
    positive, missing = np.zeros((2, group_count, len(cutoffs)), np.int64)
    count_calls(readings, rows, groups, cutoffs, positive, missing)
    fill = 2 * positive.sum(axis=0) > len(rows) - missing.sum(axis=0)
    return Calling(cutoffs, fill), positive, missing
