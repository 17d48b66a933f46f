"""Ranks from 1, with ties sharing their mean. scipy.stats has them too, but is slow to import."""

import numpy as np


def midranks(values: np.ndarray) -> np.ndarray:
    """Within each column of [row, column] values. NaN stays."""
    columns = np.ascontiguousarray(values.T)
    order, ranks = np.argsort(columns), np.empty(columns.shape)
    np.put_along_axis(ranks, order, sorted_midranks(np.take_along_axis(columns, order, 1)), 1)
    return np.where(np.isnan(values), np.nan, ranks.T)


def sorted_midranks(ranked: np.ndarray) -> np.ndarray:
    """Along rows that are sorted already."""
    places = np.arange(1, ranked.shape[1] + 1)
    edge = np.ones((len(ranked), 1), bool)
    differs = ranked[:, 1:] != ranked[:, :-1]
    first = np.maximum.accumulate(np.where(np.hstack([edge, differs]), places, 0), axis=1)
    ends = np.where(np.hstack([differs, edge]), places, len(places))
    return (first + np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]) / 2
