"""Giving the columns of a table their roles in a study."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from relspace_cli.config.conditions import Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, config_key, quote
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.outcome import Outcome
from relspace_cli.study.study import Study
from relspace_cli.tables.cells import TextTable, for_columns
from relspace_cli.tables.designs import make_design
from relspace_cli.tables.inference import ColumnReader
from relspace_cli.tables.reading import beside, read_table


class DataReader:
    """Reads the columns of a table as a `data` section says."""

    def __init__(self, table: TextTable, data: DataConfig) -> None:
        self.table, self.data = table, data
        self._reader = ColumnReader(table, data.decimal, data.date_format)

    @classmethod
    def open(cls, data: DataConfig, folder: Path) -> Self:
        """For the table that a config in `folder` names."""
        return cls(read_table(beside(folder, data.path), data.sheet), data)

    def variable(self, name: str) -> Column:
        if name in self.data.ordered:
            return self._reader.ordered(name, self.data.ordered[name], self.data.codes_for(name))
        if name in self.data.categorical:
            return self.labels(name)
        return self._reader.infer(name, self.data.codes_for(name))

    def labels(self, name: str) -> Column:
        # To take p01 and P01 for two people could put one person on both sides of a split.
        return self._reader.nominal(name, self.data.codes_for(name), name == self.data.subject)

    def numbers(self, name: str) -> Column:
        return self._reader.numeric(name, self.data.codes_for(name))


def load_study(data: DataConfig, folder: Path, aside: Iterable[str] = ()) -> Study:
    """Read the table that a config in `folder` names, with some of its excluded columns."""
    study = make_study(DataReader.open(data, folder), aside)
    pa.default_memory_pool().release_unused()  # the table's text
    return study


def make_study(reader: DataReader, aside: Iterable[str] = ()) -> Study:
    """Variables come in the order of their names.

    A row is used if it passes `data.where` and has an outcome and a value in each column of the
    design, with a weight that is not 0.
    """
    table, data, variable, labels = reader.table, reader.data, reader.variable, reader.labels
    _check_names(data, table)
    used = np.ones(table.rows, dtype=bool)
    for condition in data.where:
        column = (labels if condition.levels else variable)(condition.variable)
        with config_key("data.where"):
            used &= column.meets(condition)
    if not used.any():
        raise UserError("data.where: no row passes the filter. Widen it.")

    outcome = _outcome_column(reader)
    roles = {name: labels(name) for name in data.labelled_roles}
    roles |= {name: reader.numbers(name) for name in (data.time, data.weight) if name}
    left_out = {}
    for role in (outcome, *roles.values()):
        if lacking := int((used & role.missing).sum()):
            used &= ~role.missing
            if not used.any():
                raise UserError(f"column {quote(role.name)} has no values.", table.path)
            rows, verb = ("1 row has", "is") if lacking == 1 else (f"{lacking:,} rows have", "are")
            warn(f"{rows} no value for {quote(role.name)} and {verb} left out.")
            left_out[role.name] = lacking
    if data.weight:
        used &= roles[data.weight].values != 0

    names = sorted(table.columns.keys() - {data.outcome, *roles, *data.adjust, *data.exclude})
    variables = {x.name: x for x in for_columns(variable, names, table.rows)}
    covariates = {name: variable(name) for name in sorted(data.adjust)}
    periods = () if data.period == "auto" else data.period
    others = {name: variable(name) for name in (*aside, *periods) if name not in variables}
    return Study(
        variables=variables,
        outcome=Outcome(outcome, outcome.values),
        design=make_design(data, others | variables | covariates | roles, used),
        used=used,
        covariates=covariates,
        left_out=left_out,
        aside=others | roles,
    )


def _outcome_column(reader: DataReader) -> Column:
    data = reader.data
    if data.outcome_type in ("count", "continuous"):
        return reader.numbers(data.outcome)
    if isinstance(data.positive, Range):
        return reader.variable(data.outcome)
    return reader.labels(data.outcome)


def _check_names(data: DataConfig, table: TextTable) -> None:
    named: dict[str, Iterable[str | None]] = {
        "outcome": [data.outcome],
        "subject": [data.subject],
        "cohort": [data.cohort],
        "cluster": [data.cluster],
        "matched": [data.matched],
        "time": [data.time],
        "weight": [data.weight],
        "period": () if data.period == "auto" else data.period,
        "adjust": data.adjust,
        "allow": data.allow,
        "labels": data.labels,
        "where": [condition.variable for condition in data.where],
        "exclude": data.exclude,
        "categorical": data.categorical,
        "ordered": data.ordered,
        "missing": data.missing if isinstance(data.missing, dict) else (),
    }
    if data.subject and data.subject.casefold() == "none" and data.subject not in table.columns:
        raise UserError("data.subject: write null, not none, if every row is a different person.")
    for key, names in named.items():
        for name in filter(None, names):
            table.require(name, f"data.{key}")
    if data.outcome in (*data.labelled_roles, data.time, data.weight, *data.adjust):
        raise UserError(
            f"data.outcome: {quote(data.outcome)} is also the subject or the cohort, or has "
            "another role. "
            "Give each its own column."
        )
