"""Small random tables, and the rule language spelled out by brute force."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from relspace_cli.study.columns import Column
from relspace_cli.study.design import Design
from relspace_cli.study.outcomes.binary import Binary
from relspace_cli.study.study import Study


def make_study(columns, subjects=None, cohorts=None):
    rows = len(columns[0].values)
    cohorts = np.zeros(rows) if cohorts is None else cohorts * 1.0
    subjects = np.arange(rows) if subjects is None else subjects
    design = Design(subjects, subjects, Column("cohort", "nominal", cohorts, tuple("ABCDEF")))
    return replace(Study.of({column.name: column for column in columns}), design=design)


def with_events(study, events):
    return replace(study, outcome=Binary.of(events))


def random_study(rng, rows, variables=4, values=7):
    """Ties, missing values, levels and ordered levels; the outcome leans on the first two."""
    columns = []
    for i in range(variables):
        kind = rng.choice(["numeric", "numeric", "nominal", "ordered"]) if i else "numeric"
        count = rng.integers(2, (values if kind == "numeric" else 5) + 1)
        drawn = rng.integers(count, size=rows) * 1.0
        if rng.random() < 0.5:
            drawn[rng.random(rows) < 0.15] = np.nan
        if kind == "numeric":
            columns.append(Column(f"v{i}", kind, (drawn * 0.3 - 1).round(1)))
        else:
            columns.append(Column(f"v{i}", kind, drawn, tuple("pqrst"[:count])))
    lean = sum(np.nan_to_num(x.values > np.nanmedian(x.values)) * 1.0 for x in columns[:2])
    events = rng.random(rows) < rng.uniform(0.1, 0.5) + rng.uniform(0, 0.2) * lean
    events[:2] = True, False
    return make_study(columns, rng.integers(rows // 3, size=rows)), events


def language(column, settings):
    """The rows of every condition that the settings allow on a column, one condition a row."""
    measured = ~np.isnan(column.values)
    values = np.unique(column.values[measured])
    if column.kind == "nominal":
        sizes = range(1, settings.max_levels + 1)
        sets = (x for size in sizes for x in itertools.combinations(values, size))
        masks = [np.isin(column.values, levels) for levels in sets]
    else:
        bounds = values
        if step := settings.steps.get(column.name):
            bounds = np.arange(values[0] // step - 1, values[-1] // step + 3) * step
            bounds = bounds.round(9)
        side = settings.one_sided.get(column.name)
        masks = [
            (column.values >= low) & (column.values <= high)
            for low in [-np.inf, *bounds]
            for high in [np.inf, *bounds]
            if {
                None: True,
                "high": high == np.inf,
                "low": low == -np.inf,
                "either": high == np.inf or low == -np.inf,
            }[side]
        ]
    masks = [mask for mask in masks if mask.any() and (mask != measured).any()]
    if settings.missingness and 0 < measured.sum() < len(measured):
        masks += [measured, ~measured]
    return np.unique(np.array(masks).reshape(-1, len(measured)), axis=0).astype(bool)


def best_value(study, events, settings, among=None):
    """The best lift or z of any rule on some rows, or None if there is no rule."""
    among = np.ones_like(events) if among is None else among
    prevalence = Fraction(int(events.sum()), len(events))
    conditions = {name: language(column, settings) for name, column in study.variables.items()}
    owner = np.eye(study.subjects.max() + 1, dtype=np.float32)[study.subjects]
    tables = set()
    for count in range(1, settings.max_variables + 1):
        for names in itertools.combinations(conditions, count):
            if not set(settings.require) <= set(names):
                continue
            rows = among[None]
            for name in names:
                rows = (rows[:, None] & conditions[name][None]).reshape(-1, len(events))
                rows = rows[rows.sum(axis=1) >= settings.min_size]
            if settings.min_subjects > 1:
                rows = rows[(rows @ owner > 0).sum(axis=1) >= settings.min_subjects]
            tables |= set(zip(rows[:, events].sum(1).tolist(), rows.sum(1).tolist(), strict=True))
    values = []
    for positives, size in tables:
        lift = Fraction(positives, size) / prevalence
        if lift > 1 and lift >= Fraction(str(settings.min_lift)):
            spread = math.sqrt(size * prevalence * (1 - prevalence))
            z = float(positives - size * prevalence) / spread
            values.append(float(lift) if settings.objective == "lift" else z)
    return max(values, default=None)
