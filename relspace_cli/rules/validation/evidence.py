"""All the evidence about rules that have been tested. None of it changes a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError
from relspace_cli.rules.mining.paper import prepare
from relspace_cli.rules.sampling import capped
from relspace_cli.rules.validation.cards import Card, Distribution, distribution, rule_card
from relspace_cli.rules.validation.regression import Adjustment, Regression, adjust, regress
from relspace_cli.rules.validation.replication import Refit, refit
from relspace_cli.rules.validation.rivals import Rivals, find_rivals
from relspace_cli.rules.validation.stability import Resampling, Stability, check_stability
from relspace_cli.rules.validation.verdicts import Method, TestedRule, validate
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.heterogeneity import Heterogeneity
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study


@dataclass(frozen=True, eq=False)
class Material:
    """A whole table. Masks and confounders have a value for each of its rows."""

    table: Study
    parts: np.ndarray
    within: np.ndarray | None
    confounders: Sequence[Column]

    @cached_property
    def adjusted(self) -> Study:
        """With the confounders among its covariates. Effects stay within cohorts as it is."""
        table = self.table
        added = {x.name: x for x in self.confounders if x is not table.cohort}
        return replace(table, covariates=dict(sorted({**table.covariates, **added}.items())))

    @cached_property
    def unseen(self) -> dict[str, Study]:
        """The parts that the search never saw. The first one bears the evidence."""
        masks = {part.name: self.parts == part for part in (Part.validation, Part.replication)}
        return {name: self.table.take(rows) for name, rows in masks.items() if rows.any()}


@dataclass(frozen=True)
class Place:
    """A rule on the unseen rows of one cohort, or on the whole part that bears the evidence."""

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
    adjustment: Adjustment | None


@dataclass
class Dossier:
    part: str | None = None  # the rows that cards, models and rivals are scored on
    detailed: list[str] = field(default_factory=list)
    rules: dict[str, RuleEvidence] = field(default_factory=dict)
    rivals: Rivals | None = None
    stability: Stability | None = None
    notes: list[str] = field(default_factory=list)  # what was skipped or capped, and why


def gather_evidence(
    tested: Sequence[TestedRule], material: Material, config: Config, runner: Runner
) -> Dossier:
    dossier, settings = Dossier(), config.validation
    if not tested or not material.unseen:
        return dossier
    rules = {x.id: x.rule for x in tested}
    dossier.part, held_out = next(iter(material.unseen.items()))
    dossier.detailed = list(rules)[: settings.detailed]
    bearing = material.parts == Part[dossier.part]
    places = _places(rules, material, bearing, settings.refit)
    confounders = [column.take(bearing) for column in material.confounders]
    filtered: Sequence[TestedRule | None] = [None] * len(tested)
    if material.within is not None:
        method: Method = "prespecified" if settings.prespecified else "held_out"
        parts = np.where(material.within, material.parts, Part.unused)
        filtered = validate(rules, material.adjusted, parts, method)
    for plain, within in zip(tested, filtered, strict=True):
        rule, modelled = plain.rule, settings.regression and plain.id in dossier.detailed
        dossier.rules[plain.id] = RuleEvidence(
            places=places[plain.id],
            distributions=[
                distribution(x, held_out.variables[x.variable]) for x in rule.conditions
            ],
            heterogeneity=plain.heterogeneity,
            within=within,
            within_heterogeneity=within.heterogeneity if within else None,
            regression=regress(rule, held_out) if modelled else None,
            adjustment=adjust(rule, held_out, confounders) if confounders else None,
        )
    if dossier.detailed and (settings.rivals or settings.resamples):
        _search_again(dossier, {x: rules[x] for x in dossier.detailed}, material, config, runner)
    return dossier


def _places(
    rules: Mapping[str, Rule], material: Material, bearing: np.ndarray, refitted: str | None
) -> dict[str, list[Place]]:
    table = material.table
    unseen = np.isin(material.parts, [Part.validation, Part.replication])
    scopes: dict[str | None, np.ndarray] = {None: bearing}
    if len(table.cohort.levels) > 1:
        scopes |= {name: rows & unseen for name, rows in table.cohorts.items()}
    filters = [(False, unseen)] + ([] if material.within is None else [(True, material.within)])
    places: dict[str, list[Place]] = {name: [] for name in rules}
    for filtered, passing in filters:
        for cohort, scope in scopes.items():
            if (scope & passing).any():
                rows = table.take(scope & passing)
                for name, rule in rules.items():
                    again = refit(rule, refitted, rows) if refitted else None
                    places[name].append(Place(cohort, filtered, rule_card(rule, rows), again))
    return places


def _search_again(
    dossier: Dossier, rules: Mapping[str, Rule], material: Material, config: Config, runner: Runner
) -> None:
    """Add the rivals and the stability, which both go back to the learning rows."""
    whole = material.table.take(material.parts == Part.learning)
    if whole.events.all() or not whole.events.any():
        dossier.notes.append("No rivals or stability: they need learning rows of both outcomes.")
        return
    learning, settings = capped(whole, config.rules, config.seed)
    if len(learning) < len(whole):
        dossier.notes.append(
            f"Rivals and stability used a sample of subjects, with {len(learning):,} learning rows."
        )
    try:
        layout, search = prepare(learning, settings, config.seed)
    except UserError as error:  # written rules can be tested where no search could run
        dossier.notes.append(f"No rivals or stability: {error}")
        return
    if config.validation.rivals:
        held_out = next(iter(material.unseen.values()))
        dossier.rivals = find_rivals(
            rules, learning, held_out, search.objective, config.seed, runner
        )
    if config.validation.resamples:
        job = Resampling(learning, layout, search.objective, settings, rules, config.seed)
        dossier.stability = check_stability(job, config.validation.resamples, runner)
