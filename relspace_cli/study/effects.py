"""The effect of being in a group of a study's rows, and the summary of such a group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from relspace_cli.stats.effect import Effect, Untestable
from relspace_cli.stats.groups import Group
from relspace_cli.stats.models import EffectModel
from relspace_cli.stats.patterns import Terms, distinct
from relspace_cli.stats.sides import Sides
from relspace_cli.stats.variance import Structure, count
from relspace_cli.study.columns import Column
from relspace_cli.study.covariates import Basis
from relspace_cli.study.design import Design
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

MOST_VALUES = 2000  # a covariate with more is taken at the means of GROUPS quantile groups
GROUPS = 500


def effect(
    study: Study,
    inside: np.ndarray,
    among: np.ndarray | None = None,
    beyond: Sequence[np.ndarray] = (),
) -> Effect:
    """Within cohorts or matched sets, and adjusted for the covariates and the terms in `beyond`.

    Rows that lack a covariate are left out. A term that marked them would leave their confounding
    in place, to be credited to the group.
    """
    rows = adjustable(study, among)
    try:
        return _model(study, inside, rows, beyond).effect(study.outcome.direction)
    except Untestable as reason:
        return Effect(study.outcome.measure, int(rows.sum()), untestable=str(reason))


def rule_effect(study: Study, rule: Rule) -> Effect:
    return effect(study, rule.rows(study.variables), measured(study, rule))


def measured(study: Study, rule: Rule) -> np.ndarray:
    """The rows that have every value that a rule asks about.

    Only these are compared with it. Otherwise being tested could itself be the finding.
    """
    return ~np.any(rule.undecided(study.variables), axis=0)


def adjustable(study: Study, among: np.ndarray | None = None) -> np.ndarray:
    """The rows in use that have every covariate."""
    rows = study.used if among is None else study.used & among
    for column in study.covariates.values():
        rows = rows & ~column.missing
    return rows


def summarise(study: Study, rows: np.ndarray) -> Group:
    outcome = study.outcome.take(rows)
    group = Group(
        rows=int(rows.sum()),
        subjects=count(study.subjects[rows]),
        events=int(outcome.values.sum()) if outcome.has_events else None,
        time=None if outcome.time is None else float(outcome.time.sum()),
    )
    if not group.rows:
        return group
    level, ci = outcome.level(structure(study.design).take(rows))
    return replace(group, level=level, ci=ci)


def structure(design: Design) -> Structure:
    """Clusters that only restate the subjects or the matched sets add nothing to those."""
    plainest = design.subjects if design.matched is None else design.matched
    return Structure(
        strata=design.strata,
        subjects=design.subjects,
        weights=np.ones(len(design.subjects)) if design.weights is None else design.weights,
        clusters=None if np.array_equal(design.clusters, plainest) else design.clusters,
        periods=design.periods,
    )


def _model(
    study: Study, inside: np.ndarray, rows: np.ndarray, beyond: Sequence[np.ndarray]
) -> EffectModel:
    if not inside[rows].any():
        complete = " with every value" if inside.any() else ""
        raise Untestable(f"no row{complete} meets it")
    terms = Terms.none(int(rows.sum()))
    for column in study.covariates.values():
        terms = terms.joined(*_covariate_terms(column.take(rows)))
    for term in beyond:
        values, codes = np.unique(term[rows].astype(float), return_inverse=True)
        terms = terms.joined(codes, values[:, None] / (np.ptp(values) or 1))
    sides = Sides.of(inside[rows], structure(study.design).take(rows), terms)
    return study.outcome.take(rows).model(sides)


def _covariate_terms(column: Column) -> Terms:
    column = replace(column, values=column.quantity, dated=False)
    values, codes, counts = np.unique(column.values, return_inverse=True, return_counts=True)
    if column.kind == "numeric" and len(values) > MOST_VALUES:
        _, group = distinct((np.cumsum(counts) - counts) * GROUPS // len(codes))
        values = np.bincount(group, values * counts) / np.bincount(group, counts)
        codes = group[codes]
    # The baseline stands for the first term, and the last is for missing values.
    return Terms(codes, Basis.of(column).terms(replace(column, values=values))[1:-1].T)
