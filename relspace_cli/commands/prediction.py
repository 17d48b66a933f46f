"""The run of `predict`: find the model, read the new rows as its own were read, and apply it."""

from collections.abc import Sequence
from pathlib import Path

import joblib
import pyarrow

from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.predict_columns import PREDICTIONS
from relspace_cli.commands.predict_rules import apply_saved_rules
from relspace_cli.commands.predict_table import Request
from relspace_cli.commands.prediction_view import named_event, outcome_words
from relspace_cli.commands.rule_sources import saved_rule_set, written_rule_set
from relspace_cli.commands.stored import Stored, as_result, read_json
from relspace_cli.config.data import DataConfig
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError
from relspace_cli.runtime.console import note
from relspace_cli.runtime.tasks import Runner

RULES = "rules.json"
CLASSIFIERS = ("classifier.json", "code-search-classifier.json")  # the first is preferred


def locate(
    source: Path, out: Path | None, jobs: int | None, seed: int | None, sets: Sequence[str]
) -> tuple[Path | None, Config | None, Path, Runner]:
    """The first four fields of a `Request`."""
    if source.suffix.lower() == ".json":
        if sets or seed is not None:
            raise UserError("--set and --seed apply to a config, not a saved model. Remove them.")
        return source, None, out or source.parent, Runner(jobs or joblib.cpu_count())
    experiment = Experiment.open(source, out, jobs, seed, sets)
    config, folder = experiment.config, experiment.out
    if config.validation.rules:  # as in validate-rules, they stand in place of mined ones
        return None, config, folder, experiment.runner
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
    return folder / saved[0], config, folder, experiment.runner


def predict(request: Request) -> None:
    request.claim(PREDICTIONS)
    pyarrow.set_cpu_count(request.runner.jobs)
    path = request.model
    if path is None:
        assert request.config
        apply_saved_rules(written_rule_set(request.config), request)
        return
    content = read_json(path)
    if "model" not in content and "coverage" not in content:
        raise UserError(
            f"it holds no saved rules or classifier. Name {RULES} or {CLASSIFIERS[0]}, "
            "or the config.",
            path,
        )
    if request.config:
        command = "relational-classify" if "model" in content else "mine-rules"
        learned = as_result(content, Stored, command, path).config.data
        _require_same_outcome(learned, request.config.data, path)
    note(f"Applying {path}")
    if "model" in content:
        from relspace_cli.commands.predict_groups import apply_classifier  # rules need no numba

        apply_classifier(content, path, request)
    else:
        apply_saved_rules(saved_rule_set(content, path), request)


def _require_same_outcome(learned: DataConfig, wanted: DataConfig, path: Path) -> None:
    """Configs may share a folder, and the model there may be another's."""
    if _outcome_of(learned) != _outcome_of(wanted):
        raise UserError(
            f"it was learned for {outcome_words(learned)}, but the config is about "
            f"{outcome_words(wanted)}. Learn again with this config, in an --out of its own. To "
            "apply this model all the same, name it in place of the config.",
            path,
        )


def _outcome_of(data: DataConfig) -> tuple[object, ...]:
    groups = {name: set(members) for name, members in data.groups.items()}
    return data.outcome, data.outcome_type, data.time, data.direction, named_event(data), groups
