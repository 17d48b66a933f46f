"""Correlation between variables, and groups that say the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.study.columns import Column

FEWEST_ROWS = 20  # on which both variables were measured
MOST_PAIRS = 2000


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    rows: int
    spearman: float
    pearson: float


@dataclass(frozen=True)
class Correlation:
    pairs: list[Pair]  # the strongest, in order
    pair_count: int
    groups: list[list[str]]  # of redundant variables; the first of each stands for the others


def correlate(columns: Sequence[Column], redundant_above: float) -> Correlation:
    """Give the columns best first. Nominal ones with more than two levels have no order to use."""
    columns = [column for column in columns if column.kind != "nominal" or len(column.levels) == 2]
    if len(columns) < 2:
        return Correlation([], 0, [])
    measured = np.array([~column.missing for column in columns])
    places = [np.unique(column.values, return_inverse=True)[1] for column in columns]
    shared = measured.astype(float) @ measured.T
    pearson = _pairwise(np.array([column.values for column in columns]), measured, shared)
    spearman = _pairwise(np.array([_ranks(place) for place in places]), measured, shared)

    first, second = np.nonzero(np.triu(np.isfinite(spearman * pearson), 1))
    strongest = np.argsort(-abs(spearman[first, second]), kind="stable")[:MOST_PAIRS]
    pairs = []
    for i, j in zip(first[strongest], second[strongest], strict=True):
        if shared[i, j] < max(shared[i, i], shared[j, j]):  # rank again, on the shared rows alone
            both = measured[i] & measured[j]
            spearman[i, j] = np.corrcoef(_ranks(places[i][both]), _ranks(places[j][both]))[0, 1]
        names = columns[i].name, columns[j].name
        pairs.append(Pair(*names, int(shared[i, j]), spearman[i, j], pearson[i, j]))
    pairs.sort(key=lambda pair: -abs(pair.spearman))

    groups, free = [], np.ones(len(columns), dtype=bool)
    for i, alike in enumerate(np.triu(abs(spearman) >= redundant_above - 1e-12, 1)):
        if free[i] and (alike & free).any():
            groups.append([columns[j].name for j in (i, *np.flatnonzero(alike & free))])
            free &= ~alike
    return Correlation(pairs, len(first), groups)


def _ranks(places: np.ndarray) -> np.ndarray:
    """Mid-ranks, from each row's place among the distinct values."""
    counts = np.bincount(places)
    return (np.cumsum(counts) - counts / 2)[places]


@np.errstate(divide="ignore", invalid="ignore")
def _pairwise(values: np.ndarray, measured: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Pearson's r of every two rows of `values`, where both were measured. Overwrites `values`."""
    values[~measured] = 0
    values -= (values.sum(axis=1) / np.diag(shared).clip(min=1))[:, None]
    values[~measured] = 0
    weights = measured.astype(float)
    sums, squares = values @ weights.T, values**2 @ weights.T
    spread = squares - sums**2 / shared
    spread[(spread <= 1e-10 * squares) | (shared < FEWEST_ROWS)] = np.nan
    return ((values @ values.T - sums * sums.T / shared) / np.sqrt(spread * spread.T)).clip(-1, 1)
