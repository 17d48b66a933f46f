"""Counting some rows below the stored cuts of every axis at once.

With hundreds of axes the bitsets outgrow the processor's cache, and a box holds few of the rows.
It is then quicker to read those rows alone, with one axis in each lane of a vector.
"""

import numpy as np

from relspace_cli.rules.search.kernels.grid import ONE, Grid, lowest_bit
from relspace_cli.runtime.compiling import large_step, step

EVENTS, OTHERS = 0, 1
BATCH = 8  # rows that are added up before the counts in memory are touched
COMPARISONS_PER_WORD = 100  # that take as long as fetching one word of a bitset


@large_step
def sweep(grid: Grid, rows: np.ndarray, size: int, batch: np.ndarray, counts: np.ndarray) -> bool:
    """Fill `counts` for the `size` rows of a bitset, or return False if that would not pay.

    `counts[EVENTS or OTHERS, i, axis]` is the rows of that kind below the axis's i-th stored cut.
    """
    depth, width = counts.shape[1:]
    if not width or size >= 2**16 or size * depth * width > COMPARISONS_PER_WORD * grid.below.size:
        return False
    split = grid.event_words
    for kind, first, end in ((EVENTS, 0, split), (OTHERS, split, len(rows))):
        for i in range(depth):
            for axis in range(width):
                counts[kind, i, axis] = 0
        filled = 0
        for index in range(first, end):
            word = rows[index]
            while word:
                batch[filled] = grid.row[index * 64 + lowest_bit(word)]
                word &= word - ONE
                filled = (filled + 1) % BATCH
                if not filled:
                    _add(grid.bins, batch, counts[kind])
        for rest in range(filled, BATCH):
            batch[rest] = len(grid.bins) - 1
        _add(grid.bins, batch, counts[kind])
    return True


@step
def _add(bins: np.ndarray, batch: np.ndarray, counts: np.ndarray) -> None:
    a, b, c, d = bins[batch[0]], bins[batch[1]], bins[batch[2]], bins[batch[3]]
    e, f, g, h = bins[batch[4]], bins[batch[5]], bins[batch[6]], bins[batch[7]]
    for i in range(1, len(counts)):
        cut, below = np.uint8(i), counts[i]
        for axis in range(len(below)):
            below[axis] += np.uint8(
                (a[axis] < cut) + (b[axis] < cut) + (c[axis] < cut) + (d[axis] < cut)
                + (e[axis] < cut) + (f[axis] < cut) + (g[axis] < cut) + (h[axis] < cut)
            )  # fmt: skip
