"""The run of `predict`: find the model, read the new rows as its own were read, and apply it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pyarrow

from relspace_cli.commands import prediction_view as report
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.rule_sources import RuleSet, saved_rule_set, written_rule_set
from relspace_cli.commands.stored import as_result, read_json
from relspace_cli.config.data import DataConfig
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, listing
from relspace_cli.results.folder import publish
from relspace_cli.rules.applying import apply_rules
from relspace_cli.runtime.console import note, warn
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.tables.new_rows import (
    antigen_matrix,
    condition_columns,
    in_scope,
    require_columns,
)
from relspace_cli.tables.reading import read_table, table_stem
from relspace_cli.tables.roles import DataReader

RULES = "rules.json"
CLASSIFIERS = ("classifier.json", "code-search-classifier.json")  # the first is preferred


@dataclass(frozen=True)
class Located:
    model: Path | None  # None: the rules that the config writes out
    config: Config | None
    out: Path
    runner: Runner


@dataclass(frozen=True)
class Request:
    table: Path
    sheet: str | None
    rules: tuple[str, ...]
    keep: tuple[str, ...]


def locate(
    source: Path, out: Path | None, jobs: int | None, seed: int | None, sets: Sequence[str]
) -> Located:
    if source.suffix.lower() == ".json":
        if sets or seed is not None:
            raise UserError("--set and --seed apply to a config, not a saved model. Remove them.")
        return Located(source, None, out or source.parent, Runner(jobs or joblib.cpu_count()))
    experiment = Experiment.open(source, out, jobs, seed, sets)
    config, folder = experiment.config, experiment.out
    if config.validation.rules:  # as in validate-rules, they stand in place of mined ones
        return Located(None, config, folder, experiment.runner)
    saved = [name for name in (RULES, *CLASSIFIERS) if (folder / name).exists()]
    if not saved:
        raise UserError(
            "it holds no saved rules or classifier. Run mine-rules or relational-classify first, "
            "with the same --out, --seed and --set.",
            folder,
        )
    if RULES in saved and len(saved) > 1:
        raise UserError(
            f"it holds both rules and a classifier. Name {folder / RULES} or {folder / saved[1]} "
            "in place of the config.",
            folder,
        )
    return Located(folder / saved[0], config, folder, experiment.runner)


def predict(located: Located, request: Request) -> None:
    pyarrow.set_cpu_count(located.runner.jobs)
    path = located.model
    if path is None:
        assert located.config
        _apply_rules(written_rule_set(located.config), located, request)
        return
    content = read_json(path)
    note(f"Applying {path}")
    if "model" in content:
        _apply_classifier(content, path, located, request)
    elif "coverage" in content:
        _apply_rules(saved_rule_set(content, path), located, request)
    else:
        raise UserError(
            f"it holds no saved rules or classifier. Name {RULES} or {CLASSIFIERS[0]}, "
            "or the config.",
            path,
        )


def _apply_rules(saved: RuleSet, located: Located, request: Request) -> None:
    rules = saved.chosen(request.rules)
    reader = _open(saved.data, located, request)
    with _faults_of(request.table):
        conditions = [part for entry in rules for part in entry.rule.conditions]
        variables = condition_columns(reader, conditions, saved.variables)
        answers = apply_rules([entry.rule for entry in rules], variables, reader.table.rows)
    if refuted := [entry.id for entry in rules if entry.refuted]:
        warn(
            f"These rules failed a check, so what they mark may be noise: {listing(refuted)}. "
            "Choose others with --rule."
        )
    _save(reader, report.rule_columns(rules, answers), located, request)
    report.show_rules(rules, answers)


def _apply_classifier(
    content: dict[str, Any], path: Path, located: Located, request: Request
) -> None:
    from relspace_cli.commands.classifier_file import StoredClassifier  # rules need no numba
    from relspace_cli.panels.applying import classify

    if request.rules:
        raise UserError("it is a classifier, which has no rules. Remove --rule.", path)
    saved = as_result(content, StoredClassifier, "relational-classify", path)
    reader = _open(saved.config.data, located, request)
    with _faults_of(request.table):
        readings = antigen_matrix(reader, {antigen.name: antigen.raw for antigen in saved.antigens})
    lacking = np.isnan(readings).sum(axis=1)
    groups = classify(saved.classifier(), saved.calling().calls(readings), located.runner)
    groups[lacking >= (1 if saved.missing == "drop" else len(saved.antigens))] = -1
    if (saved.evidence.p_value or 1) > ALPHA:
        warn("This classifier has not been shown to beat chance, so its answers may be noise.")
    _save(reader, report.group_columns(saved.groups, groups, lacking), located, request)
    report.show_groups(saved.groups, groups, lacking, saved.evidence.verdict)


@contextmanager
def _faults_of(table: Path) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(str(error), table) from None


def _open(learned: DataConfig, located: Located, request: Request) -> DataReader:
    """Codes mean what they meant in learning. The config may add how this table is written."""
    table, data = read_table(request.table, request.sheet), learned
    require_columns(table, request.keep, "--keep")
    if located.config:
        now = located.config.data
        missing = {name: learned.codes_for(name) + now.codes_for(name) for name in table.columns}
        settled = {"decimal": now.decimal, "date_format": now.date_format, "missing": missing}
        data = learned.model_copy(update=settled)
    return DataReader(table, data)


def _save(reader: DataReader, answers: report.Columns, located: Located, request: Request) -> None:
    table = reader.table
    subject = [reader.data.subject] if reader.data.subject in table.columns else []
    kept = {name: table.cells(name) for name in (*subject, *request.keep) if name}
    if (scope := in_scope(reader)) is not None:
        answers = {**answers, "in_scope": scope}
    name = f"predictions-{table_stem(request.table)}.csv"
    publish(located.out, {name: report.predictions_csv(table.rows, kept, answers)})
    note(f"Wrote to {located.out}: {name}")
