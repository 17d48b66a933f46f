"""A look at every variable before the search: the MATRIX step of Loucoubar et al. (2011)."""

from dataclasses import dataclass

from relspace_cli.config.screening import ScreenConfig
from relspace_cli.rules.screening.association import Association, associate
from relspace_cli.rules.screening.correlation import Correlation, correlate
from relspace_cli.rules.screening.descriptives import Description, describe_variable
from relspace_cli.rules.screening.leaks import Leak, find_leaks
from relspace_cli.rules.screening.univariate import (
    Table,
    grouped_table,
    pivot_positions,
    two_level_table,
)
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.study import Study


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str
    best_range: str | None
    size: int | None
    positives: int | None
    simple_lift: float | None
    p_chance: float
    p_adjusted: float
    pivots: list[float | str]  # the last value or level before each change in risk
    missing: int
    missing_events: int
    missing_lift: float | None
    missing_p_adjusted: float | None
    descriptives: list[Description]
    leaks: list[Leak]
    grouped: Table | None  # None if the variable is constant
    two_level: Table | None


@dataclass(frozen=True)
class Screening:
    variables: list[Variable]  # strongest first
    correlation: Correlation


def screen(learning: Study, settings: ScreenConfig, seed: int, runner: Runner) -> Screening:
    found = list(associate(learning, settings.permutations, seed, runner).values())
    variables = runner.map(_examine, (learning, settings), found, "Fitting models")
    return Screening(variables, correlate([x.bins.column for x in found], settings.redundant_above))


def _examine(shared: tuple[Study, ScreenConfig], found: Association) -> Variable:
    rows, settings = shared
    bins, column, events = found.bins, found.bins.column, rows.events
    inside = found.best.holds(column) if found.best else None
    pivots = pivot_positions(found, rows.sample, settings.max_groups)
    lacking = events[column.missing]
    levels = column.levels
    grouped = grouped_table(bins, pivots, rows.sample) if len(bins) > 1 else None
    return Variable(
        name=column.name,
        kind=column.kind,
        best_range=str(found.best) if found.best else None,
        size=None if inside is None else int(inside.sum()),
        positives=None if inside is None else int(events[inside].sum()),
        simple_lift=None if inside is None else events[inside].mean() / events.mean(),
        p_chance=found.values.p,
        p_adjusted=found.values.p_adjusted,
        pivots=[levels[int(bins.highest[i - 1])] if levels else bins.cut(i) for i in pivots],
        missing=len(lacking),
        missing_events=int(lacking.sum()),
        missing_lift=lacking.mean() / events.mean() if len(lacking) else None,
        missing_p_adjusted=found.missingness.p_adjusted if len(lacking) else None,
        descriptives=describe_variable(column, rows),
        leaks=find_leaks(found, events),
        grouped=grouped,
        two_level=two_level_table(found, grouped, rows.sample) if grouped else None,
    )
