"""`validate-rules`: from a study and its rules to verdicts and evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, config_key, quote, suggestion
from relspace_cli.results.result import Drawing, Result
from relspace_cli.results.table import Document
from relspace_cli.rules.description.description import describe
from relspace_cli.rules.description.performance import Predictions, held_out_predictions
from relspace_cli.rules.split import Split
from relspace_cli.rules.validation.correcting import corrected_rule, corrected_sets
from relspace_cli.rules.validation.coverage import rule_sets
from relspace_cli.rules.validation.document import run_summary, set_entry, validation_document
from relspace_cli.rules.validation.evidence import Evidence, SplitStudy, gather_evidence
from relspace_cli.rules.validation.evidence_document import evidence_document, optimality_document
from relspace_cli.rules.validation.internal import SearchChecks, check_search
from relspace_cli.rules.validation.sources import mined_rules, written_rules
from relspace_cli.rules.validation.verdicts import EvaluationSet, TestedRule, testing_rows, validate
from relspace_cli.runtime.console import warn
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.checks import refuse_identifiers, without_identifiers
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study
from relspace_cli.tables.cells import TextTable
from relspace_cli.tables.second_study import second_study


def analyse(
    study: Study,
    config: Config,
    runner: Runner,
    mined: Document | None = None,
    other: TextTable | None = None,
) -> Result:
    """`mined` is the document of `mine-rules`. Without it, the config's own rules are tested.
    `other` is the table of `validate.data`."""
    settings = config.validation
    study = without_identifiers(study, runner)
    split = Split.of(study, config, settings.prespecified, mined)
    population = _population(split, config)
    rules = mined_rules(mined, split) if mined else written_rules(settings.rules, split.study)
    _check_refit(settings.refit, rules, split)
    method, adjusted = split.method, population.adjusted
    second = _second_study(other, config, adjusted, split, rules) if other else None
    checks = check_search(rules, split, adjusted, config, mined, runner)
    tested = validate(rules, adjusted, split.parts, method, second, runner)
    tested_on = testing_rows(adjusted, split.parts, method, second)
    if checks.allowances:
        tested = [corrected_rule(rule, checks.allowances[rule.id]) for rule in tested]
    sets = corrected_sets(rule_sets(tested, tested_on), {rule.id: rule for rule in tested})
    evidence = gather_evidence(tested, population, checks, _as_mined(config, mined), runner)

    description = _description(tested, adjusted, tested_on, checks, mined, config, runner)

    record = split.record()
    learning = split.parts == Part.learning
    cohorts = [name for name, rows in population.study.cohorts.items() if (rows & learning).any()]
    document = {
        **validation_document(tested, sets, adjusted, tested_on),
        "second_study": _described(other, second) if other and second else None,
        "summary": run_summary(tested, cohorts, record["parts"], mined),
        "evidence": evidence_document(evidence) | {"sets": [set_entry(x, tested_on) for x in sets]},
        **optimality_document(evidence.optimality),
        "description": description,
        **record,
        "resampling": {"shuffles": checks.shuffles, "resamples": checks.resamples},
    }
    return Result(document, _figures(evidence, split.study, config.report.min_cell))


def _description(
    tested: Sequence[TestedRule],
    study: Study,
    tested_on: Mapping[str, EvaluationSet],
    checks: SearchChecks,
    mined: Document | None,
    config: Config,
    runner: Runner,
) -> dict[str, Any]:
    rows, predictions = next(iter(tested_on.values()), None), None
    if checks.cross_validated is not None:
        predictions = Predictions(checks.cross_validated, "cross_validation")
    elif mined and rows and rows.method == "held_out":
        predictions = held_out_predictions(mined, rows.study)
    rules = {rule.id: rule.rule for rule in tested}
    passed = [rule.id for rule in tested if rule.validated or rule.replicated]
    shown = rows.study if rows else None
    bounds = {x["id"]: x.get("bounds", []) for x in (mined["rules"] if mined else ())}
    description = describe(study, shown, rules, passed, predictions, config.report.min_cell, runner)
    return description | {
        "bounds": {name: bounds.get(name, []) for name in rules},
        "search_complete": mined["complete"] if mined else None,
    }


def _as_mined(config: Config, mined: Document | None) -> Config:
    """With the settings that the rules were searched under."""
    if not mined:
        return config
    return config.model_copy(update={"rules": RulesConfig.model_validate(mined["config"]["rules"])})


def _population(split: Split, config: Config) -> SplitStudy:
    """A confounder or a filter may be a column that `data.exclude` keeps out of the search."""
    data, settings, study = config.data, config.validation, split.study
    columns = study.variables | ({data.cohort: study.cohort} if data.cohort else {})
    columns |= {name: study.aside[name] for name in config.covariates} | dict(study.covariates)

    def column(name: str) -> Column:
        if name not in columns:
            choices = [*columns, *data.exclude]
            raise UserError(
                f"{quote(name)} is not among the variables. {suggestion(name, choices)}"
            )
        return columns[name]

    with config_key("validate.confounders"):
        confounders = [column(name) for name in settings.confounders]
    refuse_identifiers(confounders, study, "validate.confounders")
    within = None
    if settings.within:
        with config_key("validate.within"):
            within = np.all([column(x.variable).meets(x) for x in settings.within], axis=0)
            tested = Part.learning if split.method == "resampling" else Part.validation
            if not np.isin(split.parts[within], [tested, Part.replication]).any():
                raise UserError("no row that is tested passes the filter. Widen it.")
    return SplitStudy(study, split.parts, within, confounders)


def _second_study(
    table: TextTable, config: Config, first: Study, split: Split, rules: dict[str, Rule]
) -> Study:
    if (split.parts == Part.replication).any():
        raise UserError(
            "validate.data and split.learn_cohort both give rows to replicate in. Remove one."
        )
    conditions = [condition for rule in rules.values() for condition in rule.conditions]
    try:
        return second_study(table, config.data, first, conditions)
    except UserError as error:
        raise UserError(f"validate.data: {error}", table.path) from None


def _described(table: TextTable, study: Study) -> dict[str, str | int]:
    return {"name": table.path.name, "rows": len(study), "data_sha256": study.sha256()}


def _check_refit(name: str | None, rules: dict[str, Rule], split: Split) -> None:
    variables = split.study.variables
    if name is None:
        return
    if name not in variables:
        raise UserError(
            f"validate.refit: {quote(name)} is not a variable. {suggestion(name, variables)}"
        )
    if all(part.variable != name for rule in rules.values() for part in rule.conditions):
        warn(f"validate.refit: no rule uses {quote(name)}, so nothing is refitted.")


def _figures(evidence: Evidence, study: Study, least_cell: int) -> dict[str, Drawing]:
    if not evidence.detailed and not evidence.optimality:
        return {}
    from relspace_cli.rules.validation.evidence_figures import evidence_figures

    return evidence_figures(evidence, study.outcome.level_name, least_cell)
