"""Another study's table, read as the first one was, to replicate rules in."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, listing
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.study.study import Study
from relspace_cli.tables.cells import TextTable
from relspace_cli.tables.new_rows import condition_columns, require_columns
from relspace_cli.tables.reading import table_stem
from relspace_cli.tables.roles import DataReader, make_study

DISTINCT = 0.99  # if this share of the first study's rows are unlike, an equal row is a copy


def second_study(
    table: TextTable, data: DataConfig, first: Study, conditions: Iterable[Condition]
) -> Study:
    """The rows in use, with the variables that the conditions ask about and the first study's
    covariates. Columns are matched by name."""
    reader = DataReader(table, settings_for(table, data, first.covariates))
    study = with_outcome(make_study(reader), reader.data)
    variables = condition_columns(reader, conditions, first.variables)
    copies = _copies(reader, first, study)
    used = study.used & ~np.isin(study.subjects, study.subjects[copies])
    if not used.any():
        raise UserError("its rows are those of the first study. Give another study's table.")
    if left_out := int((study.used & ~used).sum()):
        warn(
            f"validate.data: {left_out:,} rows are left out, as their subjects are in both tables."
        )
    design = replace(
        study.design, cohort=_cohort(study, first, table_stem(table.path), reader.data)
    )
    return replace(study, variables=variables, design=design, used=used).take(used)


def settings_for(table: TextTable, data: DataConfig, covariates: Iterable[str]) -> DataConfig:
    """A table of one site needs no column of cohorts, and a filter no column that it lacks."""
    present = set(table.columns)
    covariates = tuple(covariates)
    roles = [data.outcome, data.subject, data.cluster, data.matched, data.time, data.weight]
    require_columns(table, [*filter(None, roles), *covariates], "replication")
    if absent := [part.variable for part in data.where if part.variable not in present]:
        warn(f"validate.data has no column {listing(absent)}, so data.where cannot filter on it.")

    def kept(by_column: dict) -> dict:
        return {name: value for name, value in by_column.items() if name in present}

    return data.model_copy(
        update={
            "cohort": data.cohort if data.cohort in present else None,
            "adjust": covariates,
            "where": tuple(part for part in data.where if part.variable in present),
            "exclude": tuple(present),
            "categorical": tuple(present.intersection(data.categorical)),
            "ordered": kept(data.ordered),
            "missing": kept(data.missing) if isinstance(data.missing, dict) else data.missing,
            "allow": (),
            "labels": {},
        }
    )


def _cohort(study: Study, first: Study, name: str, data: DataConfig) -> Column:
    """Named so that none is taken for one of the first study's."""
    cohort = study.cohort
    if not data.cohort:
        cohort = replace(cohort, levels=(name,))
    if set(cohort.levels) & set(first.cohort.levels):
        return replace(cohort, levels=tuple(f"{name}: {level}" for level in cohort.levels))
    return cohort


def _copies(reader: DataReader, first: Study, second: Study) -> np.ndarray:
    """The second study's rows that the first one used too.

    Names cannot tell, since two studies often number their subjects alike. Values can, if the
    columns that the two share are enough to tell the first study's rows apart.
    """
    pairs = [(first.outcome.values, second.outcome.values)]
    for name, column in (first.variables | dict(first.covariates)).items():
        if name in reader.table.columns:
            with suppress(UserError):  # a column that no rule needs may be of another kind
                again = reader.numbers(name) if column.kind == "numeric" else reader.labels(name)
                again = again.on_levels(column.levels) if column.levels else again
                pairs.append((column.values, again.values))
    keys = np.zeros(len(first) + len(second), dtype=np.int64)
    for pair in pairs:
        codes = np.unique(np.concatenate(pair), return_inverse=True)[1]
        keys = np.unique(keys * (codes.max() + 1) + codes, return_inverse=True)[1]
    known, new = keys[: len(first)][first.used], keys[len(first) :]
    same_table = np.array_equal(np.sort(known), np.sort(new[second.used]))
    telling = same_table or len(np.unique(known)) >= DISTINCT * len(known)
    return np.isin(new, known) & second.used & telling
