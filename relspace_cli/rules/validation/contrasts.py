"""A group of rows against the others: its effect, and the crude figures that go with it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from relspace_cli.stats.comparison import Comparison, Sample, compare
from relspace_cli.stats.effect import Effect
from relspace_cli.stats.groups import Group
from relspace_cli.study.columns import Column
from relspace_cli.study.effects import effect, measured, summarise
from relspace_cli.study.lift import lift
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study


@dataclass(frozen=True, eq=False)
class Membership:
    inside: np.ndarray
    unknown: np.ndarray  # only missing values keep these rows out
    measured: np.ndarray  # the effect rests on these

    @classmethod
    def of(cls, study: Study, *rules: Rule) -> Self:
        """Of any of the rules."""
        inside = np.any([rule.rows(study.variables) for rule in rules], axis=0)
        unknown = np.any([rule.unknown(study.variables) for rule in rules], axis=0) & ~inside
        return cls(inside, unknown, np.all([measured(study, rule) for rule in rules], axis=0))


@dataclass(frozen=True)
class Contrast:
    """Crude figures, against the rows that are known to be outside."""

    inside: Group
    outside: Group
    unknown: int
    lift: float
    effect: Effect | None
    comparison: Comparison | None  # None where `crude_note` gives a reason
    # Of all rows, as if the rule were applied: one that lacks a value is not flagged.
    flagged: float
    sensitivity: float
    specificity: float


def contrast(study: Study, membership: Membership, brief: bool) -> tuple[Effect, Contrast]:
    inside, known = membership.inside, ~membership.unknown
    found = effect(study, inside, membership.measured)
    crude = None
    if not brief:
        plain = _without_adjustment(study)
        same = plain is study and np.array_equal(known, membership.measured)
        crude = found if same else effect(plain, inside, known)
    comparison = None
    if not crude_note(study):
        sample = Sample(study.events, study.design.clusters, study.cohort.codes)
        comparison = compare(sample.take(known), inside[known], found)
    weights = np.ones(len(study)) if study.design.weights is None else study.design.weights
    events, spared = study.outcome.events_and_others()
    return found, Contrast(
        inside=summarise(study, inside),
        outside=summarise(study, known & ~inside),
        unknown=int(membership.unknown.sum()),
        lift=lift(study, inside, known),
        effect=crude,
        comparison=comparison,
        flagged=_share(weights, inside),
        sensitivity=_share(weights * events, inside),
        specificity=_share(weights * spared, ~inside),
    )


def crude_note(study: Study) -> str | None:
    """Why there are no figures of a 2 x 2 table."""
    if study.design.weights is not None:
        return "a table of counts would ignore the sampling weights"
    return study.outcome.why_no_table


def _without_adjustment(study: Study) -> Study:
    """Matching stays, since no comparison holds without it."""
    if not study.covariates and len(study.cohorts) < 2:
        return study
    everyone = Column("cohort", "nominal", np.zeros(len(study)), ("all",))
    return replace(study, covariates={}, design=replace(study.design, cohort=everyone))


def _share(amounts: np.ndarray, rows: np.ndarray) -> float:
    return float(amounts[rows].sum() / amounts.sum()) if amounts.any() else math.nan
