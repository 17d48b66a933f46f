"""Giving the columns of a table their roles in a study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from relspace_cli.config.conditions import Condition, Range
from relspace_cli.config.data import DataConfig, LongConfig
from relspace_cli.errors import UserError, config_key, quote, suggestion
from relspace_cli.runtime.console import warn
from relspace_cli.study.checks import refuse_identifiers
from relspace_cli.study.columns import Column
from relspace_cli.study.copies import check_copies
from relspace_cli.study.outcomes.outcome import Outcome
from relspace_cli.study.study import Study
from relspace_cli.tables.cells import TextTable, for_columns
from relspace_cli.tables.designs import make_design
from relspace_cli.tables.inference import ColumnReader, number_codes
from relspace_cli.tables.long import combinations, differing_rows, widen
from relspace_cli.tables.reading import beside, read_table
from relspace_cli.tables.value_labels import aliases, codes_named


class DataReader:
    """Reads the columns of a table as a `data` section says. A long table is made wide.

    If `quiet`, it does not say what it took for missing or for durations.
    """

    def __init__(self, table: TextTable, data: DataConfig, quiet: bool = False) -> None:
        self.table, self.data = table, data
        self._reader = ColumnReader(table, data.decimal, data.date_format, quiet)
        if data.long and not table.antigens and data.long.reading in table.columns:
            self.table = self._widened(data.long)
            self._reader = ColumnReader(self.table, data.decimal, data.date_format, quiet)

    @classmethod
    def open(cls, data: DataConfig, folder: Path) -> Self:
        """For the table that a config in `folder` names."""
        return cls(read_table(beside(folder, data.path), **data.layout), data)

    @property
    def assumed(self) -> Mapping[str, list[str]]:
        """In the columns read so far, the codes taken for missing that the config does not list."""
        return self._reader.assumed

    def variable(self, name: str) -> Column:
        codes = self.data.codes_for(name)
        if name in self.data.ordered:
            return self._titled(self._reader.ordered(name, self.data.ordered[name], codes))
        if name in self.data.categorical:
            return self.labels(name)
        return self._titled(self._reader.infer(name, codes))

    def labels(self, name: str, keep: Sequence[str] = ()) -> Column:
        """`keep` has levels that stay, although their value labels would mean missing."""
        # To take p01 and P01 for two people could put one person on both sides of a split.
        any_case = name == self.data.subject
        kept = name in self.data.categorical or keep
        return self._titled(self._reader.nominal(name, self.data.codes_for(name), any_case, kept))

    def numbers(self, name: str) -> Column:
        return self._titled(self._reader.numeric(name, self.data.codes_for(name)))

    def meeting(self, condition: Condition, key: str) -> np.ndarray:
        """The rows that meet a condition which the config has under `key`."""
        name = condition.variable
        self.table.require(name, key)
        column = self.labels(name, condition.levels) if condition.levels else self.variable(name)
        with config_key(key):
            for level in condition.levels:
                column.check_named(level)
            return column.meets(condition)

    def _titled(self, column: Column) -> Column:
        label = self.data.labels.get(column.name, self.table.codebook.labels.get(column.name, ""))
        if column.unit and column.unit not in label:
            label = f"{label or column.name} ({column.unit})"
        return replace(column, values=column.stored, label=label) if label else column

    def _widened(self, long: LongConfig) -> TextTable:
        """A filter on what differs within samples, such as the dilution, chooses readings."""
        for name in long.columns:
            self.table.require(name, "data.long")
        first, sample = combinations([self.labels(name) for name in long.sample])
        chosen = np.ones(self.table.rows, dtype=bool)
        for condition in self.data.where:
            if condition.variable in self.table.columns:
                met = self.meeting(condition, "data.where")
                if differing_rows(met, first, sample).any():
                    chosen &= met
                    others = tuple(x for x in self.data.where if x is not condition)
                    self.data = self.data.model_copy(update={"where": others})
        if not chosen.any():
            raise UserError("data.where: no row passes the filter. Widen it.")
        readings = self.variable(long.reading)
        return widen(self.table, long, self.labels, readings, np.flatnonzero(chosen))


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
        used &= reader.meeting(condition, "data.where")
    if not used.any():
        raise UserError("data.where: no row passes the filter. Widen it.")

    outcome = _outcome_column(reader)
    _check_labelled(reader, outcome)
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

    names = sorted(
        {*(table.antigens or table.columns)} - {data.outcome, *roles, *data.adjust, *data.exclude}
    )
    variables = {x.name: x for x in for_columns(variable, names, table.rows)}
    covariates = {name: variable(name) for name in sorted(data.adjust)}
    periods = () if data.period == "auto" else data.period
    others = {name: variable(name) for name in (*aside, *periods) if name not in variables}
    study = Study(
        variables=variables,
        outcome=Outcome(outcome, outcome.values),
        design=make_design(data, others | variables | covariates | roles, used),
        used=used,
        covariates=covariates,
        left_out=left_out,
        aside=others | roles,
    )
    refuse_identifiers(covariates.values(), study, "data.adjust")
    check_copies(study)
    return study


def _outcome_column(reader: DataReader) -> Column:
    data = reader.data
    if data.outcome_kind.numeric:
        return reader.numbers(data.outcome)
    if isinstance(data.positive, Range):
        return reader.variable(data.outcome)
    return reader.labels(data.outcome)


def _check_labelled(reader: DataReader, outcome: Column) -> None:
    """Under value labels, each name in the config must mean one value."""
    data, labelled = reader.data, reader.table.codebook.value_labels
    positive = data.positive if isinstance(data.positive, tuple) else ()
    groups = {f"groups.{name}": levels for name, levels in data.groups.items()}
    for key, levels in {"positive": positive, **groups}.items():
        with config_key(f"data.{key}"):
            for level in levels:
                outcome.check_named(level)
    missing = data.missing if isinstance(data.missing, dict) else {}
    for key, lists in (("missing", missing), ("ordered", data.ordered)):
        for name in lists.keys() & labelled.keys():
            column = Column(name, "nominal", np.empty(0), aliases=aliases(labelled[name], True))
            stored = reader.table.raw(name).texts.to_pylist()
            with config_key(f"data.{key}.{name}"):
                for level in lists[name]:
                    column.check_named(level)
                    known = level in stored or codes_named(labelled[name], [level])
                    if not known and not number_codes([level]):
                        advice = suggestion(level, labelled[name].values())
                        raise UserError(f"no code or label is {quote(level)}. {advice}")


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
        "long": data.long.columns if data.long else (),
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
            "another role. Give each its own column."
        )
