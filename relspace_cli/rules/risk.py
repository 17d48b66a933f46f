"""The rules together as a small risk model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from relspace_cli.stats.working import LEAST_VARIANCE, Fit
from relspace_cli.study.columns import Column
from relspace_cli.study.covariates import Basis
from relspace_cli.study.lift import totals
from relspace_cli.study.outcomes.outcome import Link
from relspace_cli.study.rule import Rule, Variables
from relspace_cli.study.study import Study

RULE_TERMS = ("inside", "unknown", "incomplete")
_COHORT_REACH = 3.0  # on the log scale: a cohort with no event would otherwise get a risk of 0
_RECALIBRATION_STEPS = 20
_Transform = Callable[[np.ndarray], np.ndarray]
_LINKS: dict[Link, tuple[_Transform, _Transform]] = {  # each link, and its inverse
    "logit": (lambda risk: np.log(risk / (1 - risk)), lambda x: 1 / (1 + np.exp(-x))),
    "log": (np.log, np.exp),
    "identity": (np.asarray, np.asarray),
}


def rule_terms(rule: Rule, variables: Variables) -> np.ndarray:
    """[RULE_TERMS, row]: the row meets the rule; only missing values keep it out; or it is
    outside, but lacks one of the rule's variables.

    The last two leave the rule to be compared with rows that were measured as its own were.
    """
    met, undecided = rule.met(variables), rule.undecided(variables)
    inside, possible = met.all(axis=0), (met | undecided).all(axis=0)
    return np.array([inside, possible & ~inside, undecided.any(axis=0) & ~possible])


def fit_rules(study: Study, terms: list[np.ndarray]) -> Fit:
    """The working model of the strata, the covariates, and the `rule_terms` that any row has."""
    if not terms:
        return study.baseline
    stacked = np.vstack(terms)
    return study.outcome.fit(study.predictors.with_terms(stacked[stacked.any(axis=1)]))


def shrinkage_factor(score: float, penalty: float) -> float:
    """The share of a rule's coefficient that is expected to hold in new subjects.

    It is van Houwelingen and le Cessie's heuristic, (chi² - df) / chi², where chi² is the rule's
    likelihood ratio: its `score` before the `penalty`. The degrees of freedom are those that the
    search spent on it, which is half the penalty, as in Akaike's criterion.
    """
    chi2, degrees_of_freedom = score + penalty, penalty / 2
    return 1 - degrees_of_freedom / chi2 if chi2 > degrees_of_freedom else 0.0


def _recalibration(study: Study, fitted: np.ndarray, shrunk: np.ndarray) -> np.ndarray:
    """What to add to each stratum's intercept, for its mean prediction to stay as it was fitted.

    The arguments are linear predictors. Only a logit needs more than one step.
    """
    link, inverse = _LINKS[study.outcome.link]
    strata, exposure = study.design.strata, totals(study)[1] + LEAST_VARIANCE

    def linked_means(linear: np.ndarray) -> np.ndarray:
        return link(np.bincount(strata, exposure * inverse(linear)) / np.bincount(strata, exposure))

    target = linked_means(fitted)
    shifts = np.zeros(len(target))
    for _ in range(_RECALIBRATION_STEPS):
        shifts += target - linked_means(shrunk + shifts[strata])
    return shifts


@dataclass(frozen=True)
class CovariateTerm:
    """A covariate's part of the linear predictor, which averages 0 over the learning rows."""

    basis: Basis
    coefficients: list[float]


@dataclass(frozen=True)
class RiskModel:
    """The linear predictor is the sum of the intercept and of whatever applies to a row."""

    link: Link
    predicted: str  # "risk", "rate", "mean", or a ratio to somebody who meets no rule
    intercept: float
    rules: dict[str, dict[str, float]]  # by id, the coefficient of each of `RULE_TERMS`
    cohorts: dict[str, float]
    covariates: list[CovariateTerm]
    # By id, the factor that is already in the coefficient `inside`. Older models have none.
    shrinkage: dict[str, float] = field(default_factory=dict)

    @classmethod
    def fit(cls, study: Study, rules: Mapping[str, Rule], shrinkage: dict[str, float]) -> Self:
        """Fit all the terms, shrink the rules' coefficients, and estimate the intercepts again."""
        terms = [rule_terms(rule, study.variables) for rule in rules.values()]
        solution, weights = fit_rules(study, terms).solution, study.predictors.weights
        found = iter(solution.coefficients.tolist())
        covariates, average = [], 0.0
        for basis in study.bases:
            values = basis.terms(study.covariates[basis.variable])
            coefficients = np.array([next(found) for _ in values])
            mean = float(np.average(coefficients @ values, weights=weights))
            covariates.append(CovariateTerm(basis, (coefficients - mean).tolist()))
            average += mean
        by_rule = {
            name: {
                key: next(found) if rows.any() else 0.0
                for key, rows in zip(RULE_TERMS, own, strict=True)
            }
            for name, own in zip(rules, terms, strict=True)
        }
        shrunk = solution.linear
        for (name, own), (inside, _, _) in zip(by_rule.items(), terms, strict=True):
            shrunk = shrunk - (1 - shrinkage[name]) * own["inside"] * inside
            own["inside"] *= shrinkage[name]
        outcome = study.outcome
        if outcome.predicts_ratio:
            return cls(outcome.link, outcome.predicted, 0.0, by_rule, {}, covariates, shrinkage)
        intercepts = solution.intercepts + average + _recalibration(study, solution.linear, shrunk)
        if outcome.link != "identity":
            typical = np.median(intercepts[study.design.strata])
            intercepts = intercepts.clip(typical - _COHORT_REACH, typical + _COHORT_REACH)
        intercept = float(np.average(intercepts[study.design.strata], weights=weights))
        cohorts = dict(zip(study.cohorts, (intercepts - intercept).tolist(), strict=True))
        if len(cohorts) == 1:
            cohorts = {}
        return cls(
            outcome.link, outcome.predicted, intercept, by_rule, cohorts, covariates, shrinkage
        )

    def predict(
        self, rules: Mapping[str, Rule], columns: Variables, rows: int, cohort: Column | None = None
    ) -> np.ndarray:
        """`columns` holds the variables of all the model's rules, and any of its covariates.

        An absent covariate, and a cohort that is absent or new, count as average.
        """
        linear = np.full(rows, self.intercept)
        for name, coefficients in self.rules.items():
            linear += [coefficients[key] for key in RULE_TERMS] @ rule_terms(rules[name], columns)
        for adjustment in self.covariates:
            if column := columns.get(adjustment.basis.variable):
                linear += adjustment.coefficients @ adjustment.basis.terms(column)
        if cohort and self.cohorts:
            known = cohort.on_levels(list(self.cohorts))
            offsets = [self.cohorts.get(level, 0.0) for level in known.levels]
            linear += np.array([*offsets, 0.0])[known.codes]
        _, inverse = _LINKS[self.link]
        return inverse(linear)
