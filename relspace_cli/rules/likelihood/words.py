"""Giving rows their bits so that those of one word have nearly the same excess and variance.

A sum over a bitset is then bounded by one count of bits a word. The bound is exact where the
residuals take few values, as those of a yes/no outcome within cohorts do.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from relspace_cli.rules.likelihood.kernels.chords import WORD_FIELDS
from relspace_cli.rules.likelihood.kernels.sums import EXCESS, VARIANCE

_GAP = 0.25  # standard deviations of the excess. Rows further apart do not share a word
_ROUGHNESS = 0.15  # the relative range of the ratios that make one side of the reach


class Words(NamedTuple):
    rows: np.ndarray
    bits: np.ndarray  # of those rows
    bounds: np.ndarray  # [word]: see `WORD_FIELDS`


def arrange(sums: np.ndarray) -> Words:
    """From each row's sums."""
    excess, variance = sums[:, EXCESS], sums[:, VARIANCE]
    spread = excess.std() or 1.0
    # A chord's slope is seldom above half of spread / variance, so the variance matters less.
    points = np.column_stack([excess / spread, variance / variance.mean() / 2])
    ratio = excess / variance
    words = sorted(_alike(points), key=lambda rows: -ratio[rows].max())

    rows, sizes = np.concatenate(words), np.array([len(word) for word in words])
    starts = np.cumsum(sizes) - sizes
    lowest, highest = (ends.reduceat(sums[rows], starts) for ends in (np.minimum, np.maximum))
    bounds = np.zeros(len(words), WORD_FIELDS)
    bounds["excess"], bounds["alike"] = highest[:, EXCESS], (lowest == highest).all(axis=1)
    bounds["least_variance"], bounds["most_variance"] = lowest[:, VARIANCE], highest[:, VARIANCE]
    bounds["ratio"] = np.maximum.reduceat(ratio[rows], starts)
    side = np.floor(np.arcsinh(-bounds["ratio"] * variance.mean() / spread) / _ROUGHNESS)
    bounds["rough_ratio"] = bounds["ratio"][np.searchsorted(side, side)]
    bits = np.arange(len(rows)) + np.repeat(64 * np.arange(len(words)) - starts, sizes)
    return Words(rows, bits, bounds)


def _alike(points: np.ndarray) -> Iterator[np.ndarray]:
    """Groups of at most 64 rows, by halving the wider range of each group as a k-d tree does."""
    groups = [np.arange(len(points))]
    while groups:
        rows = groups.pop()
        values = points[rows, np.ptp(points[rows], axis=0).argmax()]
        order = np.argsort(values, kind="stable")
        rows, values = rows[order], values[order]
        gaps = np.diff(values, prepend=values[0])
        if gaps.max() > _GAP:
            groups += np.split(rows, np.flatnonzero(gaps > _GAP))
        elif len(rows) <= 64 or not gaps.any():
            yield from np.split(rows, range(64, len(rows), 64))
        else:
            middle = np.searchsorted(values, (values[0] + values[-1]) / 2)
            groups += np.split(rows, [64 * np.clip(round(middle / 64), 1, (len(rows) - 1) // 64)])
