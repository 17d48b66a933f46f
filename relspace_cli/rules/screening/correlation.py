"""Correlation between variables, and groups that say the same thing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.study.columns import Column

FEWEST_ROWS = 20  # on which both variables were measured
MOST_VARIABLES = 1000  # time and memory grow with the square of their number
MOST_PAIRS = 2000
_BLOCK = 2_000_000  # numbers held at once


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
    left_out: int = 0  # the weakest variables, beyond MOST_VARIABLES


def correlate(columns: Sequence[Column], redundant_above: float) -> Correlation:
    """Give the columns best first. Nominal ones with more than two levels have no order to use."""
    usable = [column for column in columns if column.kind != "nominal" or len(column.levels) == 2]
    columns = usable[:MOST_VARIABLES]
    if len(columns) < 2:
        return Correlation([], 0, [])
    measured = np.array([~column.missing for column in columns])
    places = [np.unique(x.values, return_inverse=True)[1].astype(np.int32) for x in columns]
    ranks = [_mid_ranks(place) for place in places]
    pearson, shared = _pairwise(lambda i, rows: columns[i].take(rows).values, measured)
    spearman, _ = _pairwise(lambda i, rows: ranks[i][places[i][rows]], measured)

    first, second = np.nonzero(np.triu(np.isfinite(spearman * pearson), 1))
    strongest = np.argsort(-abs(spearman[first, second]), kind="stable")[:MOST_PAIRS]
    pairs = []
    for i, j in zip(first[strongest], second[strongest], strict=True):
        if shared[i, j] < max(shared[i, i], shared[j, j]):  # rank again, on the shared rows alone
            both = np.flatnonzero(measured[i] & measured[j])
            spearman[i, j] = _spearman(places[i][both], places[j][both])
        names = columns[i].name, columns[j].name
        pairs.append(Pair(*names, int(shared[i, j]), spearman[i, j], pearson[i, j]))
    pairs.sort(key=lambda pair: -abs(pair.spearman))

    groups, free = [], np.ones(len(columns), dtype=bool)
    for i, alike in enumerate(np.triu(abs(spearman) >= redundant_above - 1e-12, 1)):
        if free[i] and (alike & free).any():
            groups.append([columns[j].name for j in (i, *np.flatnonzero(alike & free))])
            free &= ~alike
    return Correlation(pairs, len(first), groups, len(usable) - len(columns))


def _mid_ranks(places: np.ndarray) -> np.ndarray:
    """Each distinct value's mid-rank less the mean rank, from each row's place among them."""
    counts = np.bincount(places)
    return np.cumsum(counts) - (counts + len(places)) / 2


def _spearman(places: np.ndarray, other_places: np.ndarray) -> float:
    one, other = (_mid_ranks(x)[x] for x in (places, other_places))
    return float(np.clip(one @ other / np.sqrt((one @ one) * (other @ other)), -1, 1))


@np.errstate(divide="ignore", invalid="ignore")
def _pairwise(
    values_of: Callable[[int, slice], np.ndarray], measured: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's r of every two variables where both were measured, and the number of such rows."""
    count, length = measured.shape
    means = [values_of(i, slice(None))[x].sum() / x.sum() for i, x in enumerate(measured)]
    shared, sums, squares, products = np.zeros((4, count, count))
    step = _BLOCK // count
    for rows in (slice(start, start + step) for start in range(0, length, step)):
        values = np.array([values_of(i, rows) - mean for i, mean in enumerate(means)])
        values[~measured[:, rows]] = 0
        weights = measured[:, rows].astype(float)
        shared += weights @ weights.T
        sums += values @ weights.T
        squares += values**2 @ weights.T
        products += values @ values.T
    spread = squares - sums**2 / shared
    spread[(spread <= 1e-10 * squares) | (shared < FEWEST_ROWS)] = np.nan
    return ((products - sums * sums.T / shared) / np.sqrt(spread * spread.T)).clip(-1, 1), shared
