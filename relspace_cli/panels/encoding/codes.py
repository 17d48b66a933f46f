"""Binary codes, and the ways of pairing them into points (the paper's sections 3.1 and 3.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.panels.panel import cross_count

# Antigens by their column, most significant bit first.
Code = tuple[int, ...]


def encode(calls: np.ndarray, codes: Sequence[Code]) -> np.ndarray:
    """Each row's value in each code. Past 62 bits they are Python's unbounded integers."""
    kind = np.int64 if max(map(len, codes)) <= 62 else object
    places = np.zeros((calls.shape[1], len(codes)), kind)
    for axis, code in enumerate(codes):
        places[code, axis] = [1 << bit for bit in reversed(range(len(code)))]
    return calls.astype(np.int64) @ places


def distinct_rows(calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct response patterns, and which one each row has."""
    packed = np.ascontiguousarray(np.packbits(calls, axis=1))
    _, first, which = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    return calls[first], which


@dataclass(frozen=True, eq=False)
class Tally:
    """All that the classifier knows of its training rows: who has which response pattern."""

    patterns: np.ndarray  # [pattern, antigen]
    counts: np.ndarray  # [group, pattern]

    @classmethod
    def of(cls, calls: np.ndarray, groups: np.ndarray, group_count: int) -> Self:
        patterns, which = distinct_rows(calls)
        return cls(patterns, cross_count(groups, which, (group_count, len(patterns))))

    def first(self, antigens: int) -> Self:
        """The same rows, seen through their first few antigens."""
        patterns, which = distinct_rows(self.patterns[:, :antigens])
        counts = [np.bincount(which, weights=row) for row in self.counts]
        return type(self)(patterns, np.array(counts, np.int64))


def pairings(
    values: np.ndarray, groups: np.ndarray, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """For each way of pairing: the row that gives each [point, code]. Points are in group order."""
    rows = np.argsort(groups, kind="stable")

    def within_groups(keys: np.ndarray) -> np.ndarray:
        order = np.argsort(keys, kind="stable")
        return order[np.argsort(groups[order], kind="stable")]

    shuffled = (within_groups(random.random(len(rows))) for _ in values.T[1:])
    return {
        "sorted": np.column_stack([within_groups(code) for code in values.T]),
        "random": np.column_stack([rows, *shuffled]),
        "self": np.column_stack([rows for _ in values.T]),
    }
