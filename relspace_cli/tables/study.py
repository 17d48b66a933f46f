"""A table with its roles assigned: outcome, subject, cohort and variables."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from relspace_cli.config.conditions import Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, quote
from relspace_cli.runtime.console import warn
from relspace_cli.tables.cells import TextTable, for_columns
from relspace_cli.tables.columns import Column
from relspace_cli.tables.inference import ColumnReader
from relspace_cli.tables.reading import beside, read_table


@dataclass(frozen=True, eq=False)
class Study:
    """Every row of a table. `used` marks those to analyse: see `make_study`."""

    variables: dict[str, Column]
    outcome: Column
    subjects: np.ndarray  # numbered in the order of their names, so row order does not matter
    cohort: Column  # a single level, "all", if the config names no cohort
    used: np.ndarray
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, by the column that they lack
    # Columns that are no variables, such as the subjects' names. `take` leaves them behind.
    aside: Mapping[str, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, variables: dict[str, Column], outcome: Column | None = None) -> Self:
        """A study of one cohort, in which every row is used and is a different person."""
        rows = len((outcome or next(iter(variables.values()))).values)
        everyone = Column("cohort", "nominal", np.zeros(rows), ("all",))
        return cls(variables, outcome or everyone, np.arange(rows), everyone, np.ones(rows, bool))

    def __len__(self) -> int:
        return len(self.used)

    def take(self, rows: np.ndarray) -> Self:
        if rows.dtype == bool and rows.all():  # a copy of a large table would double the memory
            return replace(self, aside={})
        return replace(
            self,
            aside={},
            variables={name: column.take(rows) for name, column in self.variables.items()},
            outcome=self.outcome.take(rows),
            subjects=self.subjects[rows],
            cohort=self.cohort.take(rows),
            used=self.used[rows],
        )

    def sha256(self) -> str:
        """A hash of the values read, whatever the file's format and the order of its columns."""
        digest = hashlib.sha256(self.subjects.astype("<i8").tobytes())
        for column in (self.outcome, self.cohort, *self.variables.values()):
            digest.update(repr((column.name, [x.casefold() for x in column.levels])).encode())
            digest.update(np.where(column.missing, np.inf, column.values).astype("<f8").tobytes())
        return digest.hexdigest()


@contextmanager
def config_key(key: str) -> Iterator[None]:
    """Name the config key behind any fault found inside the block."""
    try:
        yield
    except UserError as error:
        raise error if error.file else UserError(f"{key}: {error}") from None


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
