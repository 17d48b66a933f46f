"""Classical model selection among yes/no risk factors (Table 9 of the paper)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.rules.bins import BinRange
from relspace_cli.rules.screening.association import associate
from relspace_cli.rules.screening.correlation import correlate
from relspace_cli.rules.terms import clustered_sample
from relspace_cli.rules.validation.regression import weakest_term
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.stats.comparison import Sample
from relspace_cli.stats.contingency import Z_95
from relspace_cli.stats.logistic import Patterns, Predictor, fit_logistic
from relspace_cli.stats.working import Residuals
from relspace_cli.study.rule import Variables
from relspace_cli.study.study import Study

MOST_FACTORS, ENTRY_P, REDUNDANT_ABOVE, PERMUTATIONS = 10, 0.10, 0.8, 29


@dataclass(frozen=True)
class Factor:
    """A variable's best range, or its other values if a model finds those better."""

    span: BinRange
    reversed: bool = False

    def __str__(self) -> str:
        return f"not ({self.span})" if self.reversed else str(self.span)

    def rows(self, variables: Variables) -> np.ndarray:
        column = variables[self.span.variable]
        return (self.span.holds(column) != self.reversed) & ~column.missing

    def met(self, variables: Variables) -> np.ndarray:
        """[1, row], like `undecided`, as a rule of one condition gives them."""
        return self.rows(variables)[None]

    def undecided(self, variables: Variables) -> np.ndarray:
        return variables[self.span.variable].missing[None]


@dataclass(frozen=True)
class Selected:
    method: str  # "best subset", "forward" or "backward"
    factors: list[Factor]  # for "forward", in order of entry
    aic: float | None = None


def risk_factors(learning: Study, seed: int, runner: Runner) -> list[Factor]:
    """The strongest variables with p <= 0.10, and only the first of any redundant group."""
    found = associate(learning, PERMUTATIONS, seed, runner, missingness=False).values()
    spans = [x.best for x in found if x.best and x.values.p <= ENTRY_P][: 10 * MOST_FACTORS]
    groups = correlate([span.bins.column for span in spans], REDUNDANT_ABOVE).groups
    redundant = {name for group in groups for name in group[1:]}
    return [Factor(span) for span in spans if span.variable not in redundant][:MOST_FACTORS]


def forward_steps(factors: Sequence[Factor], learning: Study) -> list[Selected]:
    """Each step of forward selection by score tests, in the working model of any outcome."""
    variables, rest, steps = learning.variables, list(factors), []
    chosen: list[Factor] = []
    predictors, residuals = learning.predictors, learning.baseline.residuals
    while rest:
        scores = [_score_z(factor, residuals, learning) for factor in rest]
        best = int(np.argmax(np.abs(scores)))
        if abs(scores[best]) < Z_95:
            break
        factor = replace(rest.pop(best), reversed=scores[best] < 0)
        chosen = [*chosen, factor]
        steps.append(Selected("forward", chosen))
        terms = np.vstack([factor.rows(variables), factor.undecided(variables)])
        predictors = predictors.with_terms(terms[terms.any(axis=1)])
        residuals = learning.outcome.fit(predictors).residuals
    return steps


def _score_z(factor: Factor, residuals: Residuals, learning: Study) -> float:
    """Among the measured rows of each stratum, and allowing for the design."""
    strata, dependence = learning.design.strata, learning.design.dependence
    inside, measured = factor.rows(learning.variables), ~factor.undecided(learning.variables)[0]
    variance = residuals.variance * measured
    shares = np.bincount(strata, variance * inside) / np.bincount(strata, variance).clip(min=1e-12)
    centred = (inside - shares[strata]) * measured
    design_effect = 1 + dependence.loadings(inside, variance) @ dependence.covariances(residuals)
    spread = max(design_effect * (variance @ centred**2), 1e-12)
    return round(float(centred @ residuals.excess / np.sqrt(spread)), 9)


def logistic_models(factors: Sequence[Factor], learning: Study) -> list[Selected]:
    """The lowest AIC for each number of factors, then forward and backward selection."""
    if not factors:
        return []
    predictors = [(str(factor), factor.rows(learning.variables)) for factor in factors]
    sample = clustered_sample(learning)
    patterns = Patterns([rows for _, rows in predictors], sample)

    def selected(method: str, chosen: list[int]) -> Selected:
        estimates, deviance = _fit(patterns, chosen)
        signs = zip(chosen, estimates[patterns.baseline :], strict=True)
        risks = [replace(factors[i], reversed=bool(estimate < 0)) for i, estimate in signs]
        return Selected(method, risks, deviance + 2 * len(estimates))

    choices = [("best subset", subset) for subset in best_subsets(patterns)]
    choices.append(("forward", _forward(predictors, sample)))
    choices.append(("backward", _backward(predictors, sample)))
    return [selected(method, chosen) for method, chosen in choices if chosen]


def _fit(patterns: Patterns, chosen: Sequence[int]) -> tuple[np.ndarray, float]:
    return patterns.fit([*range(patterns.baseline), *(patterns.baseline + i for i in chosen)])


def best_subsets(patterns: Patterns) -> list[list[int]]:
    """The predictors with the least deviance, for each number of them from 1.

    Dropping a predictor never lowers the deviance, so most subsets need no fit (Furnival and
    Wilson 1974). Fewest are needed when the strongest predictors come first.
    """
    count = patterns.design.shape[1] - patterns.baseline
    least = np.full(count + 1, np.inf)
    best: dict[int, list[int]] = {}

    def visit(chosen: list[int], fixed: int) -> None:
        """Try this subset, then those within it that keep its first `fixed` members."""
        deviance = _fit(patterns, chosen)[1]
        if deviance < least[len(chosen)]:
            least[len(chosen)], best[len(chosen)] = deviance, chosen
        for i in reversed(range(fixed, len(chosen))):
            if deviance < least[max(i, 1) : len(chosen)].max(initial=-np.inf):
                visit(chosen[:i] + chosen[i + 1 :], i)

    visit(list(range(count)), 0)
    return [best[size] for size in sorted(best)]


def _forward(predictors: Sequence[Predictor], sample: Sample) -> list[int]:
    chosen: list[int] = []
    while rest := [i for i in range(len(predictors)) if i not in chosen]:
        models = (fit_logistic([predictors[j] for j in (*chosen, i)], sample) for i in rest)
        logs = [model.terms[-1].log10_p or 0.0 for model in models]
        if min(logs) > np.log10(ALPHA):
            break
        chosen.append(rest[np.argmin(logs)])
    return chosen


def _backward(predictors: Sequence[Predictor], sample: Sample) -> list[int]:
    chosen = list(range(len(predictors)))
    while chosen:
        weakest = weakest_term(fit_logistic([predictors[i] for i in chosen], sample).terms)
        if weakest is None:
            break
        del chosen[weakest]
    return chosen
