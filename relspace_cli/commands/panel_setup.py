"""What the panel commands start from: the panel, and the config in terms of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from relspace_cli.commands.experiment import Experiment
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.panels.calls import is_binary
from relspace_cli.panels.panel import Panel, cross_count
from relspace_cli.panels.pipeline import Recipe
from relspace_cli.panels.selection.antigens import Choice
from relspace_cli.panels.settings import make_recipe
from relspace_cli.runtime.console import note, warn
from relspace_cli.tables.panel import antigen_readings, clinical_groups
from relspace_cli.tables.panel_controls import Controls


@dataclass(frozen=True, eq=False)
class Setup:
    panel: Panel
    table_rows: np.ndarray  # where each of the panel's rows is in the file, from 0
    select: Choice
    recipe: Recipe
    facts: dict[str, Any]  # the `input` part of each JSON result


def prepare(experiment: Experiment) -> Setup:
    config, study = experiment.config, experiment.study
    cutoff = config.antigens.cutoff
    folder = experiment.config_path.parent
    controls = Controls(cutoff, config.data, folder) if cutoff.method == "controls" else None
    rows, markers = np.flatnonzero(study.used), set()
    if controls and controls.in_study:  # or the cut-offs would be fitted to rows that are scored
        rows, markers = rows[~controls.rows[rows]], {each.variable for each in cutoff.where}
        note(f"{controls.rows.sum():,} control rows set the cut-offs, and are not analysed.")
    antigens, readings = _measured(antigen_readings(study, rows, markers))
    missing = _report_missing(antigens, readings, config.antigens.missing)
    if config.antigens.missing == "drop":
        complete = ~np.isnan(readings).any(axis=1)
        rows, readings = rows[complete], readings[complete]

    names, groups = clinical_groups(study.outcome.column, config.data, rows)
    subjects = study.subjects[rows] if config.data.subject else None
    panel = Panel.arrange(antigens, names, readings, groups, subjects, study.cohort.codes[rows])
    raw = np.flatnonzero(~is_binary(readings)).tolist()
    facts = {
        "rows": len(rows),
        "subjects": panel.subject_count,
        "groups": dict(zip(names, np.bincount(groups), strict=True)),
        "cohorts": panel.cohort_count,
        "antigens": len(antigens),
        "raw_antigens": len(raw),
        "control_rows": int(controls.rows.sum()) if controls else 0,
        "missing": missing,
    }
    note(
        f"{len(rows):,} rows of {panel.subject_count:,} subjects, {len(names)} groups, "
        f"{len(antigens):,} antigens"
        + (f" ({len(raw):,} with cut-offs by {cutoff.method})" if raw else "")
    )

    select, recipe = make_recipe(panel, config.antigens, config.relational, config.seed, controls)
    return Setup(panel, rows[panel.source], select, recipe, facts)


def require_groups(panel: Panel, subjects: int) -> None:
    """Check that there are groups to compare, of at least this many subjects each."""
    if panel.group_count < 2:
        raise UserError(
            f"data.outcome: every row is in the group {quote(panel.group_names[0])}. "
            "Two or more groups are needed: check data.where and data.groups."
        )
    rows = cross_count(panel.groups, panel.subjects, (panel.group_count, panel.subject_count))
    for name, count in zip(panel.group_names, np.count_nonzero(rows, axis=1), strict=True):
        if count < subjects:
            raise UserError(
                f"data.outcome: the group {quote(name)} has only {count} subject, so none can be "
                "held out. Merge it under data.groups, or leave it out with data.where."
            )


def _measured(columns: dict[str, np.ndarray]) -> tuple[tuple[str, ...], np.ndarray]:
    """The antigens that have a reading, and their [row, antigen] readings."""
    measured = {name: values for name, values in columns.items() if not np.isnan(values).all()}
    if not measured:
        raise UserError(
            "no antigen readings are left to analyse. Check data.exclude, data.where and "
            "antigens.cutoff.where."
        )
    if empty := [name for name in columns if name not in measured]:
        warn(f"These antigens have no readings and are left out: {listing(empty)}.")
    return tuple(measured), np.column_stack(list(measured.values()))


def _report_missing(antigens: Sequence[str], readings: np.ndarray, policy: str) -> dict[str, Any]:
    absent = np.isnan(readings)
    count, rows = int(absent.sum()), int(absent.any(axis=1).sum())
    if policy == "drop" and rows == len(readings):
        worst = antigens[absent.sum(axis=0).argmax()]
        raise UserError(
            "antigens.missing: every row lacks some reading, so drop leaves none. Use impute, or "
            f"list antigens such as {quote(worst)} under data.exclude."
        )
    if count:
        action = {
            "impute": "Each takes its antigen's commoner call.",
            "drop": "Those rows are left out.",
        }
        warn(f"Missing readings: {count:,} (rows affected: {rows:,}). {action[policy]}")
    return {"policy": policy, "readings": count, "rows": rows}
