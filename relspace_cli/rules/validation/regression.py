"""A rule as a regression (Table 4 of the paper), and its effect beyond confounders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from relspace_cli.rules.terms import as_term, fit_terms, is_logistic, method_name
from relspace_cli.stats import ALPHA
from relspace_cli.stats.logistic import MAX_TERMS, Predictor, Term
from relspace_cli.study.columns import Column
from relspace_cli.study.effects import adjustable, effect, measured
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

KNOTS = (0.2, 0.4, 0.6, 0.8)
CHOSEN_HERE = "these rows chose the rule, so the estimate flatters it and has no interval or p"


@dataclass(frozen=True)
class Regression:
    method: str
    rows: int
    unknown: int  # rows left out because they lack one of the rule's variables, or a covariate
    main_effects: list[Term]
    final: list[Term]
    eliminated: list[Term]  # the interactions, in order, as they stood when removed

    def without_inference(self) -> "Regression":
        return replace(
            self,
            main_effects=list(map(_bare, self.main_effects)),
            final=list(map(_bare, self.final)),
            eliminated=list(map(_bare, self.eliminated)),
        )


@dataclass(frozen=True)
class ConfounderCheck:
    confounders: list[str]
    rows: int
    unknown: int  # rows left out because they lack a confounder or one of the rule's variables
    unadjusted: Term
    adjusted: Term

    def without_inference(self) -> "ConfounderCheck":
        return replace(self, unadjusted=_bare(self.unadjusted), adjusted=_bare(self.adjusted))


def _bare(term: Term) -> Term:
    """For the rows that chose the rule, where no interval or test holds."""
    estimates = {key: getattr(term, key) for key in ("estimate", "odds_ratio", "measure", "effect")}
    return Term(term.name, **estimates, note=term.note or CHOSEN_HERE)


def regress(rule: Rule, study: Study) -> Regression:
    """All two-way interactions go in. The weakest goes out until each left has p <= 0.05."""
    known = adjustable(study, measured(study, rule))
    main = list(zip(map(str, rule.conditions), rule.met(study.variables), strict=True))
    pairs = [(f"({a}) × ({b})", one & other) for (a, one), (b, other) in combinations(main, 2)]
    eliminated = []
    while pairs:
        interactions = fit_terms(study, [*main, *pairs], known, first=len(main)).terms
        weakest = weakest_term(interactions)
        if weakest is None:
            break
        eliminated.append(interactions[weakest])
        del pairs[weakest]
    simple = fit_terms(study, main, known).every_term
    return Regression(
        method=method_name(study),
        rows=int(known.sum()),
        unknown=int((~known).sum()),
        main_effects=simple,
        final=fit_terms(study, [*main, *pairs], known).every_term if pairs else simple,
        eliminated=eliminated,
    )


def weakest_term(terms: Sequence[Term]) -> int | None:
    """The next to go in backward elimination: one that has no test, or the largest p over 0.05."""
    logs = [np.inf if term.log10_p is None else term.log10_p for term in terms]
    return int(np.argmax(logs)) if logs and max(logs) > np.log10(ALPHA) else None


def adjust(rule: Rule, study: Study, confounders: Sequence[Column]) -> ConfounderCheck:
    """The rule's effect with and without the confounders, on the same rows."""
    known = adjustable(study, measured(study, rule))
    known = known & ~np.any([column.missing for column in confounders], axis=0)
    name, inside = "the rule", rule.rows(study.variables)
    if is_logistic(study):
        others = [term for column in confounders for term in _terms(column, known)]
        adjusted = fit_terms(study, [*others, (name, inside)], known).terms[-1]
    else:
        covariates = {**study.covariates, **{column.name: column for column in confounders}}
        adjusted = as_term(name, effect(replace(study, covariates=covariates), inside, known))
    return ConfounderCheck(
        confounders=[column.name for column in confounders],
        rows=int(known.sum()),
        unknown=int((~known).sum()),
        unadjusted=fit_terms(study, [(name, inside)], known).terms[0],
        adjusted=adjusted,
    )


def _terms(column: Column, known: np.ndarray) -> list[Predictor]:
    """A term for each level, or a linear spline in the percentile with knots at the quintiles.

    A single straight line would leave a curved effect, such as age's, to be credited to the rule.
    Whole percentiles keep the patterns of the logistic model few.
    """
    values, counts = np.unique(column.values[known], return_counts=True)
    if column.kind != "numeric" or len(values) <= len(KNOTS) + 2:
        return [(column.name, column.values == value) for value in values[1 : MAX_TERMS + 1]]
    percentiles = ((np.cumsum(counts) - counts / 2) / counts.sum()).round(2)
    percentile = np.interp(column.values, values, percentiles)
    return [(column.name, np.maximum(percentile - knot, 0)) for knot in (0, *KNOTS)]
