"""The paper's optimality check (its Figure 3): would other ranges make a rule better?"""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.rounding import shortest
from relspace_cli.rules.search.axes import equal_frequency
from relspace_cli.rules.search.kernels.census import take_census
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.lift import level, lift, totals
from relspace_cli.study.rule import Rule, Variables
from relspace_cli.study.study import Study

# Combinations tried for all of a rule's variables together, and for each smaller choice of them.
MOST_FOR_ALL, MOST_FOR_SOME = 1_000_000_000, 50_000_000
DRAWS, MOST_POINTS = 100_000, 1500
_MOST_TOTAL = 2**30


@dataclass(frozen=True)
class RangeCheck:
    """Every other choice of ranges for some of a rule's variables, the rest staying fixed."""

    variables: tuple[str, ...]
    every_value: bool  # false if values had to be grouped to keep the count within the limit
    combinations: int
    as_large: int  # those, the rule aside, with at least its rows, person-time or weight
    better: int  # those of them whose risk, rate or mean lies further in the direction sought
    best: Rule
    best_size: int
    best_level: float
    best_lift: float
    points: np.ndarray  # [i, (share of the exposure, level)] of the large ones, or of a sample
    best_point: tuple[float, float]


@dataclass(frozen=True)
class Optimality:
    size: int
    level: float
    lift: float
    point: tuple[float, float]
    checks: list[RangeCheck]


@dataclass(frozen=True, eq=False)
class _Case:
    rule: Rule
    study: Study
    seed: int

    @cached_property
    def amounts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's exposure and outcome as whole numbers, which the census compares exactly."""
        outcome, exposure = totals(self.study)
        sign = 1 if self.study.outcome.direction == "high" else -1
        return _whole(exposure), sign * _whole(outcome)

    def point(self, rows: np.ndarray) -> tuple[float, float]:
        exposure = self.amounts[0]
        return float(exposure[rows].sum() / exposure.sum()), level(self.study, rows)


def _whole(values: np.ndarray) -> np.ndarray:
    """As they are, or else scaled so that no product of two sums overflows."""
    total = abs(values).sum()
    if (values % 1).any() or total > _MOST_TOTAL:
        values = values * (_MOST_TOTAL / total)
    return values.round().astype(np.int64)


def check_optimality(rule: Rule, study: Study, seed: int, runner: Runner) -> Optimality | None:
    """Vary one, two and all of the rule's ranges. None if it has no range, or holds nobody."""
    names = tuple(condition.variable for condition in rule.conditions if condition.bounded)
    case, inside = _Case(rule, study, seed), rule.rows(study.variables)
    if not names or not case.amounts[0][inside].any():
        return None
    counts = sorted({1, min(2, len(names)), len(names)})
    choices = [choice for count in counts for choice in itertools.combinations(names, count)]
    return Optimality(
        size=int(inside.sum()),
        level=level(study, inside),
        lift=lift(study, inside, ~rule.unknown(study.variables)),
        point=case.point(inside),
        checks=runner.map(_check, case, choices),
    )


def _check(case: _Case, names: tuple[str, ...]) -> RangeCheck:
    study, variables = case.study, case.study.variables
    conditions = {condition.variable: condition for condition in case.rule.conditions}
    met = dict(zip(conditions, case.rule.met(variables), strict=True))
    inside = np.logical_and.reduce(list(met.values()))
    rows = np.logical_and.reduce(
        [~variables[name].missing if name in names else met[name] for name in conditions]
    )
    whole = len(names) == sum(condition.bounded for condition in conditions.values())
    scales = _scales(variables, [conditions[name] for name in names], whole)

    shape = [len(scale.starts) + 1 for scale in scales]
    cell = np.ravel_multi_index([scale.cut_above(variables, rows) for scale in scales], shape)
    table = np.array([np.bincount(cell, x[rows], math.prod(shape)) for x in case.amounts], np.int64)
    table = table.reshape(2, *shape)
    for axis in range(1, table.ndim):
        table = table.cumsum(axis)

    size, outcome = (int(x[inside].sum()) for x in case.amounts)
    ends = np.zeros((len(shape), 2), dtype=np.int64)
    large, better, _, _ = take_census(
        table.reshape(2, -1), np.array(shape), size, outcome, ends
    ).tolist()
    if better:
        for scale, pair in zip(scales, ends, strict=True):
            conditions[scale.name] = variables[scale.name].worded(scale.condition(*pair))
    best = Rule(tuple(conditions.values()))
    best_rows = best.rows(variables)
    return RangeCheck(
        variables=names,
        every_value=all(len(scale.starts) == len(scale.values) for scale in scales),
        combinations=math.prod(math.comb(cuts, 2) for cuts in shape),
        as_large=large - 1,
        better=better,
        best=best,
        best_size=int(best_rows.sum()),
        best_level=level(study, best_rows),
        best_lift=lift(study, best_rows, ~case.rule.unknown(variables)),
        points=_points(case, table, size),
        best_point=case.point(best_rows),
    )


def _points(case: _Case, table: np.ndarray, size: int) -> np.ndarray:
    sizes, outcomes = _draw(table, generator(case.seed, "optimality"))
    large = np.flatnonzero(sizes >= size)[:MOST_POINTS]
    # Back from whole numbers to the outcome's own scale.
    (exposure, outcome), (own_outcome, own_exposure) = case.amounts, totals(case.study)
    unit = abs(own_outcome).sum() / max(abs(outcome).sum(), 1) * exposure.sum() / own_exposure.sum()
    sign = 1 if case.study.outcome.direction == "high" else -1
    levels = sign * unit * outcomes[large] / sizes[large]
    return np.column_stack([sizes[large] / exposure.sum(), levels])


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


def _scales(variables: Variables, conditions: list[Condition], whole: bool) -> list[_Scale]:
    """Group values as little as the limit allows, always cutting at the rule's own bounds.

    The longest scale comes last, where the census handles it in linear time.
    """
    columns = [variables[condition.variable] for condition in conditions]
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
        column = variables[condition.variable]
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
