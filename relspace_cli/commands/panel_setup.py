"""What the panel commands start from: the panel, and the config in terms of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from relspace_cli.commands.experiment import Experiment
from relspace_cli.config.panel import CutoffConfig
from relspace_cli.errors import UserError, listing, quote, suggestion
from relspace_cli.relational.antigens import Choice
from relspace_cli.relational.calls import CutoffRule, control_cutoffs, is_binary
from relspace_cli.relational.panel import Panel, cross_count
from relspace_cli.relational.pipeline import Recipe
from relspace_cli.runtime.console import note, warn
from relspace_cli.tables.panel import Controls, antigen_readings, clinical_groups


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
    used, controls = study.used.copy(), None
    if cutoff.method == "controls":
        table = experiment.config_path.parent / Path(config.data.path).expanduser()
        path = experiment.config_path.parent / Path(cutoff.file or table).expanduser()
        controls = Controls(path if cutoff.file else table, cutoff.where, config.data)
        if controls.path.samefile(table):
            used &= ~controls.rows  # or the cut-offs would be fitted to rows that are then scored
            note(f"{controls.rows.sum():,} control rows set the cut-offs, and are not analysed.")
    rows = np.flatnonzero(used)
    markers = () if cutoff.file else {condition.variable for condition in cutoff.where}
    antigens, readings = _measured(antigen_readings(study, rows, markers))
    missing = _report_missing(antigens, readings, config.antigens.missing)
    if config.antigens.missing == "drop":
        complete = ~np.isnan(readings).any(axis=1)
        rows, readings = rows[complete], readings[complete]

    names, groups = clinical_groups(study.outcome, config.data, rows)
    subjects = study.subjects[rows] if config.data.subject else None
    panel = Panel.arrange(antigens, names, readings, groups, subjects, study.cohort.codes[rows])
    raw = [name for name, called in zip(antigens, is_binary(readings), strict=True) if not called]
    if 0 < len(raw) < len(antigens) / 2:
        warn(
            f"Most antigens are 0 or 1, but not {listing(raw)}, which will get a cut-off. "
            "List any that is no antigen under data.exclude."
        )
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

    wanted = config.antigens.select
    select = _columns(panel, wanted, "antigens.select") if isinstance(wanted, tuple) else wanted
    codes = tuple(
        _columns(panel, code, f"relational.codes.{name}")
        for name, code in config.relational.codes.items()
    )
    rule = _cutoff_rule(panel, raw, cutoff, controls)
    choice = tuple(set().union(*codes)) or select
    recipe = Recipe(rule, choice, codes, config.relational, config.seed)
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
        warn(f"Missing readings: {count:,}, in {rows:,} rows. {action[policy]}")
    return {"policy": policy, "readings": count, "rows": rows}


def _columns(panel: Panel, names: Sequence[str], key: str) -> tuple[int, ...]:
    position = {name: i for i, name in enumerate(panel.antigens)}
    for name in names:
        if name not in position:
            raise UserError(
                f"{key}: no antigen is named {quote(name)}. {suggestion(name, position)}"
            )
    return tuple(position[name] for name in names)


def _cutoff_rule(
    panel: Panel, raw: Sequence[str], cutoff: CutoffConfig, controls: Controls | None
) -> CutoffRule:
    key, given = "antigens.cutoff.values", np.zeros(len(panel.antigens))
    columns = list(_columns(panel, raw, key))
    if not raw or cutoff.method == "mixture":
        for name, column in zip(raw, columns, strict=True):
            _refuse_calls_with_a_stray(name, panel.readings[:, column])
        return CutoffRule.of(panel.readings, log=cutoff.log)
    if cutoff.method == "quantile":
        return CutoffRule.of(panel.readings, quantile=cutoff.quantile)
    if controls:
        readings = np.column_stack([controls.readings(name, bool(cutoff.log)) for name in raw])
        given[columns] = control_cutoffs(readings, cutoff.sd, bool(cutoff.log))
    elif isinstance(cutoff.values, dict):
        if lacking := [name for name in raw if name not in cutoff.values]:
            raise UserError(
                f"{key}: there is no cut-off for {listing(lacking)}. "
                "Add one for each, or list them under data.exclude."
            )
        given[columns] = [cutoff.values[name] for name in raw]
    else:
        given[:] = cutoff.values
    return CutoffRule.of(panel.readings, given)


def _refuse_calls_with_a_stray(name: str, readings: np.ndarray) -> None:
    """A mixture would take a code such as 9 for the positives, and both 0 and 1 for negatives."""
    values = np.unique(readings[~np.isnan(readings)])
    strays = values[(values != 0) & (values != 1)]
    if len(strays) <= 2 and len(values) == len(strays) + 2:
        raise UserError(
            f"column {quote(name)} holds 0 and 1, but also {strays[-1]:g}. If that means no "
            "reading, list it under data.missing. If it is a score, set antigens.cutoff to "
            "{method: values, values: 0.5} or another cut-off."
        )
