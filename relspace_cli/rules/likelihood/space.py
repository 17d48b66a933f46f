"""The rules that a search may try on a study, and how many choices each condition had."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.likelihood.kernels.inputs import AXIS_FIELDS, MOST_BINS, Binned, Interleaved
from relspace_cli.rules.search.axes import Axis
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, HIGH, LOW
from relspace_cli.study.design import renumbered
from relspace_cli.study.study import Study

# The quantiles at which a long axis is first cut. Small rules sit in the tails.
_TAIL = np.array([0.5, 1, 2, 3.5, 5, 7.5, 10]) / 100
QUANTILES = np.r_[_TAIL, np.linspace(0.14, 0.86, MOST_BINS - 1 - 2 * len(_TAIL)), 1 - _TAIL[::-1]]

# Neighbouring cuts select nearly the same rows, so any number of them counts as this many.
DISTINCT_CUTS = 4
DISTINCT_SECOND_BOUNDS = 8
MARGIN = 3  # on every count, so that noise seldom pays even at its best
FURTHER_LEVEL = 3  # so that each level must earn its place, even where few sets exist

_WIDEST_BLOCK = 40  # axes; with `MOST_BINS` each, their histograms about fill the nearest cache


class Space:
    """The axes of a study, in bins. Nothing here depends on the outcome's link to them."""

    def __init__(self, study: Study, axes: Sequence[Axis], max_levels: int) -> None:
        self.study, self.axes, self.max_levels = study, axes, max_levels
        self.variables = {
            name: i for i, name in enumerate(dict.fromkeys(x.column.name for x in axes))
        }
        self._halves: dict[int, list[tuple[int, int, int]]] = {}
        self.cuts = [_bin_edges(axis) for axis in axes]
        records = np.zeros(len(axes), AXIS_FIELDS)
        bins = np.empty((len(axes), len(study)), dtype=np.uint16)
        for i, (axis, cuts) in enumerate(zip(axes, self.cuts, strict=True)):
            if len(cuts) > axis.positions:
                bins[i] = axis.position
            else:
                sizes = np.diff(cuts, append=cuts[-1] + 1)
                bins[i] = np.repeat(np.arange(len(cuts)), sizes)[axis.position]
            if not axis.nominal:
                records["opens"][i, : len(cuts)] = axis.opens[cuts]
                records["closes"][i, : len(cuts)] = axis.closes[cuts]
        records["variable"] = [self.variables[axis.column.name] for axis in axes]
        records["nominal"] = [axis.nominal for axis in axes]
        records["bins"] = [len(cuts) - 1 for cuts in self.cuts]
        gappy = bins.max(axis=1) == records["bins"]
        records["gap"] = np.where(gappy, np.cumsum(gappy) - 1, EMPTY)
        pattern, measured = _patterns(bins[gappy] < records["bins"][gappy, None])
        subjects = renumbered(study.subjects).astype(np.int32)
        self.binned = Binned(records, bins, pattern, measured, subjects)
        self.subject_count, self.most_bins = int(subjects.max()) + 1, int(records["bins"].max())
        self.layout = self.layout_of(np.arange(len(axes)))

    def layout_of(self, axes: np.ndarray) -> Interleaved:
        starts = np.append(0, np.cumsum(self.binned.axes["bins"][axes] + 1))
        blocks = math.ceil(len(axes) / min(_WIDEST_BLOCK, 2**16 // (self.most_bins + 1)))
        width = math.ceil(len(axes) / blocks)
        cells = np.empty((math.ceil(len(axes) / width), len(self.study), width), dtype=np.uint16)
        for block, first in zip(cells, range(0, len(axes), width), strict=True):
            own = axes[first : first + width]
            offsets = (starts[first : first + len(own)] - starts[first]).astype(np.uint16)
            block[:, : len(own)] = (self.binned.bin[own] + offsets[:, None]).T
        return Interleaved(axes.copy(), starts, cells)

    @cached_property
    def choices(self) -> np.ndarray:
        """[axis, bounds or levels]: twice the log of the number of such conditions, times the
        number of variables. Noise reaches about this likelihood ratio at its best."""
        shapes = range(1 + max(2, self.max_levels))
        counts = [[_conditions(axis, shape) for shape in shapes] for axis in self.axes]
        return 2 * np.log(len(self.variables) * np.array(counts, dtype=float))

    @cached_property
    def loadings(self) -> np.ndarray:
        """[axis, kind of dependence]: see `Dependence.loadings`."""
        return self.loadings_under(self.study.baseline.residuals.variance, slice(None))

    def loadings_under(self, variance: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        dependence, variance = self.study.design.dependence.among(rows), variance[rows]
        axes = zip(self.binned.bin, self.binned.axes["bins"], strict=True)
        return np.array(
            [
                dependence.loadings(bins[rows] * 1.0, variance * (bins[rows] < count))
                for bins, count in axes
            ]
        )

    def halves(self, number: int) -> list[tuple[int, int, int]]:
        """The low and the high half of an axis, on its bins. A nominal one offers two levels."""
        if number not in self._halves:
            about = self.binned.axes[number]
            bins = int(about["bins"])
            counts = np.bincount(self.binned.bin[number], minlength=bins + 1)[:-1]
            if about["nominal"]:
                level = int(counts.argmax())
                halves = [(number, level, EMPTY), (number, (level + 1) % bins, EMPTY)]
            else:
                below = np.cumsum(counts)
                cut = 1 + int(abs(2 * below[:-1] - below[-1]).argmin())
                halves = [(number, 0, cut)] if about["closes"][cut] else []
                halves += [(number, cut, bins)] if about["opens"][cut] else []
            self._halves[number] = halves
        return self._halves[number]

    def choices_of(self, condition: Condition) -> tuple[int, float] | None:
        """The axis of any condition and its `choices`, or None if it divides no rows."""
        for number, axis in enumerate(self.axes):
            asks_if_missing = condition.missing is not None
            if axis.column.name == condition.variable and (asks_if_missing or not axis.missingness):
                met = axis.position[axis.column.meets(condition)]
                if asks_if_missing or not len(met):
                    return number, float(self.choices[number, 1])
                bounds = int(met.min() > 0) + int(met.max() < axis.positions - 1)
                shape = len(condition.levels) if axis.nominal else bounds
                return number, 2 * math.log(len(self.variables) * _conditions(axis, shape))
        return None

    def unbinned(self, box: np.ndarray) -> np.ndarray:
        """The conditions of a box of bins, on the positions of the axes.

        They come in the order of the axes, since that of a climb can turn on rounding.
        """
        box = box[box[:, AXIS] != EMPTY]
        box = box[np.argsort(box[:, AXIS])]
        for condition in box:
            if not self.axes[condition[AXIS]].nominal:
                condition[[LOW, HIGH]] = self.cuts[condition[AXIS]][condition[[LOW, HIGH]]]
        return box

    def rebinned(self, box: np.ndarray) -> np.ndarray:
        """The nearest box of bins that holds this one."""
        box = box.copy()
        for condition in box:
            if not self.axes[condition[AXIS]].nominal:
                cuts = self.cuts[condition[AXIS]]
                low = np.searchsorted(cuts, condition[LOW], side="right") - 1
                high = np.searchsorted(cuts, condition[HIGH])
                if high - low == len(cuts) - 1:  # a condition must leave something out
                    low, high = (1, high) if condition[LOW] else (0, high - 1)
                condition[LOW], condition[HIGH] = low, high
        return box

    def inside(self, box: np.ndarray) -> np.ndarray:
        """The rows that meet a box on the positions of the axes."""
        rows = np.ones(len(self.study), dtype=bool)
        for condition in box[box[:, AXIS] != EMPTY]:
            rows &= self.axes[condition[AXIS]].rows_of(condition)
        return rows

    def compared(self, box: np.ndarray) -> np.ndarray:
        """The rows in which all of a box's variables are measured."""
        gaps = self.binned.axes["gap"][box[box[:, AXIS] != EMPTY, AXIS]]
        return self.binned.measured[gaps[gaps != EMPTY]].all(axis=0)[self.binned.pattern]

    def shape(self, condition: np.ndarray) -> int:
        """The number of bounds or levels in a condition on the positions of its axis."""
        axis = self.axes[condition[AXIS]]
        if axis.nominal:
            return int((condition[1:] != EMPTY).sum())
        return int(condition[LOW] > 0) + int(condition[HIGH] < axis.positions)


def _bin_edges(axis: Axis) -> np.ndarray:
    """All the cuts of a short axis, else the two ends and those nearest to `QUANTILES`."""
    if axis.nominal or axis.positions <= MOST_BINS:
        return np.arange(axis.positions + 1)
    below = np.cumsum(np.bincount(axis.position, minlength=axis.positions + 1)[:-1])
    midpoints = (below[:-2] + below[1:-1]) / 2
    return np.unique(
        np.r_[0, 1 + np.searchsorted(midpoints, QUANTILES * below[-1]), axis.positions]
    )


def _patterns(measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From [gap, row]: each row's pattern of missing values, and [gap, pattern]."""
    if not len(measured):
        return np.zeros(measured.shape[1], dtype=np.int32), np.ones((0, 1), dtype=bool)
    packed = np.ascontiguousarray(np.packbits(measured, axis=0).T)
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
    return pattern.astype(np.int32), np.ascontiguousarray(measured[:, first])


def _conditions(axis: Axis, shape: int) -> int:
    """How many conditions with this number of bounds or levels the axis counts as offering."""
    if axis.nominal:
        sets = max(axis.positions, math.comb(axis.positions, shape))
        return MARGIN * sets * FURTHER_LEVEL ** max(shape - 1, 0)
    cuts = axis.positions - 1
    one_sided = MARGIN * 2 * min(cuts, DISTINCT_CUTS)
    return one_sided if shape < 2 else one_sided * min(cuts, DISTINCT_SECOND_BOUNDS)
