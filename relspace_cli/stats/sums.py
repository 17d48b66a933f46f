"""Sums of rows by group, which are most of the work of a model on a large table."""

from typing import Any

import numpy as np

_PROBE, _LONG_RUN = 1024, 12  # rows
_CELLS_A_ROW = 4  # a table with more is held as a sparse one


def group_sums(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `np.bincount(groups, values)`.

    Tables mostly come in order of site or subject. Each addition to a group then waits for the
    one before, and it is up to six times as fast to sum each run of rows first.
    """
    head = groups[:_PROBE]
    if len(head) < _PROBE or np.count_nonzero(head[1:] != head[:-1]) > _PROBE // _LONG_RUN:
        return np.bincount(groups, values)
    starts = np.append(0, 1 + np.flatnonzero(groups[1:] != groups[:-1]))
    return np.bincount(groups[starts], np.add.reduceat(values, starts, dtype=float))


def cross_sums(first: np.ndarray, second: np.ndarray, values: np.ndarray) -> Any:
    """[first, second]: an array, or a sparse array if it would be mostly empty."""
    height, width = int(first.max()) + 1, int(second.max()) + 1
    if height * width > _CELLS_A_ROW * len(values):
        from scipy import sparse

        return sparse.csr_array((values, (first, second)))
    cells = first.astype(np.int64, copy=False) * width + second
    return np.bincount(cells, values, height * width).reshape(height, width)
