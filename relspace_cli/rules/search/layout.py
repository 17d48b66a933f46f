"""Laying axes and rows out for the kernels."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from relspace_cli.rules.search.axes import Axis
from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    AXIS_FIELDS,
    CUT_FIELDS,
    EMPTY,
    Grid,
    fill_grid,
    members,
)

# The quantiles whose cuts the genetic search tries first. Small rules sit in the tails.
COARSE = np.array([2, 4, 7, 11, 16, 22, 30, 40, 50, 60, 70, 78, 84, 89, 93, 96, 98]) / 100
SWEPT_CUTS = len(COARSE) + 2  # the stored cuts of a long axis, its ends included
SWEPT_AXES, SWEPT_BYTES = 100, 8_000_000  # bitsets on fewer axes, or smaller ones, are quicker
MOST_STORED_CUTS = 256  # on one axis, in a proof
STORED_BYTES = 200_000_000
_LINE = 8  # words in a cache line; loads that straddle two lines are a third slower


class Layout:
    """The part of a grid that does not depend on the outcome."""

    def __init__(
        self, axes: Sequence[Axis], subjects: np.ndarray, quantiles: np.ndarray = COARSE
    ) -> None:
        self.axes = axes
        self.subjects = np.unique(subjects, return_inverse=True)[1].astype(np.int32)
        self.variables = list(dict.fromkeys(axis.column.name for axis in axes))
        self._positions = np.stack([axis.position for axis in axes], dtype=np.int32)

        stored = [_stored_cuts(axis, quantiles) for axis in axes]
        self._stored_cut = np.concatenate([np.flatnonzero(cuts) for cuts in stored], dtype=np.int32)
        self._cuts = np.zeros(sum(map(len, stored)), CUT_FIELDS)
        self._cuts["opens"] = np.concatenate([axis.opens for axis in axes])
        self._cuts["closes"] = np.concatenate([axis.closes for axis in axes])
        self._cuts["stored"] = np.cumsum(np.concatenate(stored)) - 1

        number = {name: i for i, name in enumerate(self.variables)}
        self._axes = np.zeros(len(axes), AXIS_FIELDS)
        self._axes["variable"] = [number[axis.column.name] for axis in axes]
        self._axes["nominal"] = [axis.nominal for axis in axes]
        self._axes["positions"] = [axis.positions for axis in axes]
        self._axes["first_cut"][1:] = np.cumsum(self._axes["positions"] + 1)[:-1]
        wide = len(axes) >= SWEPT_AXES and len(self._stored_cut) * len(subjects) > 8 * SWEPT_BYTES
        self._bins = _bins(axes, stored, wide and quantiles is COARSE)

    @classmethod
    def dense(cls, axes: Sequence[Axis], subjects: np.ndarray) -> Self:
        """With as many stored cuts as a proof can use."""
        per_axis = 8 * STORED_BYTES // (len(subjects) * len(axes))
        cuts = int(np.clip(per_axis, 16, MOST_STORED_CUTS))
        return cls(axes, subjects, np.arange(1, cuts) / cuts)

    def rows_of(self, box: np.ndarray) -> np.ndarray:
        inside = np.ones(len(self.subjects), dtype=bool)
        for condition in box[box[:, AXIS] != EMPTY]:
            inside &= self.axes[condition[AXIS]].rows_of(condition)
        return inside

    def grid(self, events: np.ndarray, among: np.ndarray | None = None) -> Grid:
        """The bitsets for one outcome, on all rows or some. Event i has bit i."""
        among = np.ones_like(events) if among is None else among
        first, rest = np.flatnonzero(events & among), np.flatnonzero(~events & among)
        event_words = _words_for(len(first))
        bits = np.r_[np.arange(len(first)), 64 * event_words + np.arange(len(rest))]
        return self.place(np.r_[first, rest], bits, event_words)

    def place(self, rows: np.ndarray, bits: np.ndarray, event_words: int) -> Grid:
        """The bitsets in which row `rows[i]` has the bit `bits[i]`."""
        words = _words_for(int(bits.max(initial=0)) + 1)
        occupied = np.zeros(64 * words, dtype=bool)
        occupied[bits] = True
        everyone = bitsets(1, words)[0]
        everyone[:] = np.packbits(occupied, bitorder="little").view("<u8")
        row, subject = np.zeros((2, 64 * words), dtype=np.int32)
        row[bits], subject[bits] = rows, self.subjects[rows]
        grid = Grid(
            axes=self._axes,
            cuts=self._cuts.copy(),
            position=np.zeros((len(self.axes), 64 * words), dtype=np.int32),
            order=np.empty((len(self.axes), len(rows)), dtype=np.int32),
            stored_cut=self._stored_cut,
            below=bitsets(len(self._stored_cut), words),
            everyone=everyone,
            subject=subject,
            row=row,
            bins=self._bins,
            event_words=event_words,
        )
        fill_grid(grid, self._positions, rows, bits)
        return grid


def _words_for(bits: int) -> int:
    return -(-bits // (64 * _LINE)) * _LINE


def bitsets(count: int, words: int) -> np.ndarray:
    """Empty bitsets that start on a cache line."""
    space = np.zeros(count * words + _LINE, dtype=np.uint64)
    start = -space.ctypes.data % (8 * _LINE) // 8
    return space[start : start + count * words].reshape(count, words)


def bitsets_of(grid: Grid, boxes: np.ndarray) -> np.ndarray:
    """The rows of each box."""
    rows = bitsets(len(boxes), len(grid.everyone))
    members(grid, np.ascontiguousarray(boxes), rows)
    return rows


def count_rows(grid: Grid, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The events and the size of each bitset."""
    counts = np.bitwise_count(rows)
    return counts[..., : grid.event_words].sum(-1, dtype=int), counts.sum(-1, dtype=int)


def _stored_cuts(axis: Axis, quantiles: np.ndarray) -> np.ndarray:
    """Mark the cuts that get a bitset: all of a short axis, else those next to the quantiles."""
    stored = np.full(axis.positions + 1, axis.nominal or axis.positions <= len(quantiles) + 3)
    counts = np.bincount(axis.position, minlength=axis.positions + 1)[:-1]
    rank = np.r_[0, np.cumsum(counts)]
    for allowed in map(np.flatnonzero, (axis.opens, axis.closes)):
        above = np.searchsorted(rank[allowed], quantiles * rank[-1]).clip(max=len(allowed) - 1)
        under = (above - 1).clip(min=0)
        nearer = rank[allowed[above]] + rank[allowed[under]] > 2 * quantiles * rank[-1]
        stored[allowed[np.where(nearer, under, above)]] = True
    stored[[0, -1]] = True
    return stored


def _bins(axes: Sequence[Axis], stored: Sequence[np.ndarray], wanted: bool) -> np.ndarray:
    """`Grid.bins`, padded to whole vectors."""
    width = -(-len(axes) // 64) * 64 if wanted else 0
    bins = np.full((width, len(axes[0].position) + 1), SWEPT_CUTS, dtype=np.uint8)
    for row, axis, cuts in zip(bins, axes, stored, strict=False):
        row[:-1] = (np.cumsum(cuts) - 1).clip(max=SWEPT_CUTS)[axis.position]
    return np.ascontiguousarray(bins.T)
