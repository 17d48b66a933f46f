"""Internal validation: rules judged on the rows that chose them, allowing for the whole search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.results.table import Document
from relspace_cli.rules.likelihood.chance import Null, shuffle_search
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.resampling import Refound, Sought, bootstrap, optimism
from relspace_cli.rules.likelihood.sequence import LATER_RULE
from relspace_cli.rules.likelihood.settings import first_objective
from relspace_cli.rules.risk import fit_rules, rule_terms
from relspace_cli.runtime.tasks import Interrupted, Runner
from relspace_cli.study.effects import measured
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

FEWEST_RESAMPLES = 20  # for the correction, whatever `validate.resamples` says of stability


@dataclass(frozen=True)
class Allowance:
    """What the search means for one rule's figures."""

    p_search: float
    p_conditions: list[float]
    optimism: float  # the share of its effect, on the additive scale


@dataclass(frozen=True, eq=False)
class SearchedRules:
    """Rules on the learning rows, each with the objective that the others leave for it."""

    first: Likelihood
    rules: Mapping[str, Rule]
    sought: list[Sought]

    @classmethod
    def of(
        cls, learning: Study, rules: Mapping[str, Rule], settings: RulesConfig, together: bool
    ) -> "SearchedRules":
        """Mined rules were chosen `together`. Written ones each stand alone."""
        first = first_objective(learning, settings)
        terms = [rule_terms(rule, learning.variables) for rule in rules.values()]
        sought = []
        for i, rule in enumerate(rules.values()):
            objective = first
            if together and len(terms) > 1:
                residuals = fit_rules(learning, terms[:i] + terms[i + 1 :]).residuals
                objective = Likelihood.of(first.space, first.limits, residuals)
            sought.append(Sought(objective, terms[i][0], measured(learning, rule)))
        return cls(first, rules, sought)

    def refound(self, resamples: int, seed: int, runner: Runner) -> list[list[Refound]]:
        return bootstrap(self.sought, resamples, seed, runner)

    def null(self, mined: Document | None, seed: int, runner: Runner) -> Null:
        """The shuffles of `mine-rules`, or new ones if it ran too few."""
        if mined and mined["null_scores"] and (null := Null(**mined["null_scores"])).can_test:
            return null
        null = shuffle_search(self.first, RulesConfig().permutations, seed, runner)
        if not null.complete:
            raise Interrupted
        return null

    def allowances(
        self, null: Null, refound: Sequence[Sequence[Refound]], known: Mapping[str, float]
    ) -> dict[str, Allowance]:
        """`known` holds the `p_search` of the rules that have one under these covariates."""
        allowances = {}
        for i, (name, rule) in enumerate(self.rules.items()):
            sought = self.sought[i]
            later = i > 0 and sought.objective is not self.first
            statistic = _statistic(sought.objective, rule, sought.inside, sought.compared)
            p = known.get(name) or null.p_rule(statistic - LATER_RULE * later) or 1.0
            allowances[name] = Allowance(
                p_search=p,
                p_conditions=_p_conditions(sought, rule, null) if len(rule.conditions) > 1 else [p],
                optimism=optimism(sought, self.first, [found[i] for found in refound]),
            )
        return allowances


def _statistic(objective: Likelihood, rule: Rule, inside: np.ndarray, among: np.ndarray) -> float:
    """The standardised score of the rule's conditions, which part `inside` from the rest."""
    priced = [objective.space.choices_of(condition) for condition in rule.conditions]
    if None in priced:  # the variable does not vary in these rows
        return -math.inf
    axes, choices = np.array(priced).T
    design_effect = np.average(objective.design_effects[axes.astype(int)], weights=choices)
    return float(objective.contrast(inside, among) / design_effect - choices.sum())


def _p_conditions(sought: Sought, rule: Rule, null: Null) -> list[float]:
    """Each condition within the others, against the best single condition of each shuffle."""
    met = rule.met(sought.objective.space.study.variables)
    found = []
    for i, condition in enumerate(rule.conditions):
        rest = np.delete(met, i, axis=0).all(axis=0) & sought.compared
        statistic = _statistic(sought.objective, Rule((condition,)), sought.inside, rest)
        found.append(null.p_condition(statistic) or 1.0)
    return found
