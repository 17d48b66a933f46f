"""A look at every variable before the search: the MATRIX step of Loucoubar et al. (2011)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.config.screening import ScreenConfig
from relspace_cli.rules.sampling import MOST_ROWS, sampled
from relspace_cli.rules.screening.association import Association, associate
from relspace_cli.rules.screening.correlation import Correlation, correlate
from relspace_cli.rules.screening.descriptives import Description, describe_variable
from relspace_cli.rules.screening.univariate import (
    GroupingTest,
    grouped_table,
    pivot_positions,
    two_level_table,
)
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.lift import events_in, level, lift
from relspace_cli.study.study import Study

MOST_TESTED_ROWS = 200_000
_UNMODELLED = 100  # variables in one task


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str
    best_range: str | None
    size: int | None
    positives: int | None
    level: float | None  # the risk, rate or mean in the best range
    level_outside: float | None  # and in the other measured rows
    simple_lift: float | None
    p_chance: float
    p_adjusted: float
    pivots: list[float | str]  # the last value or level before each change in the outcome
    missing: int
    missing_events: int | None
    missing_level: float
    missing_lift: float
    missing_p_adjusted: float | None
    descriptives: list[Description]
    grouped: GroupingTest | None  # None if the variable is constant, or too weak to be modelled
    two_level: GroupingTest | None


@dataclass(frozen=True)
class Screening:
    variables: list[Variable]  # strongest first
    correlation: Correlation
    tested_rows: int  # of a large table, a sample
    correlated_rows: int


def screen(learning: Study, settings: ScreenConfig, seed: int, runner: Runner) -> Screening:
    tested = sampled(learning, MOST_TESTED_ROWS, seed)
    found = list(associate(tested, settings.permutations, seed, runner).values())
    modelled = min(settings.modelled, len(found))
    tasks = [range(i, i + 1) for i in range(modelled)]
    tasks += [range(len(found))[i:][:_UNMODELLED] for i in range(modelled, len(found), _UNMODELLED)]
    shared = (learning, tested, found, settings)
    batches = runner.map(_examine, shared, tasks, "Fitting models", forks=True)
    few = sampled(learning, MOST_ROWS, seed)
    columns = [few.variables[x.bins.column.name] for x in found]
    return Screening(
        variables=[variable for batch in batches for variable in batch],
        correlation=correlate(columns, settings.redundant_above),
        tested_rows=len(tested),
        correlated_rows=len(few),
    )


def _examine(
    shared: tuple[Study, Study, Sequence[Association], ScreenConfig], ranks: range
) -> list[Variable]:
    learning, tested, found, settings = shared
    return [
        _variable(found[rank], learning, tested if rank < settings.modelled else None, settings)
        for rank in ranks
    ]


def _variable(
    found: Association, learning: Study, modelled: Study | None, settings: ScreenConfig
) -> Variable:
    """Counts come from all the learning rows, and models from those that were tested."""
    bins, best = found.bins, found.best
    column = learning.variables[bins.column.name]
    lacking = column.missing
    inside = best.holds(column) if best else np.zeros(len(learning), dtype=bool)
    pivots = pivot_positions(found, settings.max_groups)
    grouped = two_level = None
    if modelled and len(bins) > 1:
        grouped = grouped_table(bins, pivots, modelled)
        two_level = two_level_table(found, grouped, modelled)
    last_values = [bins.highest[i - 1] if column.levels else bins.cut(i) for i in pivots]
    return Variable(
        name=column.name,
        kind=column.kind,
        best_range=str(best) if best else None,
        size=int(inside.sum()) if best else None,
        positives=events_in(learning, inside) if best else None,
        level=level(learning, inside) if best else None,
        level_outside=level(learning, ~inside & ~lacking) if best else None,
        simple_lift=lift(learning, inside, ~lacking) if best else None,
        p_chance=found.values.p,
        p_adjusted=found.values.p_adjusted,
        pivots=[column.text(x) if column.levels or column.dated else x for x in last_values],
        missing=int(lacking.sum()),
        missing_events=events_in(learning, lacking),
        missing_level=level(learning, lacking),
        missing_lift=lift(learning, lacking),
        missing_p_adjusted=found.missingness.p_adjusted if lacking.any() else None,
        descriptives=describe_variable(column, learning),
        grouped=grouped,
        two_level=two_level,
    )
