"""`predict` with saved rules, or with those of the config."""

from collections.abc import Sequence

import numpy as np

from relspace_cli.commands import prediction_view as report
from relspace_cli.commands.predict_table import Request, faults_of, open_table, save_answers
from relspace_cli.commands.rule_sources import SavedRules
from relspace_cli.errors import listing, quote
from relspace_cli.rules.applying import SavedRule, apply_rules
from relspace_cli.rules.risk import RiskModel
from relspace_cli.rules.validation.performance_view import PERFORMANCE
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.tables.new_rows import condition_columns, like_learned
from relspace_cli.tables.roles import DataReader


def apply_saved_rules(saved: SavedRules, request: Request) -> None:
    rules = saved.chosen(request.rules)
    request.claim(PERFORMANCE)
    reader = open_table(saved.data, request)
    model = saved.model if len(rules) == len(saved.rules) else None  # it needs every rule
    with faults_of(request.table):
        conditions = [part for entry in rules for part in entry.rule.conditions]
        variables = condition_columns(reader, conditions, saved.variables)
        answers = apply_rules([entry.rule for entry in rules], variables, reader.table.rows)
        predicted = _predicted(model, saved, reader, variables) if model else None
    _warn_of_refuted(rules)
    columns = dict(report.rule_columns(rules, answers))
    if model and predicted is not None:
        columns[model.predicted.replace(" ", "_")] = predicted
    save_answers(reader, columns, request)
    report.show_rules(rules, answers, saved.data)
    if model and predicted is not None:
        report.show_predicted(model.predicted, predicted, saved.data)

    content = None
    if saved.data.outcome in reader.table.columns:
        from relspace_cli.commands.predict_performance import report_performance  # loads scipy

        content = report_performance(saved, rules, reader, variables, predicted)
    request.save(PERFORMANCE, content)


def _warn_of_refuted(rules: Sequence[SavedRule]) -> None:
    if refuted := [entry.id for entry in rules if entry.refuted]:
        warn(
            f"These rules failed a check, so what they mark may be noise: {listing(refuted)}. "
            "Choose others with --rule."
        )


def _predicted(
    model: RiskModel, saved: SavedRules, reader: DataReader, variables: dict[str, Column]
) -> np.ndarray:
    table, columns = reader.table, dict(variables)
    wanted = [x.basis.variable for x in model.covariates]
    for name in wanted:
        if name in table.columns:
            before = saved.variables[name]
            column = reader.numbers(name) if before.kind == "numeric" else reader.labels(name)
            columns[name] = like_learned(column, before)
    cohort = None
    if model.cohorts and (site := saved.data.cohort):
        wanted.append(site)
        cohort = reader.labels(site) if site in table.columns else None
    if absent := [name for name in wanted if name not in table.columns]:
        warn(f"The table has no {listing(absent)}, so the {model.predicted} takes the average.")
    if cohort and (new := cohort.on_levels(list(model.cohorts)).levels[len(model.cohorts) :]):
        warn(
            f"column {quote(cohort.name)}: in {listing(new, 4)}, which learning never saw, the "
            f"{model.predicted} is that of an average cohort."
        )
    rules = {entry.id: entry.rule for entry in saved.rules}
    return model.predict(rules, columns, table.rows, cohort)
