"""`relspace validate-rules`."""

import re
from pathlib import Path

import numpy as np

from relspace_cli.commands.cohort import Split
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.rule_sources import mined_rules, written_rules
from relspace_cli.errors import UserError, config_key, quote, suggestion
from relspace_cli.rules.validation.evidence import Dossier, Material, gather_evidence
from relspace_cli.rules.validation.evidence_files import (
    evidence_document,
    evidence_tables,
    run_summary,
)
from relspace_cli.rules.validation.evidence_view import show_evidence
from relspace_cli.rules.validation.optimality import Optimality, check_optimality
from relspace_cli.rules.validation.optimality_view import (
    optimality_document,
    optimality_files,
    show_optimality,
)
from relspace_cli.rules.validation.verdicts import TestedRule, validate
from relspace_cli.rules.validation.view import (
    show_validation,
    validation_document,
    validation_files,
)
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule
from relspace_cli.study.split import Part

_FIGURE = re.compile(r"((rule-card|forest)-[RW]\d+|rivals|rivals-tree|stability)\.png")


def run(experiment: Experiment) -> None:
    settings = experiment.config.validation
    cohort = Split.open(experiment, settings.prespecified)
    material = _material(experiment, cohort)
    if settings.rules:
        rules, search = written_rules(settings.rules, cohort.study), None
    else:
        path = experiment.out / "rules.json"
        rules, search = mined_rules(path, cohort, experiment.data_sha256)
    _check_refit(settings.refit, rules, cohort)
    tested = validate(rules, cohort.study, cohort.parts)
    dossier = gather_evidence(tested, material, experiment.config, experiment.runner)
    optimality = _other_ranges(experiment, cohort, rules)

    record = cohort.record()
    learning = cohort.parts == Part.learning
    cohorts = [name for name, rows in material.table.cohorts.items() if (rows & learning).any()]
    summary = run_summary(tested, cohorts, record["parts"], search)
    evidence = evidence_document(dossier)
    result = validation_document(tested) | {"summary": summary, "evidence": evidence}
    result |= optimality_document(optimality) | record
    files = validation_files(tested) | evidence_tables(evidence, summary)
    files |= _figures(dossier, tested, experiment.out) | optimality_files(optimality)
    experiment.save(files | {"validation.json": experiment.document(result)})
    show_validation(tested, record["parts"])
    show_evidence(dossier, tested)
    show_optimality(optimality)


def _material(experiment: Experiment, cohort: Split) -> Material:
    """A confounder or a filter may be a column that `data.exclude` keeps out of the search."""
    data, settings, study = experiment.config.data, experiment.config.validation, cohort.study
    columns = study.variables | ({data.cohort: study.cohort} if data.cohort else {})
    columns |= {name: study.aside[name] for name in experiment.config.covariates}

    def column(name: str) -> Column:
        if name not in columns:
            choices = [*columns, *data.exclude]
            raise UserError(
                f"{quote(name)} is not among the variables. {suggestion(name, choices)}"
            )
        return columns[name]

    with config_key("validate.confounders"):
        confounders = [column(name) for name in settings.confounders]
    within = None
    if settings.within:
        with config_key("validate.within"):
            within = np.all([column(x.variable).meets(x) for x in settings.within], axis=0)
            if not np.isin(cohort.parts[within], [Part.validation, Part.replication]).any():
                raise UserError("no held-out row passes the filter. Widen it.")
    return Material(study, cohort.parts, within, confounders)


def _check_refit(name: str | None, rules: dict[str, Rule], cohort: Split) -> None:
    variables = cohort.study.variables
    if name is None:
        return
    if name not in variables:
        raise UserError(
            f"validate.refit: {quote(name)} is not a variable. {suggestion(name, variables)}"
        )
    if all(part.variable != name for rule in rules.values() for part in rule.conditions):
        warn(f"validate.refit: no rule uses {quote(name)}, so nothing is refitted.")


def _figures(dossier: Dossier, tested: list[TestedRule], out: Path) -> dict[str, bytes | None]:
    """This run's figures, and None for those that an earlier run left."""
    figures: dict[str, bytes | None] = {
        path.name: None for path in out.glob("*.png") if _FIGURE.fullmatch(path.name)
    }
    if dossier.detailed:
        from relspace_cli.rules.validation.figures import evidence_figures

        figures |= evidence_figures(dossier, tested)
    return figures


def _other_ranges(
    experiment: Experiment, cohort: Split, rules: dict[str, Rule]
) -> dict[str, Optimality]:
    """Ranges are compared on the learning rows, so that the held-out ones choose nothing."""
    config = experiment.config
    study = cohort.part(Part.validation if config.validation.prespecified else Part.learning)
    checked = {
        name: check_optimality(
            rules[name], study.variables, study.events, config.seed, experiment.runner
        )
        for name in list(rules)[: config.validation.optimality]
    }
    return {name: result for name, result in checked.items() if result}
