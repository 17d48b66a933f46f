"""Models with a yes/no term for each of several groups of rows, for every kind of outcome.

A yes/no outcome gets the paper's logistic regression. Other outcomes, and studies with weights or
covariates, get the model behind every reported effect, which is asked for one term at a time.
"""

import math
from collections.abc import Sequence

import numpy as np

from relspace_cli.stats.comparison import Sample
from relspace_cli.stats.effect import Effect
from relspace_cli.stats.logistic import MAX_TERMS, Predictor, RegressionFit, Term, fit_logistic
from relspace_cli.stats.small_samples import log10_tail
from relspace_cli.study.effects import effect
from relspace_cli.study.study import Study


def is_logistic(study: Study) -> bool:
    """Whether the study is plain enough, and leaves room for terms beside its cohorts."""
    plain = study.design.weights is None and not study.covariates
    return study.outcome.kind == "binary" and plain and len(study.cohorts) <= MAX_TERMS // 2


def method_name(study: Study) -> str:
    if not is_logistic(study):
        return study.outcome.regression
    return "GEE" if study.design.cluster_count < len(study) else "logistic"


def clustered_sample(study: Study) -> Sample:
    return Sample(study.events, study.design.clusters, study.cohort.codes)


def fit_terms(
    study: Study, predictors: Sequence[Predictor], among: np.ndarray, first: int = 0
) -> RegressionFit:
    """A model of all the predictors on the rows `among`. It gives the terms from `first` on."""
    if is_logistic(study):
        periods = None if study.design.periods is None else study.design.periods[among]
        known = [(name, values[among]) for name, values in predictors]
        model = fit_logistic(known, clustered_sample(study).take(among), periods)
        return RegressionFit(model.intercept, model.terms[first:], model.log10_p)
    terms = []
    for i, (name, inside) in list(enumerate(predictors))[first:]:
        others = [values for j, (_, values) in enumerate(predictors) if j != i]
        terms.append(as_term(name, effect(study, inside, among, others)))
    return RegressionFit(None, terms)


def as_term(name: str, found: Effect) -> Term:
    """With Wald's two-sided p."""
    if found.untestable:
        return Term(name, note=found.untestable)
    finite = math.isfinite(found.value)
    log10_p = None
    if finite:
        z = abs(found.value) / found.standard_error
        log10_p = math.log10(2) + log10_tail(z, found.degrees_of_freedom, "high")
    return Term(
        name=name,
        estimate=found.value,
        standard_error=found.standard_error,
        degrees_of_freedom=found.degrees_of_freedom,
        log10_p=log10_p,
        measure=found.measure,
        effect=found.estimate,
        effect_ci=found.ci,
        note=None if finite else "separation: one side has all the events",
    )
