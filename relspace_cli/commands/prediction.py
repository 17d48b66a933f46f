"""The run of `predict`: find the model, read the new rows as its own were read, and apply it."""

from collections.abc import Sequence
from pathlib import Path

import joblib
import pyarrow

from relspace_cli.commands import prediction_view as report
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.predict_table import (
    Located,
    Request,
    faults_of,
    open_table,
    save_answers,
)
from relspace_cli.commands.rule_sources import RuleSet, saved_rule_set, written_rule_set
from relspace_cli.commands.stored import read_json
from relspace_cli.errors import UserError, listing
from relspace_cli.results.folder import claim
from relspace_cli.rules.applying import apply_rules
from relspace_cli.runtime.console import note, warn
from relspace_cli.runtime.tasks import Runner
from relspace_cli.tables.new_rows import (
    condition_columns,
)

RULES = "rules.json"
CLASSIFIERS = ("classifier.json", "code-search-classifier.json")  # the first is preferred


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
    claim(located.out, [request.answers_file], [request.table])
    pyarrow.set_cpu_count(located.runner.jobs)
    path = located.model
    if path is None:
        assert located.config
        _apply_rules(written_rule_set(located.config), located, request)
        return
    content = read_json(path)
    note(f"Applying {path}")
    if "model" in content:
        from relspace_cli.commands.predict_groups import apply_classifier  # rules need no numba

        apply_classifier(content, path, located, request)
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
    reader = open_table(saved.data, located, request)
    with faults_of(request.table):
        conditions = [part for entry in rules for part in entry.rule.conditions]
        variables = condition_columns(reader, conditions, saved.variables)
        answers = apply_rules([entry.rule for entry in rules], variables, reader.table.rows)
    if refuted := [entry.id for entry in rules if entry.refuted]:
        warn(
            f"These rules failed a check, so what they mark may be noise: {listing(refuted)}. "
            "Choose others with --rule."
        )
    save_answers(reader, report.rule_columns(rules, answers), located, request)
    report.show_rules(rules, answers)
