"""A variable's values in a row of bins, and runs of those bins as groups of rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.rounding import shortest
from relspace_cli.study.columns import Column

Runs = tuple[np.ndarray, np.ndarray]  # the first bin of each, and the bin after its last


@dataclass(frozen=True, eq=False)
class Bins:
    """Numbers in bins of about equal frequency, or one level a bin. Nominal levels are in order of
    their residuals, in which the best division in two is a single cut (Breiman et al. 1984)."""

    column: Column
    codes: np.ndarray  # each row's bin; missing values come after the last
    lowest: np.ndarray  # the values at the ends of each bin
    highest: np.ndarray

    @classmethod
    def of(
        cls, column: Column, excess: np.ndarray, most: int, variance: np.ndarray | None = None
    ) -> Self:
        """Without the rows' variances, all count alike."""
        values, counts, places = column.tally()
        measured = places < len(values)
        index = places[measured]
        starts = np.arange(len(values))
        if column.kind == "nominal":
            weights = counts if variance is None else np.bincount(index, variance[measured])
            means = np.bincount(index, excess[measured]) / weights
            order = np.argsort(means.round(9), kind="stable")
            values, index = values[order], np.argsort(order)[index]
        elif column.kind == "numeric" and len(values) > most:
            middles = (2 * np.cumsum(counts) - counts) * most // (2 * counts.sum())
            _, starts, merged = np.unique(middles, return_index=True, return_inverse=True)
            index = merged[index]
        codes = np.full(len(measured), len(starts), dtype=np.min_scalar_type(len(starts)))
        codes[measured] = index
        return cls(column, codes, values[starts], np.r_[values[starts[1:] - 1], values[-1:]])

    def __len__(self) -> int:
        return len(self.lowest)

    def totals(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The rows in each bin, or the sum of their weights. Missing values are left out."""
        return np.bincount(self.codes, weights, len(self) + 1)[:-1]

    def cut(self, position: int) -> float:
        """The roundest number that the bins before `position` are at most, and the rest exceed."""
        if position in (0, len(self)):
            return np.inf if position else -np.inf
        return -shortest(-self.lowest[position], -self.highest[position - 1])


@dataclass(frozen=True)
class BinRange:
    """The bins from `start` up to but not including `stop`."""

    bins: Bins
    start: int
    stop: int
    or_missing: bool = False

    @property
    def variable(self) -> str:
        return self.bins.column.name

    def holds(self, column: Column) -> np.ndarray:
        """On any rows of the variable. A level that the bins never saw is in no span."""
        if column.kind == "numeric":
            low, high = self.bins.cut(self.start), self.bins.cut(self.stop)
            inside = (column.values > low) & (column.values <= high)
        else:
            inside = np.isin(column.values, self.bins.lowest[self.start : self.stop])
        return inside | (column.missing & self.or_missing)

    def __str__(self) -> str:
        if self.start == self.stop:
            return str(Condition(variable=self.variable, missing=True))
        return f"({self._values_text()} or missing)" if self.or_missing else self._values_text()

    def _values_text(self) -> str:
        bins, name = self.bins, self.variable
        if self.stop - self.start == len(bins):
            return str(Condition(variable=name, missing=False))
        if bins.column.kind != "numeric":
            codes = np.sort(bins.lowest[self.start : self.stop]).astype(int)
            return str(Condition(variable=name, levels=tuple(bins.column.levels[i] for i in codes)))
        low, high = (bins.column.text(bins.cut(end)) for end in (self.start, self.stop))
        if self.stop == len(bins):
            return f"{name} > {low}"
        return f"{low} < {name} <= {high}" if self.start else f"{name} <= {high}"


def all_runs(count: int, nominal: bool) -> Runs:
    """The starts and stops of every run of bins. Nominal runs end at the riskiest level."""
    if nominal:
        return np.arange(count), np.full(count, count)
    starts, stops = np.triu_indices(count + 1, 1)
    return starts, stops


def run_totals(totals: np.ndarray, runs: Runs) -> np.ndarray:
    """Sums over each run, from sums over each bin along the first axis."""
    below = np.concatenate([np.zeros((1, *totals.shape[1:])), np.cumsum(totals, axis=0)])
    return below[runs[1]] - below[runs[0]]
