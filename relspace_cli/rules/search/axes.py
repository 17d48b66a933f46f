"""The rule language as axes: where each variable may be cut, and on which sides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.search.kernels.grid import EMPTY, HIGH, LEVELS, LOW
from relspace_cli.study.columns import Column


@dataclass(frozen=True, eq=False)
class Axis:
    """A variable's values at positions 0, 1, ... Cut c lies just below position c."""

    column: Column
    position: np.ndarray  # of each row; missing values come after the last position
    opens: np.ndarray  # for each cut: it may be the low end of a range
    closes: np.ndarray  # and the high end
    missingness: bool = False  # the positions are "was measured" and "is missing"

    @property
    def positions(self) -> int:
        return len(self.opens) - 1

    @property
    def nominal(self) -> bool:
        return self.missingness or self.column.kind == "nominal"

    def rows_of(self, condition: np.ndarray) -> np.ndarray:
        """The rows that meet one of a box's conditions."""
        if self.nominal:
            levels = [level for level in condition[LEVELS:].tolist() if level != EMPTY]
            return np.logical_or.reduce([self.position == level for level in levels])
        return (self.position >= int(condition[LOW])) & (self.position < int(condition[HIGH]))


def make_axes(variables: Mapping[str, Column], settings: RulesConfig) -> list[Axis]:
    """Every axis on which a condition can tell rows apart, the nominal ones first."""
    axes = [axis for column in variables.values() for axis in _axes_of(column, settings)]
    return sorted(axes, key=lambda axis: not axis.nominal)


def _axes_of(column: Column, settings: RulesConfig) -> Iterator[Axis]:
    values, counts, places = column.tally()
    if settings.missingness and 0 < counts.sum() < len(places):
        every_cut = np.ones(3, dtype=bool)
        yield Axis(column, column.missing.astype(np.int32), every_cut, every_cut, missingness=True)

    if len(values) < 2:
        return
    opens = closes = np.ones(len(values) - 1, dtype=bool)  # for the gaps between values
    if column.name in settings.steps:
        opens, closes = _on_multiples(values, settings.steps[column.name])
    elif column.kind == "numeric" and settings.bins != "all" and len(values) > settings.bins:
        opens = closes = equal_frequency(counts, settings.bins)

    never = np.zeros_like(opens)
    sides = {
        None: [(opens, closes)],
        "high": [(opens, never)],
        "low": [(never, closes)],
        "either": [(opens, never), (never, closes)],
    }
    for low_ends, high_ends in sides[settings.one_sided.get(column.name)]:
        gaps = low_ends | high_ends
        if gaps.any():
            opening = np.concatenate([[True], low_ends[gaps], [False]])
            closing = np.concatenate([[False], high_ends[gaps], [True]])
            yield Axis(column, _positions(places, gaps), opening, closing)


def _positions(places: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Where they fit with room to spare, they take a byte each."""
    dtype = np.uint8 if len(gaps) < 127 else np.int32
    if gaps.all():
        return places.astype(dtype, copy=False)
    return np.cumsum(np.concatenate([[False], gaps, [True]]), dtype=dtype).take(places)


def equal_frequency(counts: np.ndarray, bins: int) -> np.ndarray:
    """Mark the gap just above each quantile. Tied values stay together, so bins may be fewer."""
    below = np.cumsum(counts)
    gaps = np.searchsorted(below * bins, below[-1] * np.arange(1, bins))
    return np.isin(np.arange(len(counts) - 1), np.minimum(gaps, len(counts) - 2))


def _on_multiples(values: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The gaps at which `value >= k * step`, and those at which `value <= k * step`, can cut."""
    unit = Decimal(repr(step))  # in binary, 0.3 is not a multiple of 0.1
    steps = [Decimal(repr(value)) / unit for value in values.tolist()]
    floors = np.array([float(count.to_integral_value("ROUND_FLOOR")) for count in steps])
    ceilings = np.array([float(count.to_integral_value("ROUND_CEILING")) for count in steps])
    return np.diff(floors) > 0, np.diff(ceilings) > 0
