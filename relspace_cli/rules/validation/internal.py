"""Internal validation: rules judged on the rows that chose them, allowing for the whole search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.config.schema import Config
from relspace_cli.results.table import Document
from relspace_cli.rules.likelihood.chance import FEWEST_SHUFFLES, Null, shuffle_search
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.resampling import (
    Refound,
    Sought,
    bootstrap,
    cross_validated,
    optimism,
)
from relspace_cli.rules.likelihood.sequence import LATER_RULE
from relspace_cli.rules.likelihood.settings import first_objective
from relspace_cli.rules.risk import fit_rules, rule_terms
from relspace_cli.rules.sampling import capped
from relspace_cli.rules.split import Split
from relspace_cli.rules.validation.stability import Stability, stability
from relspace_cli.runtime.tasks import Interrupted, Runner
from relspace_cli.study.effects import measured
from relspace_cli.study.rule import Rule
from relspace_cli.study.split import Part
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

    def null(self, mined: Document | None, permutations: int, seed: int, runner: Runner) -> Null:
        """The shuffles of `mine-rules`, or new ones if it ran too few."""
        if mined and mined["null_scores"] and (null := Null(**mined["null_scores"])).can_test:
            return null
        null = shuffle_search(self.first, permutations, seed, runner)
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


@dataclass(frozen=True)
class SearchChecks:
    """What running the likelihood search again shows of some rules."""

    allowances: dict[str, Allowance] = field(default_factory=dict)  # under `resampling`
    shuffles: int = 0
    resamples: int = 0
    stability: Stability | None = None
    cross_validated: np.ndarray | None = None  # the risk model's prediction of each learning row


def check_search(
    rules: Mapping[str, Rule],
    split: Split,
    adjusted: Study,
    config: Config,
    mined: Document | None,
    runner: Runner,
) -> SearchChecks:
    """`adjusted` is the split's study with the confounders. Written rules that were not
    prespecified may have come from a look at these rows, so they count as searched for."""
    settings = RulesConfig.model_validate(mined["config"]["rules"]) if mined else config.rules
    resampled, resamples = split.method == "resampling", config.validation.resamples
    if not rules or settings.objective != "likelihood" or split.method == "prespecified":
        return SearchChecks()
    if not resampled and not resamples:
        return SearchChecks()

    learning = adjusted.take(split.parts == Part.learning)
    if not resampled:  # stability alone needs no more rows than these
        learning, settings = capped(learning, settings, config.seed)
    searched = SearchedRules.of(learning, rules, settings, together=mined is not None)
    count = max(resamples, FEWEST_RESAMPLES) if resampled else resamples
    refound = bootstrap(searched.sought, count, config.seed, runner)
    found = [[x.rule for x in resample if x.rule] for resample in refound[:resamples]]
    stable = stability(rules, learning.variables, found) if resamples else None
    if not resampled:
        return SearchChecks(resamples=count, stability=stable)

    permutations = (
        settings.permutations
        if settings.permutations >= FEWEST_SHUFFLES
        else RulesConfig().permutations
    )
    null = searched.null(mined, permutations, config.seed, runner)
    known, predictions = {}, None
    if mined:
        if (
            mined["null_scores"] == asdict(null)
            and adjusted.covariates.keys() == split.study.covariates.keys()
        ):
            known = {entry["id"]: entry["p_search"] for entry in mined["rules"]}
        predictions = cross_validated(
            split.part(Part.learning), settings, null, config.seed, runner
        )
    allowances = searched.allowances(null, refound, known)
    return SearchChecks(allowances, len(null.rules), count, stable, predictions)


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
        within = replace(
            sought.objective, design_effects=sought.objective.design_effects_within(rest)
        )
        statistic = _statistic(within, Rule((condition,)), sought.inside, rest)
        found.append(null.p_condition(statistic) or 1.0)
    return found
