"""What the panel analyses start from: the panel, and the settings in terms of its columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from relspace_cli.config.panel import AntigensConfig, CutoffConfig, RelationalConfig, SmallestConfig
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.panels.calls import BINARY_CUTOFF, is_binary
from relspace_cli.panels.input_view import group_label
from relspace_cli.panels.panel import Panel, cross_count
from relspace_cli.panels.pipeline import Recipe
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.panels.selection.antigens import Choice
from relspace_cli.panels.settings import make_recipe
from relspace_cli.runtime.console import note, warn
from relspace_cli.study.checks import refuse_identifiers
from relspace_cli.study.study import Study
from relspace_cli.tables.panel import Groups, antigen_readings, clinical_groups
from relspace_cli.tables.panel_controls import Controls


@dataclass(frozen=True, eq=False)
class Setup:
    panel: Panel
    table_rows: np.ndarray  # where each of the panel's rows is in the table, from 0
    select: Choice
    recipe: Recipe
    smallest: SmallestConfig
    facts: dict[str, Any]  # the `input` part of each JSON result


def study_setup(study: Study, config: Config, controls: Controls | None = None) -> Setup:
    if config.data.weight:
        raise UserError(
            "data.weight: the panel commands weigh all samples alike. Remove the key, and list "
            "that column under data.exclude."
        )
    if controls and controls.in_study:
        note(f"{controls.rows.sum():,} control rows set the cut-offs, and are not analysed.")
    setup = make_setup(
        study,
        partial(clinical_groups, study.outcome.column, config.data),
        config.antigens,
        config.relational,
        config.seed,
        has_subjects=bool(config.data.subject),
        has_clusters=bool(config.data.cluster),
        controls=controls,
    )
    facts, raw = setup.facts, setup.facts["raw_antigens"]
    note(
        f"{facts['rows']:,} rows of {facts['subjects']:,} subjects, {len(facts['groups'])} groups, "
        f"{facts['antigens']:,} antigens"
        + (f" ({raw:,} with cut-offs by {facts['cutoff_method']})" if raw else "")
    )
    return setup


def make_setup(
    study: Study,
    groups_of: Callable[[np.ndarray], Groups],
    antigens: AntigensConfig,
    relational: RelationalConfig,
    seed: int,
    *,
    has_subjects: bool,
    has_clusters: bool,
    controls: Controls | None = None,
) -> Setup:
    """`groups_of` gives the groups of the rows that are left to analyse."""
    rows, markers = np.flatnonzero(study.used), set()
    if controls and controls.in_study:  # or the cut-offs would be fitted to rows that are scored
        rows = rows[~controls.rows[rows]]
        markers = {condition.variable for condition in antigens.cutoff.where}
    names, readings = _measured(antigen_readings(study, rows, markers))
    refuse_identifiers((study.variables[name] for name in names), study, "among the antigens")
    kept, missing = _rows_to_keep(names, readings, antigens.missing)
    rows, readings = rows[kept], readings[kept]

    groups, design = groups_of(rows), study.design.take(rows)
    covariates = None
    if study.covariates:
        terms = study.take(rows).predictors.terms
        covariates = terms[np.ptp(terms, axis=1) > 0].T
    panel = Panel.arrange(
        names,
        groups.names,
        readings,
        groups.codes,
        design.subjects if has_subjects else None,
        design.cohort.codes,
        clusters=design.clusters if has_clusters else None,
        matched=design.matched,
        covariates=covariates,
        covariate_names=tuple(study.covariates),
        positive=groups.positive,
    )
    if antigens.cutoff == CutoffConfig() and _scored(readings):
        warn("Every antigen is scored 0, 1 or 2, so 1 and 2 are positive. If not, set cutoff.")
        cutoff = CutoffConfig(method="values", values=BINARY_CUTOFF)
        antigens = antigens.model_copy(update={"cutoff": cutoff})
    facts = {
        "rows": len(rows),
        "subjects": panel.subject_count,
        "clusters": panel.cluster_count,
        "groups": dict(zip(groups.names, np.bincount(groups.codes), strict=True)),
        "cohorts": panel.cohort_count,
        "covariates": list(panel.covariate_names),
        "antigens": len(names),
        "raw_antigens": int(np.count_nonzero(~is_binary(readings))),
        "cutoff_method": antigens.cutoff.method,
        "control_rows": int(controls.rows.sum()) if controls else 0,
        "missing": missing,
    }
    select, recipe = make_recipe(panel, antigens, relational, seed, controls)
    return Setup(panel, rows[panel.source], select, recipe, antigens.smallest, facts)


def labelled(panel: Panel, study: Study) -> Panel:
    """With the names that its figures show."""
    outcome = study.outcome.column.label or study.outcome.column.name
    return replace(
        panel,
        antigens=tuple(study.variables[name].label or name for name in panel.antigens),
        group_names=tuple(group_label(outcome, name) for name in panel.group_names),
    )


def require_groups(panel: Panel, subjects: int) -> None:
    """Check that there are groups to compare, each in at least this many independent units."""
    if panel.group_count < 2:
        raise UserError(
            f"data.outcome: every row is in the group {quote(panel.group_names[0])}. "
            "Two or more groups are needed: check data.where and data.groups."
        )
    design = PanelDesign(panel)
    unit = "subject" if design.unit_count == panel.subject_count else "cluster or matched set"
    rows = cross_count(panel.groups, design.units, (panel.group_count, design.unit_count))
    for name, count in zip(panel.group_names, np.count_nonzero(rows, axis=1), strict=True):
        if count < subjects:
            raise UserError(
                f"data.outcome: the group {quote(name)} has only {count} {unit}, so none can be "
                "held out. Merge it under data.groups, or leave it out with data.where."
            )


def _scored(readings: np.ndarray) -> bool:
    """A mixture needs more values than these, and a stray code would not be in every column."""
    scores = np.isin(readings, (0, 1, 2)) | np.isnan(readings)
    return bool(scores.all() and (readings == 2).any(axis=0).all())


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


def _rows_to_keep(
    antigens: Sequence[str], readings: np.ndarray, policy: str
) -> tuple[np.ndarray, dict[str, Any]]:
    """Which rows have readings enough, and the facts on those that are missing."""
    absent = np.isnan(readings)
    empty, incomplete = absent.all(axis=1), absent.any(axis=1)
    if policy == "drop" and incomplete.all():
        worst = antigens[absent.sum(axis=0).argmax()]
        raise UserError(
            "antigens.missing: every row lacks some reading, so drop leaves none. Use impute, or "
            f"list antigens such as {quote(worst)} under data.exclude."
        )
    if empty.any():
        warn(f"Rows with no reading at all are left out: {empty.sum():,}.")
    count, rows = int(absent[~empty].sum()), int((incomplete & ~empty).sum())
    if count:
        action = {
            "impute": "Tests leave them out, and classifiers fill them in.",
            "drop": "Those rows are left out.",
        }
        warn(f"Missing readings: {count:,} (rows affected: {rows:,}). {action[policy]}")
    facts = {"policy": policy, "readings": count, "rows": rows, "empty_rows": int(empty.sum())}
    return ~(incomplete if policy == "drop" else empty), facts
