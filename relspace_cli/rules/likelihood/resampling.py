"""The search again, on bootstrap samples and on folds of the subjects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.errors import UserError
from relspace_cli.rules.likelihood.chance import Null
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.search import QUICK, best_box
from relspace_cli.rules.likelihood.sequence import RuleSearch
from relspace_cli.rules.likelihood.settings import first_objective
from relspace_cli.rules.risk import RiskModel
from relspace_cli.rules.search.describing import literal
from relspace_cli.rules.search.kernels.grid import AXIS
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.design import renumbered
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Sought:
    """A rule, and the objective under which it is the best: that given the other rules."""

    objective: Likelihood
    inside: np.ndarray
    compared: np.ndarray

    @cached_property
    def effect(self) -> float:
        return _effect(self.objective, self.inside, self.compared)


@dataclass(frozen=True)
class Refound:
    """What one bootstrap sample's search found in place of a rule."""

    rule: Rule | None  # None if nothing paid
    apparent: float = np.nan  # its effect in that sample
    optimism: float = np.nan  # and how much less that is in the study itself


def bootstrap(
    sought: Sequence[Sought], resamples: int, seed: int, runner: Runner
) -> list[list[Refound]]:
    """[resample, rule]. Whole clusters are drawn."""
    return runner.map(_refind, (sought, seed), range(resamples), "Resampling subjects", forks=True)


def optimism(sought: Sought, first: Likelihood, refound: Sequence[Refound]) -> float:
    """The share of a rule's effect that is owed to its having been chosen (Harrell's bootstrap).

    The searches find rules of other sizes, so what carries over is the share by which their
    effects shrink. It applies to what the rule adds to the others, for which it was chosen.
    """
    pairs = np.array([(x.apparent, x.optimism) for x in refound if x.rule]).reshape(-1, 2)
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    added, whole = sought.effect, _effect(first, sought.inside, sought.compared)
    if not (len(pairs) and whole > 0):
        return 0.0
    apparent, lost = pairs.mean(axis=0)
    return float(np.clip(lost / apparent * added / whole, 0, 1))


def _refind(shared: tuple[Sequence[Sought], int], number: int) -> list[Refound]:
    sought, seed = shared
    space = sought[0].objective.space
    clusters = renumbered(space.study.design.clusters)
    count = clusters.max() + 1
    drawn = generator(seed, "bootstrap", number).integers(count, size=count)
    copies = np.bincount(drawn, minlength=count)[clusters]
    weights, refound = copies.astype(float), []
    for each in sought:
        study = each.objective
        found = best_box(replace(study, copies=copies), QUICK)
        if found.score <= 0:
            refound.append(Refound(None))
            continue
        rows = space.inside(found.box), space.compared(found.box)
        apparent = _effect(study, *(x * weights for x in rows))
        # The rule itself differs between sample and study by chance alone, and in step with any
        # rule like it. Taking that off removes most of the noise.
        chance = _effect(study, each.inside * weights, each.compared * weights) - each.effect
        rule = Rule(tuple(literal(space.axes[slot[AXIS]], slot) for slot in found.box))
        refound.append(Refound(rule, apparent, apparent - _effect(study, *rows) - chance))
    return refound


def _effect(objective: Likelihood, inside: np.ndarray, compared: np.ndarray) -> float:
    """Of some rows against the rest of those compared, on the working model's scale.

    Both give the number of times that each row counts.
    """
    residuals, skew = objective.residuals, objective.residuals.skew
    sides = np.array([inside, compared], dtype=float)
    sides[1] -= sides[0]
    excess, variance = sides @ residuals.excess, sides @ residuals.variance
    if variance.min() <= 0:
        return np.nan
    # Half an event more on each side keeps the logarithm finite.
    levels = excess / (variance + skew**2 / 2)
    if abs(skew) > 1e-3:
        levels = np.log(np.maximum(1 + skew * levels, 0.02)) / skew
    return float(levels[0] - levels[1])


def cross_validated(
    learning: Study, settings: RulesConfig, null: Null, seed: int, runner: Runner
) -> np.ndarray:
    """Each row's prediction from rules and a risk model that were learned without its cluster."""
    design = learning.design
    clusters = renumbered(design.clusters)
    # Dealing the clusters out in order of their outcome gives each fold the same mean, which
    # would otherwise rank the rows of a low fold above those of a high one.
    outcome = np.bincount(clusters, learning.baseline.residuals.excess).round(6)
    order = np.lexsort((generator(seed, "folds").random(len(outcome)), outcome))
    folds = (np.argsort(order) % FOLDS)[clusters]
    shared = (learning, settings, null, folds)
    predictions = np.full(len(learning), np.nan)
    for fold, found in enumerate(
        runner.map(_fold, shared, range(FOLDS), "Cross-validating", forks=True)
    ):
        predictions[folds == fold] = found
    return predictions


def _fold(shared: tuple[Study, RulesConfig, Null, np.ndarray], fold: int) -> np.ndarray | float:
    learning, settings, null, folds = shared
    training, test = learning.take(folds != fold), learning.take(folds == fold)
    try:
        search = RuleSearch(first_objective(training, settings), settings, QUICK)
    except UserError:  # the limits leave no room in so few rows
        return np.nan
    members = {str(i): member for i, member in enumerate(search.forward([], null))}
    rules = {name: member.rule for name, member in members.items()}
    model = RiskModel.fit(training, rules, {name: x.shrinkage for name, x in members.items()})
    return model.predict(rules, {**test.variables, **test.covariates}, len(test), test.cohort)
