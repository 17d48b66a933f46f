"""All the evidence about rules that have been tested. None of it changes a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from relspace_cli.config.schema import Config
from relspace_cli.config.validation import ValidateConfig
from relspace_cli.errors import UserError
from relspace_cli.rules.mining.paper import prepare
from relspace_cli.rules.objectives import searched_as_the_paper
from relspace_cli.rules.sampling import capped
from relspace_cli.rules.validation.cards import Card, Distribution, distribution, rule_card
from relspace_cli.rules.validation.contrasts import crude_note
from relspace_cli.rules.validation.correcting import corrected_rule
from relspace_cli.rules.validation.internal import SearchChecks
from relspace_cli.rules.validation.optimality import Optimality, check_optimality
from relspace_cli.rules.validation.regression import ConfounderCheck, Regression, adjust, regress
from relspace_cli.rules.validation.replication import Refit, refit
from relspace_cli.rules.validation.rivals import Rivals, find_rivals
from relspace_cli.rules.validation.stability import Resampling, Stability, check_stability
from relspace_cli.rules.validation.verdicts import Method, TestedRule, validate
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.heterogeneity import Heterogeneity
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule, variables_of
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study

_UNSEEN = (Part.validation, Part.replication)


@dataclass(frozen=True, eq=False)
class SplitStudy:
    """A whole study. The other fields have a value for each of its rows."""

    study: Study
    parts: np.ndarray
    within: np.ndarray | None
    confounders: Sequence[Column]

    @cached_property
    def adjusted(self) -> Study:
        """With the confounders among its covariates. Effects stay within cohorts as it is."""
        study = self.study
        added = {x.name: x for x in self.confounders if x is not study.cohort}
        return replace(study, covariates=dict(sorted({**study.covariates, **added}.items())))


@dataclass(frozen=True)
class Place:
    """A rule on the tested rows of one cohort, or on the whole part that bears the evidence."""

    cohort: str | None
    filtered: bool
    card: Card
    refit: Refit | None


@dataclass(frozen=True)
class RuleEvidence:
    places: list[Place]  # the whole part comes first
    distributions: list[Distribution]
    heterogeneity: Heterogeneity
    within: TestedRule | None  # the tests again, inside the filter
    within_heterogeneity: Heterogeneity | None
    regression: Regression | None
    adjustment: ConfounderCheck | None


@dataclass
class Evidence:
    part: str | None = None  # the rows of cards, models and rivals: unseen ones, if there are any
    detailed: list[str] = field(default_factory=list)
    rules: dict[str, RuleEvidence] = field(default_factory=dict)
    rivals: Rivals | None = None
    stability: Stability | None = None
    optimality: dict[str, Optimality] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was left out or capped, and why


def gather_evidence(
    tested: Sequence[TestedRule],
    population: SplitStudy,
    checks: SearchChecks,
    config: Config,
    runner: Runner,
) -> Evidence:
    evidence, rules = Evidence(stability=checks.stability), {x.id: x.rule for x in tested}
    _add_optimality(evidence, rules, population, config, runner)
    verdict = (tested[0].validation or tested[0].replication) if tested else None
    if verdict is None:
        return evidence
    part = next((x for x in _UNSEEN if (population.parts == x).any()), Part.learning)
    evidence.part, evidence.detailed = part.name, list(rules)[: config.validation.detailed]
    filtered = _within_filter(tested, population, verdict.method, checks)
    shared = (_narrowed(population, rules), part, verdict.method, config.validation)
    tasks = [(x, y, x.id in evidence.detailed) for x, y in zip(tested, filtered, strict=True)]
    evidence.rules = dict(zip(rules, runner.map(_of_rule, shared, tasks), strict=True))
    if config.validation.refit and (reason := crude_note(population.study)):
        evidence.notes.append(f"No refit, which goes by the paper's z: {reason}.")
    if evidence.detailed:
        detailed = {name: rules[name] for name in evidence.detailed}
        _search_again(evidence, detailed, population, config, runner)
    return evidence


def _narrowed(population: SplitStudy, rules: Mapping[str, Rule]) -> SplitStudy:
    return replace(population, study=population.study.narrowed(variables_of(rules.values())))


def _of_rule(
    shared: tuple[SplitStudy, Part, Method, ValidateConfig],
    task: tuple[TestedRule, TestedRule | None, bool],
) -> RuleEvidence:
    (population, part, method, settings), (tested, within, detailed) = shared, task
    rule, bearing = tested.rule, population.parts == part
    rows = population.study.take(bearing)
    confounders = [column.take(bearing) for column in population.confounders]
    regression = regress(rule, rows) if detailed and settings.regression else None
    adjustment = adjust(rule, rows, confounders) if confounders else None
    if part == Part.learning:
        regression = regression.without_inference() if regression else None
        adjustment = adjustment.without_inference() if adjustment else None
    return RuleEvidence(
        places=_places(rule, population, bearing, method, settings.refit),
        distributions=[distribution(x, rows.variables[x.variable]) for x in rule.conditions],
        heterogeneity=tested.heterogeneity,
        within=within,
        within_heterogeneity=within.heterogeneity if within else None,
        regression=regression,
        adjustment=adjustment,
    )


def _places(
    rule: Rule, population: SplitStudy, bearing: np.ndarray, method: Method, refitted: str | None
) -> list[Place]:
    study, places = population.study, []
    tested = np.isin(population.parts, _UNSEEN)
    if method == "resampling":
        tested |= population.parts == Part.learning
    scopes: dict[str | None, np.ndarray] = {None: bearing}
    if len(study.cohort.levels) > 1:
        scopes |= {name: rows & tested for name, rows in study.cohorts.items()}
    filters = (
        {False: tested} if population.within is None else {False: tested, True: population.within}
    )
    for filtered, passing in filters.items():
        for cohort, scope in scopes.items():
            if (scope & passing).any():
                rows = study.take(scope & passing)
                again = refit(rule, refitted, rows) if refitted else None
                places.append(Place(cohort, filtered, rule_card(rule, rows), again))
    return places


def _within_filter(
    tested: Sequence[TestedRule], population: SplitStudy, method: Method, checks: SearchChecks
) -> Sequence[TestedRule | None]:
    """On rows that chose the rules, these tests allow for the search as the main ones do."""
    if population.within is None:
        return [None] * len(tested)
    parts = np.where(population.within, population.parts, Part.unused)
    again = validate({x.id: x.rule for x in tested}, population.adjusted, parts, method)
    if method != "resampling":
        return again
    return [corrected_rule(x, checks.allowances[x.id]) if x.validation else x for x in again]


def _search_again(
    evidence: Evidence,
    rules: Mapping[str, Rule],
    population: SplitStudy,
    config: Config,
    runner: Runner,
) -> None:
    """Add the rivals, and the stability of the paper's search. Both need the learning rows."""
    resamples = 0 if config.rules.objective == "likelihood" else config.validation.resamples
    if resamples and not searched_as_the_paper(population.study, config.rules):
        evidence.notes.append("No stability: under z it needs an unweighted, high, yes/no outcome.")
        resamples = 0
    if not (config.validation.rivals or resamples):
        return
    whole = population.study.take(population.parts == Part.learning)
    if not whole.outcome.varies:
        evidence.notes.append(
            "No rivals or stability: they need learning rows whose outcome varies."
        )
        return
    learning, settings = capped(whole, config.rules, config.seed)
    if len(learning) < len(whole):
        evidence.notes.append(f"Rivals were chosen on a sample of {len(learning):,} learning rows.")
    if config.validation.rivals:
        unseen = population.parts == Part[str(evidence.part)]
        held_out = None if evidence.part == "learning" else population.adjusted.take(unseen)
        evidence.rivals = find_rivals(rules, learning, held_out, settings, config.seed, runner)
    if resamples:
        try:
            layout, search = prepare(learning, settings, config.seed)
        except UserError as error:  # written rules can be tested where no search could run
            evidence.notes.append(f"No stability: {error}")
            return
        job = Resampling(learning, layout, search.objective, settings, rules, config.seed)
        evidence.stability = check_stability(job, resamples, runner)


def _add_optimality(
    evidence: Evidence,
    rules: Mapping[str, Rule],
    population: SplitStudy,
    config: Config,
    runner: Runner,
) -> None:
    """Ranges are compared on the learning rows, so that the held-out ones choose nothing."""
    settings, count = config.validation, config.validation.optimality
    if count == "auto":
        count = 0 if config.rules.objective == "likelihood" and not settings.rules else 1
    if not (count and rules):
        return
    if population.study.design.matched is not None:
        evidence.notes.append(
            "No check of other ranges: matched sets have no risk to rank them by."
        )
        return
    part = Part.validation if settings.prespecified else Part.learning
    study = _narrowed(population, rules).study.take(population.parts == part)
    for name in list(rules)[:count]:
        if found := check_optimality(rules[name], study, config.seed, runner):
            evidence.optimality[name] = found
