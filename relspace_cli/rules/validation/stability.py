"""Would other subjects have given the same rule?

The likelihood search is run again on bootstrap samples. The paper's has no penalty to keep it from
fitting itself to a subject drawn twice, so it gets random halves, which vary about as much.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.search.describing import describe
from relspace_cli.rules.search.hypercube import quick_search
from relspace_cli.rules.search.layout import Layout
from relspace_cli.rules.search.objective import FEASIBLE, Objective
from relspace_cli.rules.search.search import Search
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule, Variables
from relspace_cli.study.study import Study

RETURNED_OVERLAP = 0.5


@dataclass(frozen=True)
class Bound:
    """Where one end of a range lies in the resamples that use the variable."""

    end: str  # "min" or "max"
    value: float
    low: float  # the 5th percentile
    median: float
    high: float  # the 95th


@dataclass(frozen=True)
class ConditionStability:
    variable: str
    condition: str
    returns: float  # the share of resamples whose nearest rule uses the variable
    bounds: list[Bound]
    levels: dict[str, float]  # the share of those resamples that include each level


@dataclass(frozen=True)
class RuleStability:
    returns: float  # the share of resamples with a rule that overlaps this one by half or more
    median_overlap: float
    conditions: list[ConditionStability]


@dataclass(frozen=True)
class Stability:
    resamples: int
    variables: dict[str, float]  # the share of resamples in which any rule uses each variable
    rules: dict[str, RuleStability]


@dataclass(frozen=True, eq=False)
class Resampling:
    """Everything that a resample needs."""

    learning: Study
    layout: Layout
    objective: Objective
    settings: RulesConfig
    rules: Mapping[str, Rule]
    seed: int


def check_stability(job: Resampling, resamples: int, runner: Runner) -> Stability:
    """For the paper's objectives."""
    found = runner.map(_resample, job, range(resamples), "Resampling subjects")
    return stability(job.rules, job.learning.variables, found)


def stability(
    rules: Mapping[str, Rule], variables: Variables, found: Sequence[Sequence[Rule]]
) -> Stability:
    """From the rules that each resample found."""
    named = ({x.variable for rule in resample for x in rule.conditions} for resample in found)
    counts = Counter(name for names in named for name in sorted(names))
    masks = {
        rule: np.packbits(rule.rows(variables))
        for again in (rules.values(), *found)
        for rule in again
    }

    def nearest(rule: Rule, among: Sequence[Rule]) -> tuple[float, Rule]:
        """With their Jaccard overlap."""
        rows = masks[rule]
        overlaps = ((_count(rows & masks[x]) / max(_count(rows | masks[x]), 1), x) for x in among)
        return max([(0.0, Rule(())), *overlaps], key=lambda pair: pair[0])

    by_rule = {}
    for name, rule in rules.items():
        overlaps, alike = zip(*(nearest(rule, resample) for resample in found), strict=True)
        by_rule[name] = RuleStability(
            returns=float(np.mean(np.array(overlaps) >= RETURNED_OVERLAP)),
            median_overlap=float(np.median(overlaps)),
            conditions=[_movement(x, variables[x.variable], alike) for x in rule.conditions],
        )
    return Stability(len(found), {x: n / len(found) for x, n in counts.most_common()}, by_rule)


def _count(bits: np.ndarray) -> int:
    return int(np.bitwise_count(bits).sum())


def _resample(job: Resampling, number: int) -> list[Rule]:
    """Find as many rules as are being checked, each on the rows that the earlier ones leave."""
    events, variables = job.learning.events, job.learning.variables
    rng = generator(job.seed, "stability", number)
    among = job.learning.design.draw_clusters(0.5, rng)
    objective = replace(
        job.objective,
        prevalence=float(events[among].mean()),
        min_size=math.ceil(job.objective.min_size * among.mean()),
        min_subjects=math.ceil(job.objective.min_subjects / 2),
    )
    found: list[Rule] = []
    while len(found) < len(job.rules) and 0 < events[among].sum() < among.sum():
        search = Search(job.layout.grid(events, among), objective, int(rng.integers(2**32)))
        pool = quick_search(search)
        if pool.scores[0] <= FEASIBLE:
            break
        found.append(describe(pool.boxes[0], job.layout.axes, job.settings))
        among &= ~found[-1].rows(variables)
        objective = replace(objective, min_lift=1.0)  # the riskiest rows are gone
    return found


def _movement(condition: Condition, column: Column, nearest: Sequence[Rule]) -> ConditionStability:
    """An end that a resample leaves open counts as the variable's lowest or highest value."""
    again = [x for rule in nearest for x in rule.conditions if x.variable == column.name]
    bounds = []
    for end, extreme in (("min", np.nanmin), ("max", np.nanmax)):
        if again and getattr(condition, end) is not None:
            values = np.array([getattr(x, end) for x in again], dtype=float)
            values[np.isnan(values)] = extreme(column.values)
            spread = np.quantile(values, [0.05, 0.5, 0.95], method="nearest")
            bounds.append(Bound(end, getattr(condition, end), *spread))
    levels = Counter(level for x in again for level in x.levels)
    return ConditionStability(
        variable=column.name,
        condition=str(condition),
        returns=len(again) / len(nearest),
        bounds=bounds,
        levels={level: count / len(again) for level, count in levels.most_common()},
    )
