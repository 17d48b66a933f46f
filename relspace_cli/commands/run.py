"""`relspace run`: every step of an analysis, on one reading of the table, with one report."""

from dataclasses import replace

import numpy as np

from relspace_cli.analyses import (
    CLASSIFICATION,
    ENCODING,
    MINING,
    SCREENING,
    SELECTION,
    VALIDATION,
    Analysis,
)
from relspace_cli.commands.claims import claim_folder
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.running import run_analysis
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.render.terminal import show_briefly
from relspace_cli.results.gathering import gather
from relspace_cli.runtime.console import note
from relspace_cli.study.columns import Column
from relspace_cli.study.levels import YES_NO

MOST_GROUPS = 12  # an outcome with more values is not evidently the groups of a panel
_KEYS = {
    "rules": ("split", "screen", "rules", "validate", "data.outcome_type", "data.direction"),
    "panel": ("antigens", "relational", "data.long"),
}


def run(experiment: Experiment, resume: bool, scheduler: str | None) -> None:
    steps = _steps(experiment.config, experiment.config.analysis or _evident(experiment))
    claim_folder(experiment, steps)
    if resume:
        steps = _unfinished(experiment, steps)
    for number, analysis in enumerate(steps):
        # A new runner counts its stages from the start, so a single command can resume this step.
        experiment.runner = replace(experiment.runner)
        try:
            run_analysis(experiment, analysis, resume, scheduler)
        except UserError:
            if number:
                experiment.write_report()
            raise
    show_briefly(*experiment.write_report())


def _steps(config: Config, kind: str) -> list[Analysis]:
    if kind == "rules":
        return [VALIDATION] if config.validation.rules else [SCREENING, MINING, VALIDATION]
    if config.relational.codes:
        return [SELECTION, ENCODING, CLASSIFICATION]
    return [SELECTION, CLASSIFICATION]


def _unfinished(experiment: Experiment, steps: list[Analysis]) -> list[Analysis]:
    """From the first step that has no current result, or whose last run was interrupted."""
    settings = {analysis.name: analysis.settings for analysis in steps}
    finished = gather(experiment.out, settings, experiment.config, experiment.origin).documents
    for number, analysis in enumerate(steps):
        interrupted = (experiment.out / f"{analysis.name}.partial.json").exists()
        if interrupted or analysis.name not in finished:
            return steps[number:]
    return []


def _evident(experiment: Experiment) -> str:
    """The analysis of a config that names none: by its keys, or else by its outcome."""
    written = experiment.config.model_dump(by_alias=True, exclude_unset=True)
    keys = {*written, *(f"data.{key}" for key in written["data"])}
    kinds = [kind for kind, telling in _KEYS.items() if keys.intersection(telling)]
    if len(kinds) > 1:
        raise UserError(
            "the config has settings for both rules and a panel. Add analysis: rules or "
            "analysis: panel."
        )
    kind = kinds[0] if kinds else _by_outcome(experiment)
    other = "panel" if kind == "rules" else "rules"
    note(f"The config names no analysis, so this is analysis: {kind}, not {other}.")
    return kind


def _by_outcome(experiment: Experiment) -> str:
    study = experiment.study
    column = study.outcome.column
    values = [column.levels[code] for code in np.unique(column.codes[study.used])]
    if experiment.config.data.positive or all(x.casefold() in YES_NO for x in values):
        return "rules"
    if len(values) <= MOST_GROUPS and all(map(_may_be_antigen, study.variables.values())):
        return "panel"
    raise UserError(
        f"column {quote(column.name)} holds {listing(values)}, so the analysis is not evident. "
        "Add analysis: rules, with data.positive or data.outcome_type; or analysis: panel."
    )


def _may_be_antigen(column: Column) -> bool:
    return column.kind == "numeric" or len(column.levels) <= 2
