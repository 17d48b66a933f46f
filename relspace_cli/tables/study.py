"""A table with its roles assigned: outcome, subject, cohort and variables."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from relspace_cli.config.conditions import Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, quote
from relspace_cli.runtime.console import warn
from relspace_cli.tables.columns import Column
from relspace_cli.tables.inference import ColumnReader
from relspace_cli.tables.reading import TextTable, read_table


@dataclass(frozen=True, eq=False)
class Study:
    """Every row of a table. `used` marks those to analyse: see `load_study`."""

    variables: dict[str, Column]
    outcome: Column
    subjects: np.ndarray  # numbered in the order of their names, so row order does not matter
    cohort: Column  # a single level, "all", if the config names no cohort
    used: np.ndarray

    def __len__(self) -> int:
        return len(self.used)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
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
            digest.update(repr((column.name, column.levels)).encode())
            digest.update(np.where(column.missing, np.inf, column.values).astype("<f8").tobytes())
        return digest.hexdigest()


@contextmanager
def config_key(key: str) -> Iterator[None]:
    """Name the config key behind any fault found inside the block."""
    try:
        yield
    except UserError as error:
        raise error if error.file else UserError(f"{key}: {error}") from None


def load_study(data: DataConfig, folder: Path) -> Study:
    """Read the table that a config in `folder` names. Variables come in the order of their names.

    A row is used if it passes `data.where` and has an outcome, a subject and a cohort.
    """
    table = read_table(folder / Path(data.path).expanduser())
    _check_names(data, table)
    reader = ColumnReader(table)

    def missing(name: str) -> tuple[str, ...]:
        if isinstance(data.missing, dict):
            return data.missing.get(name, ())
        return () if name == data.subject else data.missing  # person 999 is a person

    def variable(name: str) -> Column:
        if name in data.ordered:
            return reader.ordered(name, data.ordered[name], missing(name))
        read = reader.nominal if name in data.categorical else reader.infer
        return read(name, missing(name))

    def labels(name: str) -> Column:
        return reader.nominal(name, missing(name))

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
    for role in filter(None, (outcome, subject, cohort)):
        if lacking := int((used & role.missing).sum()):
            used &= ~role.missing
            if not used.any():
                raise UserError(f"column {quote(role.name)} has no values.", table.path)
            warn(f"{lacking:,} rows have no value for {quote(role.name)} and are left out.")

    names = sorted(table.columns.keys() - {data.outcome, data.subject, data.cohort, *data.exclude})
    return Study(
        variables={name: variable(name) for name in names},
        outcome=outcome,
        subjects=subject.codes if subject else np.arange(table.rows),
        cohort=cohort or Column("cohort", "nominal", np.zeros(table.rows), ("all",)),
        used=used,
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
    for key, names in named.items():
        for name in filter(None, names):
            table.require(name, f"data.{key}")
    if data.outcome in (data.subject, data.cohort):
        raise UserError(
            f"data.outcome: {quote(data.outcome)} is also the subject or the cohort. "
            "Give each its own column."
        )
