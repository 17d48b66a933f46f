"""Missing readings that follow the groups, as when a plate of cases was lost.

Giving them all one value would let a classifier tell the groups by what is missing. They are
drawn instead from the readings of similar samples of any group (hot-deck imputation).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from relspace_cli.panels.classifiers.features import ReadingScores
from relspace_cli.panels.panel import Panel
from relspace_cli.runtime.seeds import generator

SUSPICION = 0.05  # a needless draw costs little, so the test is lenient
DONORS = 10  # the nearest samples, one of which lends each reading
MAX_CANDIDATES = 1000
_BLOCK = 2000  # rows at a time


@dataclass(frozen=True, eq=False)
class Missingness:
    absent: np.ndarray  # [row, antigen that has missing readings]
    antigens: np.ndarray  # the columns that are most to blame, worst first


def without_telling_gaps(panel: Panel, seed: int) -> tuple[Panel, Missingness | None]:
    """The panel as it is, unless which readings are missing says something of the groups."""
    absent = np.isnan(panel.readings)
    columns = np.flatnonzero(absent.any(axis=0))
    if not len(columns):
        return panel, None
    z = _association(np.column_stack([absent[:, columns], absent.sum(axis=1)]), panel.members)
    tails = SUSPICION / (2 * (panel.group_count - 1))
    each, overall = z[:-1] > -ndtri(tails / len(columns)), z[-1] > -ndtri(tails)
    if not (each.any() or overall):
        return panel, None
    worst = columns[np.argsort(-z[:-1], kind="stable")[: max(each.sum(), 1)]]
    filled = _hot_deck(panel.readings, generator(seed, "missing readings"))
    return replace(panel, readings=filled), Missingness(absent[:, columns], worst)


def _association(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Each column's largest z score for a correlation with being in some group."""
    values, members = values - values.mean(axis=0), members - members.mean(axis=0)
    scales = np.outer((members**2).sum(axis=0), (values**2).mean(axis=0))
    return (np.abs(members.T @ values) / np.sqrt(np.maximum(scales, 1e-12))).max(axis=0)


def _hot_deck(readings: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Samples are near by their mean squared difference in scores, where both have one."""
    measured, scores = ~np.isnan(readings), ReadingScores.learn(readings).apply(readings)
    candidates = random.permutation(len(readings))[:MAX_CANDIDATES]  # their order settles ties
    theirs, they_have = scores[candidates].T, measured[candidates].T.astype(float)
    filled, needy = readings.copy(), np.flatnonzero(~measured.all(axis=1))
    for rows in np.array_split(needy, 1 + len(needy) // _BLOCK):
        own, have = scores[rows], measured[rows].astype(float)
        squares = own**2 @ they_have + have @ theirs**2 - 2 * own @ theirs
        distances = (squares + 2) / (have @ they_have + 1)  # 2 is that of strangers
        distances += 1e-6 * random.random(distances.shape)
        nearest = candidates[np.argsort(distances, axis=1)]
        for antigen in np.flatnonzero(~measured[rows].all(axis=0)):
            lacking = ~measured[rows, antigen]
            rank = np.cumsum(measured[:, antigen][nearest[lacking]], axis=1, dtype=np.int16)
            drawn = random.integers(np.clip(rank[:, -1], 1, DONORS))
            donors = nearest[lacking, (rank > drawn[:, None]).argmax(axis=1)]
            filled[rows[lacking], antigen] = readings[donors, antigen]
    return filled
