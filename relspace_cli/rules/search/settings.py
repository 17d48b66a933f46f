"""Checking the `rules` section against the learning rows, and turning it into an objective."""

import math
from collections.abc import Sequence

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.errors import UserError, quote, suggestion
from relspace_cli.rules.search.axes import Axis, make_axes
from relspace_cli.rules.search.layout import Layout
from relspace_cli.rules.search.objective import Objective
from relspace_cli.study.rule import Variables

AUTO_SIZE_SHARE, AUTO_SIZE_FLOOR = 0.034, 20


def searchable_axes(variables: Variables, settings: RulesConfig) -> list[Axis]:
    _check_constraints(settings, variables)
    axes = make_axes(variables, settings)
    if not axes:
        raise UserError(
            "no variable varies in the learning rows. Check data.exclude and data.where."
        )
    return axes


def _check_constraints(settings: RulesConfig, variables: Variables) -> None:
    kinds = {
        "require": ("numeric", "ordered", "nominal"),
        "one_sided": ("numeric", "ordered"),
        "steps": ("numeric",),
    }
    for key, allowed in kinds.items():
        for name in getattr(settings, key):
            if name not in variables:
                raise UserError(
                    f"rules.{key}: {quote(name)} is not a variable. {suggestion(name, variables)}"
                )
            if variables[name].kind not in allowed:
                raise UserError(
                    f"rules.{key}: {quote(name)} is {variables[name].kind}, "
                    f"not {' or '.join(allowed)}. Remove it."
                )
    if len(set(settings.require)) > settings.max_variables:
        raise UserError(
            f"rules.require names more variables than rules.max_variables, "
            f"{settings.max_variables}. Change one of them."
        )


def check_both_classes(events: np.ndarray) -> None:
    if events.all() or not events.any():
        raise UserError(
            f"the outcome has only one class in the {len(events):,} learning rows. "
            "Lower split.validation_fraction, or choose another split.learn_cohort."
        )


def check_limits(
    settings: RulesConfig, min_size: int, rows: int, subjects: int, searchable: Sequence[str]
) -> None:
    if min_size >= rows:
        raise UserError(
            f"rules.min_size: {settings.min_size} asks for {min_size:,} rows, and there are "
            f"{rows:,} learning rows. Choose from 1 to {rows - 1:,}."
        )
    if settings.min_subjects > subjects:
        raise UserError(
            f"rules.min_subjects: {settings.min_subjects:,} is more than the {subjects:,} "
            "learning subjects. Lower it."
        )
    for name in settings.require:
        if name not in searchable:
            raise UserError(f"rules.require: no cut of {quote(name)} divides the rows. Remove it.")


def make_objective(settings: RulesConfig, layout: Layout, events: np.ndarray) -> Objective:
    """The paper's z, unless lift is named. `min_lift: auto` needs a search, and is 1 here."""
    rows = len(events)
    check_both_classes(events)
    min_size = size_in_rows(settings.min_size, rows)
    check_limits(settings, min_size, rows, layout.subjects.max() + 1, layout.variables)
    return Objective(
        name="lift" if settings.objective == "lift" else "z",
        prevalence=float(events.mean()),
        rows=rows,
        min_size=min_size,
        min_lift=1.0 if settings.min_lift == "auto" else settings.min_lift,
        max_variables=settings.max_variables,
        max_levels=settings.max_levels,
        min_subjects=settings.min_subjects,
        required=tuple(sorted({layout.variables.index(name) for name in settings.require})),
    )


def size_in_rows(setting: str | float, rows: int) -> int:
    if isinstance(setting, int):
        return setting
    if isinstance(setting, float):
        return max(1, math.ceil(round(setting * rows, 6)))
    return max(AUTO_SIZE_FLOOR, size_in_rows(AUTO_SIZE_SHARE, rows))
