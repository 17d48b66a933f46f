"""Giving the columns of a table their roles in a study."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from relspace_cli.config.conditions import Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, config_key, quote
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study
from relspace_cli.tables.cells import TextTable, for_columns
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

    A row is used if it passes `data.where` and has an outcome, a subject and a cohort.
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

    outcome = (variable if isinstance(data.positive, Range) else labels)(data.outcome)
    subject = labels(data.subject) if data.subject else None
    cohort = labels(data.cohort) if data.cohort else None
    left_out = {}
    for role in filter(None, (outcome, subject, cohort)):
        if lacking := int((used & role.missing).sum()):
            used &= ~role.missing
            if not used.any():
                raise UserError(f"column {quote(role.name)} has no values.", table.path)
            rows, verb = ("1 row has", "is") if lacking == 1 else (f"{lacking:,} rows have", "are")
            warn(f"{rows} no value for {quote(role.name)} and {verb} left out.")
            left_out[role.name] = lacking

    names = sorted(table.columns.keys() - {data.outcome, data.subject, data.cohort, *data.exclude})
    study = Study.of({x.name: x for x in for_columns(variable, names, table.rows)}, outcome)
    return replace(
        study,
        subjects=subject.codes if subject else study.subjects,
        cohort=cohort or study.cohort,
        used=used,
        left_out=left_out,
        aside={x.name: x for x in (*map(variable, aside), subject) if x},
    )


def _check_names(data: DataConfig, table: TextTable) -> None:
    named: dict[str, Iterable[str | None]] = {
        "outcome": [data.outcome],
        "subject": [data.subject],
        "cohort": [data.cohort],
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
    if data.outcome in (data.subject, data.cohort):
        raise UserError(
            f"data.outcome: {quote(data.outcome)} is also the subject or the cohort. "
            "Give each its own column."
        )
