"""The outcome along a condition's variable, which tells a threshold from a slope."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.description.levels import level_entry
from relspace_cli.stats.variance import count
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

# Finer in the tails, where clinical thresholds lie.
QUANTILES = (0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.975, 0.99)
MOST_LEVELS = 12
FEWEST_CLUSTERS = 5  # in a band between quantiles, or its interval would say nothing
Band = tuple[dict[str, Any], np.ndarray]  # where it lies, and its rows


def profile(shared: tuple[Study, int], task: tuple[Rule, int]) -> dict[str, Any]:
    """Of a rule's numbered condition: among all rows, and among those that meet the others.

    No band has under `fewest` subjects.
    """
    (study, fewest), (rule, number) = shared, task
    met, condition = rule.met(study.variables), rule.conditions[number]
    scopes = {"all": np.ones(len(study), bool)}
    if len(met) > 1:
        scopes["rest"] = np.logical_and.reduce(np.delete(met, number, axis=0))
    scale = _scale(study.variables[condition.variable], condition)
    bands = [
        {"among": among, **place, "meets": met[number][rows].all(), **level_entry(study, rows)}
        for among, scope in scopes.items()
        for place, rows in _bands(study, condition, scale, scope, fewest)
        if count(study.subjects[rows]) >= fewest
    ]
    return {"condition": condition.model_dump(), "scale": scale, "bands": bands}


def _scale(column: Column, condition: Condition) -> str:
    if not condition.bounded or column.kind != "numeric":
        return "levels"
    if len(np.unique(column.values[~column.missing])) <= 2:
        return "levels"
    return "dates" if column.dated else "numbers"


def _bands(
    study: Study, condition: Condition, scale: str, scope: np.ndarray, fewest: int
) -> Iterator[Band]:
    column = study.variables[condition.variable]
    if condition.missing is not None:
        yield {"name": "measured"}, scope & ~column.missing
        yield {"name": "missing"}, scope & column.missing
    elif scale == "levels":
        for value in _shown_levels(column, condition):
            yield {"name": column.text(value)}, scope & (column.values == value)
    else:
        yield from _ranges(study, condition, scope & ~column.missing, fewest)


def _shown_levels(column: Column, condition: Condition) -> np.ndarray:
    """The condition's own, then the commonest, in the column's order."""
    values, counts = np.unique(column.values[~column.missing], return_counts=True)
    inside = np.isin(values, column.values[column.meets(condition)])
    return np.sort(values[np.lexsort((-counts, ~inside))[:MOST_LEVELS]])


def _ranges(study: Study, condition: Condition, scope: np.ndarray, fewest: int) -> Iterator[Band]:
    """Bands between quantiles. None straddles a bound of the condition."""
    column = study.variables[condition.variable]
    order = np.flatnonzero(scope)[np.argsort(column.values[scope])]
    values, subjects, clusters = (
        x[order] for x in (column.values, study.subjects, study.design.clusters)
    )
    if not len(values):
        return
    # Each is the position in `values` at which a band starts.
    starts = {0, len(values)}
    if condition.min is not None:
        starts.add(int(np.searchsorted(values, condition.min, "left")))
    if condition.max is not None:
        starts.add(int(np.searchsorted(values, condition.max, "right")))
    for start, least in _candidates(values, fewest):
        before, after = max(x for x in starts if x <= start), min(x for x in starts if x >= start)
        if all(
            part.stop - part.start >= least
            and count(subjects[part]) >= fewest
            and count(clusters[part]) >= FEWEST_CLUSTERS
            for part in (slice(before, start), slice(start, after))
        ):
            starts.add(start)
    quantity = column.quantity
    for start, stop in pairwise(sorted(starts)):
        rows = scope & (column.values >= values[start]) & (column.values <= values[stop - 1])
        middle = float(np.quantile(column.values[rows], 0.5, method="lower"))
        yield {"name": column.text(middle), "position": float(np.median(quantity[rows]))}, rows


def _candidates(values: np.ndarray, fewest: int) -> list[tuple[int, int]]:
    """Places in the sorted values where a band might start, and the rows that it would need."""
    changes = np.flatnonzero(np.diff(values)) + 1
    if len(changes) < MOST_LEVELS:  # a score has a band for each value
        return [(start, fewest) for start in changes.tolist()]
    least = max(fewest, min(len(values) // 8, 60), len(values) // 120)  # to show through noise
    quantiles = np.quantile(values, QUANTILES, method="lower")
    before, after = np.searchsorted(values, quantiles), np.searchsorted(values, quantiles, "right")
    common = after - before >= least  # a value that many rows share has a band of its own
    return [(start, least) for start in (*after.tolist(), *before[common].tolist())]
