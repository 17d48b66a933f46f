"""The range of one of a rule's variables that would suit each cohort."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.rules.bins import BinRange, Bins, all_runs, run_totals
from relspace_cli.rules.search.objective import z_score
from relspace_cli.rules.validation.contrasts import crude_note
from relspace_cli.stats.comparison import compare
from relspace_cli.study.lift import lift
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

REFIT_BINS = 500


@dataclass(frozen=True)
class Refit:
    """These rows chose the range, so its figures flatter it, and it has no interval or p."""

    condition: str
    size: int
    positives: int
    subjects: int
    lift: float
    odds_ratio: float
    original_size: int
    original_lift: float
    exploratory: bool = True


def refit(rule: Rule, variable: str, rows: Study) -> Refit | None:
    """The range of one variable with the highest z, at no loss of size, the other conditions
    being fixed. None if the rule does not use the variable, or these rows cannot say."""
    if crude_note(rows):
        return None
    others = np.array([condition.variable != variable for condition in rule.conditions])
    met = rule.met(rows.variables)
    rest, original = np.all(met[others], axis=0), np.all(met, axis=0)
    if others.all() or not original.any() or rows.events.all() or not rows.events.any():
        return None
    column, events = rows.variables[variable], rows.events[rest]
    bins = Bins.of(column.take(rest), events, REFIT_BINS)
    runs = all_runs(len(bins), column.kind == "nominal")
    sizes, positives = (run_totals(bins.totals(weights), runs) for weights in (None, events))
    large = np.flatnonzero(sizes >= original.sum())
    if not len(large):
        return None
    prevalence = rows.events.mean()
    best = large[z_score(positives[large], sizes[large], prevalence).argmax()]
    span = BinRange(bins, runs[0][best], runs[1][best])
    found = compare(rows.sample, rest & span.holds(column))
    return Refit(
        condition=str(span),
        size=found.size,
        positives=found.positives,
        subjects=found.subjects,
        lift=found.lift,
        odds_ratio=found.odds_ratio,
        original_size=int(original.sum()),
        original_lift=lift(rows, original),
    )
