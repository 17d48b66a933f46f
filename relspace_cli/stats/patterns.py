"""The terms of a model, held once for each distinct row, so that a large table is cheap to fit."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np


class Terms(NamedTuple):
    pattern: np.ndarray  # of each row
    matrix: np.ndarray  # [pattern, term]

    @classmethod
    def none(cls, rows: int) -> Self:
        return cls(np.zeros(rows, dtype=np.int64), np.empty((1, 0)))

    def joined(self, codes: np.ndarray, matrix: np.ndarray) -> Self:
        """With more terms after these. `codes` gives each row's place in `matrix`."""
        pairs, pattern = distinct(self.pattern * len(matrix) + codes)
        old, new = divmod(pairs, len(matrix))
        return type(self)(pattern, np.hstack([self.matrix[old], matrix[new]]))


def alike_rows(strata: np.ndarray, terms: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """One row for each pattern of stratum and terms, and each row's pattern.

    Rows that differ get different keys, short of a coincidence in the 16th digit.
    """
    key, rng = strata.astype(float), np.random.default_rng(0)
    for term in terms:
        key += rng.uniform(1, 2) * term
    keys, pattern = np.unique(key, return_inverse=True)
    examples = np.empty(len(keys), dtype=np.int64)
    examples[pattern] = np.arange(len(pattern))
    return examples, pattern


def distinct(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes in use, and each row's place among them. Counting beats sorting when they fit."""
    if codes.max(initial=0) > 8 * len(codes):
        return np.unique(codes, return_inverse=True)
    used = np.bincount(codes) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[codes]
