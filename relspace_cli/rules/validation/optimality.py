"""The paper's optimality check (its Figure 3): would other ranges make a rule better?"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.search.axes import equal_frequency
from relspace_cli.rules.search.describing import shortest
from relspace_cli.rules.search.kernels.census import take_census
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule, Variables

# Combinations tried for all of a rule's variables together, and for each smaller choice of them.
MOST_FOR_ALL, MOST_FOR_SOME = 1_000_000_000, 50_000_000
DRAWS, MOST_POINTS = 100_000, 1500


@dataclass(frozen=True)
class RangeCheck:
    """Every other choice of ranges for some of a rule's variables, the rest staying fixed."""

    variables: tuple[str, ...]
    every_value: bool  # false if values had to be grouped to keep the count within the limit
    combinations: int
    as_large: int  # those, the rule aside, with at least its rows
    better: int  # those of them with a higher lift
    best: Rule
    best_size: int
    best_lift: float
    points: np.ndarray  # [i, (size, lift)] of the large ones: all, or a random sample


@dataclass(frozen=True)
class Optimality:
    size: int
    lift: float
    checks: list[RangeCheck]


@dataclass(frozen=True, eq=False)
class _Case:
    rule: Rule
    variables: Variables
    events: np.ndarray
    seed: int


def check_optimality(
    rule: Rule, variables: Variables, events: np.ndarray, seed: int, runner: Runner
) -> Optimality | None:
    """Vary one, two and all of the rule's ranges. None if it has no range or no event."""
    names = tuple(condition.variable for condition in rule.conditions if condition.bounded)
    inside = rule.rows(variables)
    if not names or not events[inside].any():
        return None
    counts = sorted({1, min(2, len(names)), len(names)})
    choices = [choice for count in counts for choice in itertools.combinations(names, count)]
    checks = runner.map(_check, _Case(rule, variables, events, seed), choices)
    return Optimality(int(inside.sum()), events[inside].mean() / events.mean(), checks)


def _check(case: _Case, names: tuple[str, ...]) -> RangeCheck:
    conditions = {condition.variable: condition for condition in case.rule.conditions}
    met = dict(zip(conditions, case.rule.met(case.variables), strict=True))
    inside = np.logical_and.reduce(list(met.values()))
    rows = np.logical_and.reduce(
        [~case.variables[name].missing if name in names else met[name] for name in conditions]
    )
    whole = len(names) == sum(condition.bounded for condition in conditions.values())
    scales = _scales(case, [conditions[name] for name in names], whole)

    shape = [len(scale.starts) + 1 for scale in scales]
    cell = np.ravel_multi_index([scale.cut_above(case.variables, rows) for scale in scales], shape)
    table = np.array(
        [np.bincount(part, minlength=math.prod(shape)) for part in (cell, cell[case.events[rows]])]
    ).reshape(2, *shape)
    for axis in range(1, table.ndim):
        table = table.cumsum(axis)

    size, events = int(inside.sum()), int(case.events[inside].sum())
    ends = np.zeros((len(shape), 2), dtype=np.int64)
    large, better, best_size, best_events = take_census(
        table.reshape(2, -1), np.array(shape), size, events, ends
    ).tolist()
    if better:
        conditions |= {x.name: x.condition(*pair) for x, pair in zip(scales, ends, strict=True)}
    sizes, hits = _draw(table, generator(case.seed, "optimality"))
    points = np.column_stack([sizes, hits / np.maximum(sizes, 1) / case.events.mean()])
    return RangeCheck(
        variables=names,
        every_value=all(len(scale.starts) == len(scale.values) for scale in scales),
        combinations=math.prod(math.comb(cuts, 2) for cuts in shape),
        as_large=large - 1,
        better=better,
        best=Rule(tuple(conditions.values())),
        best_size=best_size if better else size,
        best_lift=best_events / best_size / case.events.mean(),
        points=points[sizes >= size][:MOST_POINTS],
    )


@dataclass(frozen=True)
class _Scale:
    """A variable's distinct values, in groups that begin at `starts`."""

    column: Column
    values: np.ndarray
    starts: np.ndarray

    @property
    def name(self) -> str:
        return self.column.name

    def cut_above(self, variables: Variables, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.values[self.starts], variables[self.name].values[rows], "right")

    def condition(self, low: int, high: int) -> Condition:
        values, starts = self.values, self.starts
        if high - low == len(starts):
            return Condition(variable=self.name, missing=False)
        lower = upper = None
        if low > 0:
            lower = shortest(values[starts[low] - 1], values[starts[low]])
        if high < len(starts):
            upper = 0.0 - shortest(-values[starts[high]], -values[starts[high] - 1])
        return self.column.between(lower, upper)


def _scales(case: _Case, conditions: list[Condition], whole: bool) -> list[_Scale]:
    """Group values as little as the limit allows, always cutting at the rule's own bounds.

    The longest scale comes last, where the census handles it in linear time.
    """
    columns = [case.variables[condition.variable] for condition in conditions]
    tallies = [np.unique(x.values[~x.missing], return_counts=True) for x in columns]
    limit = MOST_FOR_ALL if whole else MOST_FOR_SOME
    groups = max(len(values) for values, _ in tallies)
    while groups > 3 and limit < math.prod(
        math.comb(min(groups, len(values)) + 1, 2) for values, _ in tallies
    ):
        groups -= 1 + groups // 100

    scales = []
    for condition, (values, counts) in zip(conditions, tallies, strict=True):
        gaps = np.ones(len(values) - 1, dtype=bool)
        if len(values) > groups:
            low = -np.inf if condition.min is None else condition.min
            high = np.inf if condition.max is None else condition.max
            gaps = equal_frequency(counts, groups - 2) | np.diff((values >= low) & (values <= high))
        column = case.variables[condition.variable]
        scales.append(_Scale(column, values, np.flatnonzero(np.r_[True, gaps])))
    return sorted(scales, key=lambda scale: len(scale.starts))


def _draw(table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The sizes and events of combinations drawn without replacement."""
    cuts = table.shape[1:]
    counts = [math.comb(count, 2) for count in cuts]
    total = math.prod(counts)
    ends = []
    for number in np.unravel_index(rng.choice(total, min(total, DRAWS), replace=False), counts):
        high = ((1 + np.sqrt(1 + 8 * number)) // 2).astype(int)
        ends.append((number - high * (high - 1) // 2, high))
    return np.sum(
        [
            (-1) ** (len(cuts) - sum(corner))
            * table[:, *(x[i] for x, i in zip(ends, corner, strict=True))]
            for corner in itertools.product((0, 1), repeat=len(cuts))
        ],
        axis=0,
    )
