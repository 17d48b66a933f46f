"""A rule as a logistic model (Table 4 of the paper), and its effect adjusted for confounders."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from relspace_cli.stats import ALPHA
from relspace_cli.stats.logistic import MAX_TERMS, Predictor, Term, fit_logistic
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

KNOTS = (0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class Regression:
    method: str  # "GEE" when subjects repeat, else "logistic"
    rows: int
    unknown: int  # rows left out because they lack one of the rule's variables
    main_effects: list[Term]
    final: list[Term]
    eliminated: list[Term]  # the interactions, in order, as they stood when removed


@dataclass(frozen=True)
class Adjustment:
    confounders: list[str]
    rows: int
    unknown: int  # rows left out because they lack a confounder
    unadjusted: Term
    adjusted: Term


def regress(rule: Rule, rows: Study) -> Regression:
    """All two-way interactions go in. The weakest goes out until each left has p <= 0.05."""
    known = ~np.any(rule.undecided(rows.variables), axis=0)
    sample = rows.sample.take(known)
    main = list(zip(map(str, rule.conditions), rule.met(rows.variables)[:, known], strict=True))
    pairs = [(f"({a}) × ({b})", one & other) for (a, one), (b, other) in combinations(main, 2)]
    eliminated = []
    while True:
        model = fit_logistic([*main, *pairs], sample)
        interactions = model.terms[len(main) :]
        weakest = weakest_term(interactions)
        if weakest is None:
            break
        eliminated.append(interactions[weakest])
        del pairs[weakest]
    simple = fit_logistic(main, sample)
    return Regression(
        method="GEE" if sample.repeated else "logistic",
        rows=int(known.sum()),
        unknown=int((~known).sum()),
        main_effects=simple.every_term,
        final=model.every_term,
        eliminated=eliminated,
    )


def weakest_term(terms: Sequence[Term]) -> int | None:
    """The next to go in backward elimination: one that has no test, or the largest p over 0.05."""
    logs = [np.inf if term.log10_p is None else term.log10_p for term in terms]
    return int(np.argmax(logs)) if logs and max(logs) > np.log10(ALPHA) else None


def adjust(rule: Rule, rows: Study, confounders: Sequence[Column]) -> Adjustment:
    """The rule's odds ratio with and without the confounders, on the same rows."""
    known = ~np.any([column.missing for column in confounders], axis=0)
    sample = rows.sample.take(known)
    inside = ("the rule", rule.rows(rows.variables)[known])
    others = [term for column in confounders for term in _terms(column.take(known))]
    return Adjustment(
        confounders=[column.name for column in confounders],
        rows=int(known.sum()),
        unknown=int((~known).sum()),
        unadjusted=fit_logistic([inside], sample).terms[0],
        adjusted=fit_logistic([*others, inside], sample).terms[-1],
    )


def _terms(column: Column) -> list[Predictor]:
    """A term for each level, or a line through the percentiles that may bend at each fifth.

    A single straight line would leave a bent effect, such as age's, to be credited to the rule.
    """
    values, place, counts = np.unique(column.values, return_inverse=True, return_counts=True)
    if column.kind != "numeric" or len(values) <= len(KNOTS) + 2:
        return [(column.name, place == i) for i in range(1, min(len(values), MAX_TERMS + 1))]
    percentile = ((np.cumsum(counts) - counts / 2) / counts.sum()).round(2)[place]
    return [(column.name, np.maximum(percentile - knot, 0)) for knot in (0, *KNOTS)]
